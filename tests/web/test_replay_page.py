"""A replay as a page, in real Chromium."""

import html
import re

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers.browser import PHONE
from helpers.envs import ROOT
from helpers.states import run_command

pytestmark = pytest.mark.needs("chromium")

REPLAYS = ROOT / "tests" / "samples" / "replays-v1"


def table_in(tab):
    return np.array(tab.inside("() => activity.engine.table.join()").split(","), np.float32).reshape(-1, 7)


def test_the_slider_reaches_every_frame_of_a_stored_replay(browser):
    names = ["Boomshine-v0", "RaindropStory-v0", "continuous", "options"]
    replays = {name: raingym.Replay.load(REPLAYS / f"{name}.replay") for name in names}
    with browser.open(replays[names[0]].to_html()) as tab:
        for name, replay in replays.items():
            if name != names[0]:
                tab.go(browser.url_of(replay.to_html()))
            tables = list(replay.tables())
            assert tab.page.get_by_label("Time").get_attribute("max") == str(len(tables) - 1), name
            for frame in (len(tables) - 1, 0, len(tables) * 2 // 3):
                tab.page.get_by_label("Time").fill(str(frame))
                assert np.array_equal(table_in(tab), tables[frame]), name


def test_the_command_exports_a_clip_that_pauses_and_changes_speed(browser, tmp_path):
    path = tmp_path / "clip.HTML"
    assert run_command("replay", REPLAYS / "whole.replay", "--export", path, "--start", 1, "--seconds", 3) == 0
    with browser.open(path.read_text("utf-8"), PHONE) as tab:
        tab.run(30)
        assert tab.inside("() => activity.frame") == 90
        tab.press("Pause")
        tab.run(30)
        tab.page.get_by_label("Speed").select_option("4")
        tab.press("Play")
        tab.run(10)
        assert tab.inside("() => activity.frame") == 130
        tab.run(60)
        assert tab.inside("() => activity.frame") == 240
        tab.press("Again")
        assert tab.inside("() => activity.frame") == 60

        tab.page.get_by_label("Time").focus()  # the keys still work once a control has been clicked
        tab.key("Space")
        assert tab.inside("() => activity.isPaused")
        tab.page.get_by_text("Play", exact=True).focus()
        tab.key("ArrowRight")
        assert tab.inside("() => activity.frame") == 240


def test_the_keys_are_named_repeat_follow_the_layout_and_outlast_a_click_on_a_control(browser):
    def frame():
        return tab.inside("() => activity.frame")

    with browser.open(raingym.Replay.load(REPLAYS / "whole.replay").to_html()) as tab:
        assert all(word in tab.page.inner_text("#transport") for word in ("Space", "← →", ", .", "Home"))
        speed = tab.page.get_by_label("Speed")
        speed.click()
        speed.select_option("2")
        tab.page.keyboard.press("Escape")  # the list is still open
        tab.key("Space", "End", "ArrowLeft")
        assert (frame(), speed.input_value(), tab.inside("() => activity.isPaused")) == (7200 - 300, "2", True)
        tab.key("Home")
        for _ in range(3):
            tab.page.keyboard.down("ArrowRight")
        tab.page.keyboard.up("ArrowRight")
        assert frame() == 900
        azerty = {(",", "KeyM", 0): -1, (";", "Comma", 0): 1, (".", "Comma", 8): 1}  # 8 is Shift
        for (key, code, modifiers), step in {**azerty, (".", "KeyE", 0): 1, ("\u0431", "Comma", 0): -1}.items():
            before = frame()
            tab.type_key(key, code, modifiers=modifiers)
            assert frame() - before == step, key

        tab.key("Space")
        slider = tab.page.get_by_label("Time").bounding_box()
        tab.page.mouse.move(slider["x"] + slider["width"] / 2, slider["y"] + slider["height"] / 2)
        tab.page.mouse.down()
        held = frame()
        tab.run(30)
        assert frame() == held
        tab.page.mouse.move(slider["x"] + slider["width"] / 2, 5)
        tab.page.mouse.up()
        tab.run(30)
        assert frame() == held + 60

        tab.key("Tab", "ArrowDown")  # whoever has no mouse can still choose a speed
        assert speed.input_value() == "4"


def test_a_notebook_shows_a_night_replay_from_a_snapshot_which_can_be_seen_by_day(browser, tmp_path):
    with raingym.RecordReplay(gym.make("FloodNight-v0"), tmp_path) as env:
        env.reset(seed=0)
        for _ in range(10):
            env.step(0)
        env.unwrapped.set_state(env.unwrapped.get_state(), seed=1)
        env.step(1)
    replay = raingym.Replay.load(env.paths[-1])
    assert replay.snapshot is not None
    (page,) = re.fullmatch(
        r'<iframe [^<>]*sandbox="allow-scripts"[^<>]* srcdoc="([^"<>]*)"></iframe>', replay._repr_html_()
    ).groups()
    with browser.open(html.unescape(page)) as tab:
        assert np.array_equal(table_in(tab), next(replay.tables()))
        tab.press("By day")
        assert np.array_equal(table_in(tab), next(replay.moments(by_day=True))[1])
        tab.page.goto("about:blank")
        tab.page.set_content(replay._repr_html_())
        assert tab.page.frame_locator("iframe").get_by_text("Flood Night").is_enabled()
