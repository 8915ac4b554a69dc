"""`raingym play ID --baseline FOLDER`."""

import errno
import re
import signal
import sys
import types

import numpy as np
import pygame
import pytest

import raingym
from helpers.arcade_driver import Driver
from raingym.arcade import launch
from raingym.arcade.play.baseline import unplayed_seeds
from raingym.arcade.screens.match_screens import COVER
from raingym.evaluation.recording import report_of
from raingym.files import write_atomically
from raingym.replay import folder
from raingym.replay import replay as replay_module
from raingym_cli.shell import signals_as_ctrl_c

CLASSIC = "BoomshineClassic-v0"


def sitting(env_id, path, episodes=3, counts_down=True):
    """A baseline that has had its practice game, and stands at the start of its next test episode."""
    driver = Driver(env_id, path, episodes, command=launch.baseline)
    assert "practice" in driver.text()
    driver.start()
    driver.wait(5)
    driver.key(pygame.K_r, pygame.K_RETURN)
    if counts_down:
        driver.count_down()
    return driver


def play_through(driver):
    driver.count_down()
    driver.click((320, 320))
    driver.play_on()
    return driver.match.score


def test_it_records_the_test_episodes_in_order_over_two_sittings_and_not_the_practice(tmp_path):
    with sitting(CLASSIC, tmp_path / "lab") as driver:
        scores = [play_through(driver)]
    with sitting(CLASSIC, tmp_path / "lab") as driver:
        assert "Episode 2 of 3" in driver.text()
        scores.append(play_through(driver))
        driver.press("Next episode")
        scores.append(play_through(driver))
        assert [button.label for button in driver.arcade.screen.buttons] == ["Quit"]
    report = report_of([folder.load(path) for path in folder.find([tmp_path / "lab"])])
    assert (report.seeds, report.returns) == (list(raingym.TEST_SEEDS[:3]), scores)
    assert report.off_protocol == ["episodes=3, not 100"]
    assert not driver.save.best
    with pytest.raises(ValueError, match="already holds 3 test episodes"):
        sitting(CLASSIC, tmp_path / "lab")


def records(path):
    return [folder.load(each) for each in sorted(path.iterdir())]


def next_seed(path):
    return unplayed_seeds("Raindrop-v0", 3, path)[0]


@pytest.mark.parametrize("key", [pygame.K_ESCAPE, pygame.K_r, pygame.K_p, pygame.K_SPACE, pygame.K_RETURN])
def test_no_key_ends_an_episode_however_often_it_is_pressed(key, tmp_path):
    with sitting("Raindrop-v0", tmp_path / "lab") as driver:
        for first in (pygame.K_ESCAPE, pygame.K_r):
            for each in (first, *[key] * 5):
                driver.key(each)
                driver.wait(21)
                assert driver.arcade.is_running
                assert driver.screen in ("Play", "Pause", "Countdown", "Confirm")


def test_escape_pauses_and_resumes_in_practice_too_and_asks_between_episodes(tmp_path):
    with Driver("Raindrop-v0", tmp_path / "lab", 3, command=launch.baseline) as driver:
        driver.start()
        screens = []
        for key in (pygame.K_ESCAPE, pygame.K_ESCAPE, pygame.K_r, pygame.K_ESCAPE, pygame.K_ESCAPE):
            driver.key(key)
            screens.append(driver.screen)
        assert (screens, driver.arcade.is_running) == (["Pause", "Countdown", "Result", "Confirm", "Result"], True)


@pytest.mark.parametrize("way", ["End the game", "Quit", "the window"])
def test_abandoning_asks_and_then_the_episode_is_recorded_unfinished_and_not_offered_again(way, tmp_path):
    with sitting("Raindrop-v0", tmp_path / "lab") as driver:
        for answer in (pygame.K_ESCAPE, pygame.K_y):
            if way == "the window":
                driver.send(pygame.QUIT)
            else:
                driver.send(pygame.WINDOWFOCUSLOST)
                driver.wait(20)
                driver.press(way)
            assert driver.arcade.is_running
            assert "recorded as unfinished" in driver.text()
            driver.key(answer)
        assert driver.arcade.is_running == (way == "End the game")
    assert [(len(each), each.terminated) for each in records(tmp_path / "lab")] == [(1, False)]
    with sitting("Raindrop-v0", tmp_path / "lab") as driver:
        assert driver.match.episode_seed == raingym.TEST_SEEDS[1]


def test_an_episode_is_on_record_before_it_is_seen_so_a_kill_cannot_offer_it_again(tmp_path):
    with sitting("Raindrop-v0", tmp_path / "lab"):
        assert next_seed(tmp_path / "lab") == raingym.TEST_SEEDS[1]
        assert report_of(records(tmp_path / "lab")).marks == [["unfinished"]]


@pytest.mark.needs("posix")
def test_a_folder_that_cannot_all_be_read_is_refused_and_not_taken_for_an_empty_one(tmp_path):
    with sitting("Raindrop-v0", tmp_path / "lab"):
        (tmp_path / "lab" / "moved.replay").symlink_to(tmp_path / "gone")
    with pytest.raises(FileNotFoundError, match=r"moved\.replay"):
        next_seed(tmp_path / "lab")


def test_an_episode_that_is_left_in_its_countdown_stays_unseen_and_is_offered_again(tmp_path):
    with sitting("Raindrop-v0", tmp_path / "lab", counts_down=False) as driver:
        driver.key(pygame.K_r, pygame.K_r)
        assert driver.headline() == "Not started"
        assert tuple(driver.pixels()[-5, 320]) == COVER
        driver.wait(20)
        driver.press("Next episode")
        assert driver.match.episode_seed == raingym.TEST_SEEDS[0]
    assert not records(tmp_path / "lab")


@pytest.mark.needs("posix")
def test_a_hangup_records_the_steps_once_though_the_terminal_is_gone(tmp_path, monkeypatch):
    def play_until_hangup():
        with signals_as_ctrl_c(), sitting("Raindrop-v0", tmp_path / "lab") as driver:
            driver.wait(11)
            monkeypatch.setattr(sys, "stdout", types.SimpleNamespace(write=fail))
            signal.raise_signal(signal.SIGHUP)

    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # nohup starts a job with it ignored
    try:
        with pytest.raises(KeyboardInterrupt):
            play_until_hangup()
    finally:
        signal.signal(signal.SIGHUP, before)
    assert [len(each) for each in records(tmp_path / "lab")] == [3]


def fail(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_after_a_failed_write_the_test_waits_until_the_episode_is_saved(tmp_path, monkeypatch):
    with sitting(CLASSIC, tmp_path / "lab") as driver:
        for broken, screen in (
            (replay_module, "Result"),
            (folder, "Countdown"),
        ):  # an episode's end, and the next's start
            monkeypatch.setattr(broken, "write_atomically", fail)
            if broken is folder:
                driver.press("Next episode")
            else:
                score = play_through(driver)
            for _ in range(2):
                assert "No space left" in driver.text()
                assert len(records(tmp_path / "lab")) == 1
                driver.wait(20)
                driver.press("Try again")
            monkeypatch.setattr(broken, "write_atomically", write_atomically)
            driver.wait(20)
            driver.press("Try again")
            driver.wait(20)
            assert driver.screen == screen
    assert [(each.score, each.terminated) for each in records(tmp_path / "lab")] == [(score, True)]


def test_quitting_after_a_failed_write_fails_and_names_a_copy(tmp_path, monkeypatch):
    driver = sitting("Raindrop-v0", tmp_path / "lab")
    monkeypatch.setattr(replay_module, "write_atomically", fail)
    with pytest.raises(OSError, match="counts as unfinished") as raised:
        driver.__exit__()
    assert len(raingym.Replay.load(re.search("copy (.*) over", str(raised.value))[1])) == 1
    assert next_seed(tmp_path / "lab") == raingym.TEST_SEEDS[1]


@pytest.mark.parametrize(
    ("env_id", "screens"), [("Flood-v0", ["Ready", "Pause"]), ("Boomshine-v0", ["Banner", "Pause"])]
)
def test_whenever_time_stands_still_the_field_is_hidden(env_id, screens, tmp_path):
    with sitting(env_id, tmp_path / "lab") as driver:
        if env_id == "Boomshine-v0":
            play_through(driver)
        for screen in screens:
            assert driver.screen == screen
            shown = driver.pixels()
            driver.presenter.draw = lambda canvas: canvas.fill((255, 0, 0))
            assert np.array_equal(driver.pixels(), shown)
            del driver.presenter.draw
            driver.key(pygame.K_p)
