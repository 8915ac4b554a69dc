"""Replays in the window, and the menu's list of them."""

import dataclasses
import os
import re
import threading

import pygame
import pytest

import raingym
from helpers.arcade_driver import AGENTS, Driver
from raingym.arcade import launch
from raingym.arcade.play import replay_store, saves
from raingym.engine.scene import Scene


@pytest.fixture(scope="module")
def replay():
    (replay,) = raingym.record(lambda _: 2, "Raindrop-v0", seeds=[0], duration=400, thrust=0.05)
    return dataclasses.replace(replay, player="drifter")


def watching(replay, start=0):
    return Driver(lambda: replay, start, command=launch.replay)


def frame_after(driver, *keys):
    """The frame in view, one frame after these keys."""
    driver.key(*keys)
    driver.wait()
    playback = driver.arcade.screen
    assert playback.presenter.scene.entities == Scene(list(playback.replay.tables())[playback.frame]).entities
    return playback.frame


def test_it_names_the_player_and_plays_pauses_steps_and_plays_on(replay):
    with watching(replay) as driver:
        keys = [pygame.K_z, pygame.K_z, pygame.K_SPACE, pygame.K_RIGHT, pygame.K_LEFT, pygame.K_LEFT]
        assert [frame_after(driver, key) for key in keys] == [1, 2, 2, 3, 2, 1]
        assert driver.text().startswith("drifter Paused")
        assert frame_after(driver, pygame.K_p) == 2
        driver.key(pygame.K_ESCAPE)
        assert not driver.arcade.is_running


def test_it_winds_in_silence_waits_at_the_end_and_is_heard_as_it_plays(replay):
    with watching(replay, start=4) as driver:
        keys = [pygame.K_z, pygame.K_LEFT, pygame.K_RIGHT, pygame.K_RIGHT, pygame.K_RIGHT, pygame.K_t]
        assert [frame_after(driver, key) for key in keys] == [241, 62, 243, 400, 400, 400]
        assert "The end" in driver.text()
        assert "miss" not in driver.sounds
        assert frame_after(driver, pygame.K_r) == 1
        driver.wait(400)
        assert "miss" in driver.sounds


def test_a_held_arrow_repeats_until_it_is_let_go(replay):
    with watching(replay) as driver:
        driver.key(pygame.K_SPACE)
        driver.send(pygame.KEYDOWN, key=pygame.K_RIGHT)
        for _ in range(10):  # it repeats after 24, 28, 32, 36 and 40 frames
            driver.arcade.draw()
            driver.wait(4)
        driver.wait(40)  # but not while no picture is drawn
        driver.send(pygame.KEYUP, key=pygame.K_RIGHT)
        driver.wait(40)
        assert frame_after(driver) == 6


def test_taking_over_plays_on_from_there_with_the_keys_and_r_goes_back(replay):
    env = replay.resume(90, obs_type="entities")[0]
    for _ in range(10):
        table, _, terminated, _, info = env.step(0)
    assert terminated
    with watching(replay, start=6) as driver:
        driver.wait()
        driver.key(pygame.K_t)
        driver.send(pygame.KEYDOWN, key=pygame.K_LEFT)
        driver.wait(120)
        assert driver.scene.entities == Scene(table).entities
        assert f"You scored {info['score']}" in driver.text()
        assert frame_after(driver, pygame.K_r) == 361


def test_taking_over_a_game_of_flood_that_was_played_by_mouse_does_not_jump_to_the_mouse():
    (replay,) = raingym.record(lambda _: [0, 0], "Flood-v0", seeds=[0], continuous=True, max_speed=1000, growth=1)
    with watching(replay) as driver:
        driver.move((20, 20))
        driver.key(pygame.K_t)
        for place in ((30, 30), (200, 100)):
            driver.move(place)
            driver.wait(34)
        assert (driver.frame, driver.presenter.marker) == (8, (320, 320))


def test_a_loading_screen_moves_while_a_replay_is_verified(replay):
    verified = threading.Event()
    arcade = launch.replay(AGENTS, lambda: verified.wait(30) and replay, 0)
    try:
        arcade.advance(0.5)
        arcade.draw()
        assert (type(arcade.screen).__name__, arcade.screen.frames) == ("Loading", 30)
    finally:
        verified.set()
        arcade.screen.work.result()
        arcade.close()


def test_the_menu_lists_recent_games_and_keeps_only_so_many(monkeypatch):
    monkeypatch.setattr(replay_store, "MAX_RECENT", 7)
    with Driver() as driver:
        driver.press("Replays")
        assert "none yet" in driver.text()
        driver.press("Back")
        for _ in range(9):
            driver.press("Survival", "Start")
            driver.wait(3)
            driver.key(pygame.K_ESCAPE)
        assert len(list((saves.home() / "recent").iterdir())) == 7
        driver.press("Replays", "Next")
        assert driver.text().count("Survival, by person") == 1
        driver.press("Survival, by person")
        assert driver.text().startswith("person")
        driver.key(pygame.K_ESCAPE)
        assert driver.screen == "ReplayList"


def test_the_list_gives_each_score_and_names_the_page_in_view_once(tmp_path):
    replays = raingym.record(lambda _: 100, "BoomshineClassic-v0", seeds=range(13))
    for number, replay in enumerate(replays):
        replay.save(tmp_path / f"{number}.replay")
        os.utime(tmp_path / f"{number}.replay", (100 - number,) * 2)
    with Driver(record=tmp_path) as driver:
        driver.press("Replays")
        for page, others in enumerate((["Next"], ["Previous", "Next"], ["Previous"])):
            driver.wait()
            while "Finding" in " ".join(button.note for button in driver.arcade.screen.buttons):
                driver.arcade.loader.submit(int).result()
                driver.wait()
            assert re.findall(r"Score (\d+)", driver.text()) == [str(each.score) for each in replays[6 * page :][:6]]
            assert re.findall("Page . of .", driver.text()) == [f"Page {page + 1} of 3"]
            assert [button.label for button in driver.arcade.screen.buttons if not button.note] == ["Back", *others]
            driver.press(others[-1])


def test_a_damaged_replay_in_the_list_gives_a_message_and_the_arcade_goes_on(tmp_path):
    (tmp_path / "cut.replay").write_bytes(b"nonsense")
    with Driver(record=tmp_path) as driver:
        driver.press("Replays", "cut.replay")
        assert driver.screen == "Menu"
        assert "not a raingym replay" in driver.text()
