"""The arcade gives away nothing that the night hides."""

import gymnasium
import numpy as np
import pygame
import pytest

import raingym
from helpers.arcade_driver import Driver
from raingym import games
from raingym.arcade.play import saves
from raingym.engine.scene import Scene

NIGHTS = ["RaindropNight-v0", "FloodNight-v0"]


def test_a_drop_makes_no_sound_or_splash_unless_it_is_caught():
    with Driver("RaindropNight-v0", {"catcher_radius": 100, "duration": 900, "lightning_rate": 0}) as driver:
        driver.start()
        places = []
        driver.presenter.effects.splash = lambda x, *_: places.append(x)
        driver.play_on()
        assert places == [320] * driver.match.score != []  # at the catcher, which has not moved
        assert set(driver.sounds) == {"select", "move", "catch", "level"}
        assert driver.sounds.count("catch") == driver.match.score


@pytest.mark.parametrize("env_id", NIGHTS)
def test_neither_a_pause_nor_the_opponents_field_shows_the_episode_until_the_person_has_finished(env_id):
    def is_hidden():
        shown, presenters = driver.pixels(), (driver.presenter, driver.series.opponent.match.presenter)
        for presenter in presenters:
            presenter.draw = lambda canvas: canvas.fill((255, 0, 0))
        same = driver.pixels() == shown
        for presenter in presenters:
            del presenter.draw
        return [bool(half.all()) for half in np.array_split(same, 2, axis=1)]

    with Driver(env_id, versus="greedy") as driver:
        assert is_hidden() == [True, True]
        driver.start()
        driver.wait(5)
        assert is_hidden() == [False, True]
        driver.key(pygame.K_p)
        assert is_hidden() == [True, True]
        driver.key(pygame.K_r)
        driver.wait_for(lambda: driver.series.is_decided)
        assert is_hidden() == [False, False]


@pytest.mark.parametrize("keywords", [{}, {"versus": "greedy"}])
def test_a_countdown_comes_before_flood_nights_first_flash_and_after_each_pause(keywords):
    with Driver("FloodNight-v0", **keywords) as driver:
        for _ in range(2):
            played = driver.frame
            driver.key(pygame.K_SPACE)
            driver.click(driver.presenter.marker)
            for number in "321":
                driver.wait(39)
                assert number in [text for text, _, size in driver.words() if size > 50]
            assert (driver.screen, driver.frame) == ("Countdown", played)
            assert ("Lightning is about to" in driver.text()) == (not played)
            driver.count_down()
            driver.key(pygame.K_p)
            driver.wait(20)


def test_a_mouse_that_strays_in_the_countdown_does_not_drag_the_marker():
    with Driver("FloodNight-v0") as driver:
        driver.key(pygame.K_SPACE)
        driver.click((320, 320))
        driver.move((40, 600))
        driver.count_down()
        driver.wait(3)
        assert driver.presenter.marker == (320, 320)


@pytest.mark.parametrize(("env_id", "day_id"), [("RaindropNight-v0", "Raindrop-v0"), ("FloodNight-v0", "Flood-v0")])
def test_afterwards_both_fields_show_by_day_and_the_agents_game_can_be_viewed(env_id, day_id):
    def assert_by_day(presenter, actions):
        env = gymnasium.make(day_id, obs_type="entities", **driver.match.settings)
        env.reset(options={"episode_seed": driver.match.episode_seed})
        table = [env.step(action)[0] for action in actions][-1]
        assert presenter.scene.entities == Scene(table).entities
        assert presenter.picture is games.load(day_id).load_picture()

    with Driver(env_id, {"max_episode_steps": 40}, versus="greedy") as driver:
        driver.start()
        driver.play_on()
        mine, its, result = driver.match, driver.series.opponent.match, driver.arcade.screen
        assert_by_day(mine.presenter, mine.actions)
        assert_by_day(its.presenter, its.actions)
        driver.press("View its game")
        playback = driver.arcade.screen
        assert (playback.replay.player, playback.replay.actions.tolist()) == ("greedy", its.actions)
        driver.wait(200)
        by_night = playback.presenter.scene.entities
        driver.key(pygame.K_l)
        assert by_night != playback.presenter.scene.entities == its.presenter.scene.entities
        driver.key(pygame.K_ESCAPE)
        assert driver.arcade.screen is result
    for path in (saves.home() / "recent").iterdir():
        raingym.Replay.load(path)
