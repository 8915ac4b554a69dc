"""`raingym play ID --baseline FOLDER`."""

import numpy as np
import pygame
import pytest

import raingym
from helpers.arcade_driver import Driver
from raingym.arcade import launch
from raingym.evaluation.recording import report_of
from raingym.replay import folder

CLASSIC = "BoomshineClassic-v0"


def sitting(env_id, path, episodes=3):
    """A baseline that has had its practice game, and stands at the start of its next test episode."""
    driver = Driver(env_id, path, episodes, command=launch.baseline)
    assert "practice" in driver.text()
    driver.start()
    driver.wait(5)
    driver.key(pygame.K_r, pygame.K_RETURN)
    return driver


def play_through(driver):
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


def test_an_episode_that_is_left_is_recorded_unfinished_and_is_not_offered_again(tmp_path):
    with sitting("Raindrop-v0", tmp_path / "lab") as driver:
        driver.wait(9)
        for key in (pygame.K_r, pygame.K_ESCAPE):  # one slip of the finger ends nothing
            driver.key(key)
            assert driver.screen == "Pause"
            driver.key(pygame.K_p)
    (path,) = (tmp_path / "lab").iterdir()
    assert not folder.load(path).terminated
    with sitting("Raindrop-v0", tmp_path / "lab") as driver:
        assert driver.match.episode_seed == raingym.TEST_SEEDS[1]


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
