"""The arcade gives away nothing that the night hides."""

import numpy as np
import pygame
import pytest

from helpers.arcade_driver import Driver

NIGHTS = ["RaindropNight-v0", "FloodNight-v0"]


def test_a_drop_makes_no_sound_or_splash_unless_it_is_caught():
    with Driver("RaindropNight-v0", {"catcher_radius": 100, "duration": 900, "lightning_rate": 0}) as driver:
        driver.start()
        places = []
        driver.presenter.effects.splash = lambda x, *_: places.append(x)
        driver.play_on()
        assert places == [320] * driver.match.score != []  # at the catcher, which has not moved
        assert set(driver.sounds) == {"select", "catch", "level"}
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
