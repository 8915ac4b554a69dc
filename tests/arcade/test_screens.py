"""The menu, and what all games share."""

import threading

import gymnasium
import numpy as np
import pygame
import pytest

from arcade_driver import Driver, make_catcher, post
from raingym.arcade import app, raindrop, saves
from raingym.arcade.modes import MODES
from raingym.engine.scene import Scene
from raingym.games.raindrop import look


def start(driver):
    driver.key(pygame.K_SPACE)
    if driver.screen == "Ready":
        driver.click(driver.arcade.match.marker)
    assert driver.screen == "Play"


def test_the_menu_offers_every_id(env_id):
    assert MODES[env_id].env_id == env_id


@pytest.mark.parametrize("mode", MODES.values(), ids=list(MODES))
def test_from_the_menu_through_a_whole_game_to_its_result_and_back(mode):
    with Driver() as driver:
        driver.press(mode.label)
        assert driver.screen == "Intro"
        assert all(words in driver.text() for words in (mode.label, "Start", "Space", "P pauses"))
        still = driver.pixels()
        driver.wait(60)
        assert driver.frame == 0
        assert (driver.pixels() == still).all()

        start(driver)
        while driver.screen != "Result":
            if "Boomshine" in mode.env_id:
                driver.click((320, 320))
            driver.play_on()
            if driver.screen == "Banner":
                driver.key(pygame.K_SPACE)
        match, words = driver.arcade.match, driver.text()
        assert match.is_over
        assert "Play again" in words
        assert "best" in words
        if "goal" in match.settings or "levels" in match.settings:
            assert ("You won!" if match.is_success else "You lost") in words
        frozen = driver.pixels()
        driver.wait(60)
        assert (driver.pixels() == frozen).all()

        driver.key(pygame.K_RETURN)
        assert driver.screen == "Menu"
    assert saves.SaveFile(saves.home(), pytest.fail).save.best == {mode.name: match.score}


@pytest.mark.parametrize("mode", MODES.values(), ids=list(MODES))
def test_p_and_losing_focus_pause_and_escape_goes_back(mode):
    with Driver() as driver:
        driver.press(mode.label)
        start(driver)
        for played, pause in enumerate((lambda: driver.key(pygame.K_p), lambda: driver.send(pygame.WINDOWFOCUSLOST))):
            driver.wait(5)
            pause()
            driver.wait(30)
            assert (driver.screen, driver.frame) == ("Pause", 5 + 5 * played)
            start(driver)
        driver.key(pygame.K_ESCAPE)
        assert driver.screen == "Menu"


def test_the_keyboard_alone_reaches_every_button_of_the_menu():
    with Driver() as driver:
        menu, reached = driver.arcade.screen, {0}
        for _ in menu.buttons:
            for place in list(reached):
                for key in (pygame.K_UP, pygame.K_DOWN, pygame.K_LEFT, pygame.K_RIGHT):
                    menu.focus = place
                    driver.key(key)
                    reached.add(menu.lit)
        assert reached == set(range(len(menu.buttons)))
        menu.focus = 0
        driver.key(pygame.K_DOWN, pygame.K_RETURN)
        assert driver.arcade.match.game.id == "RaindropSurvival-v0"
        driver.key(pygame.K_ESCAPE, pygame.K_ESCAPE)
        assert driver.arcade.is_running
        driver.key(pygame.K_RETURN)
        assert not driver.arcade.is_running


def test_a_buttons_text_turns_white_under_the_mouse():
    def has_white(driver, box):
        left, top, width, height = map(int, box)
        return (driver.pixels()[top : top + height, left : left + width] > 250).all(axis=2).any()

    with Driver() as driver:
        for button in driver.arcade.screen.buttons:
            driver.move((5, 5))
            assert not has_white(driver, button.box)
            driver.move(button.box.centre)
            assert has_white(driver, button.box)


def test_five_minutes_of_menu_rain_has_lightning_and_no_miss_or_stun():
    class Ear(list):
        def play(self, effect, volume):
            self.append(effect)

    rain, heard, fallen = raindrop.MenuRain(make_catcher, seed=3), Ear(), set()
    for _ in range(5 * 60 * 60):
        rain.tick(heard)
        fallen |= {drop.x for drop in rain.scene.all(look.DROP)}
        assert not rain.scene.value(look.LIGHTNING)
    assert len(fallen) > 200
    assert rain.scene.value(look.SCORE) == len(fallen) - len(rain.scene.all(look.DROP)) == heard.count("catch")
    assert heard.count("thunder") > 5


def test_the_loading_screen_moves_and_answers_while_a_game_compiles(monkeypatch):
    compiled, warm_up = threading.Event(), app.warm_up
    with Driver() as driver:
        monkeypatch.setattr(app, "warm_up", lambda *needs: compiled.wait(30) and warm_up(*needs))
        try:
            post(pygame.KEYDOWN, key=pygame.K_RETURN)
            driver.arcade.take_events()
            driver.wait(30)
            assert "Getting Time Attack ready" in driver.text()
            before = driver.pixels()
            driver.wait(5)
            assert (driver.pixels() != before).any()
            driver.key(pygame.K_ESCAPE)
            assert driver.screen == "Menu"
        finally:
            compiled.set()
        driver.key(pygame.K_RETURN)
        assert driver.screen == "Intro"


@pytest.mark.parametrize("display_rate", [5, 30, 59, 144])
def test_a_second_is_sixty_frames_at_any_display_rate(display_rate):
    with Driver("Raindrop-v0") as driver:
        start(driver)
        for _ in range(3 * display_rate):
            driver.arcade.advance(1 / display_rate)
        assert driver.frame == 180


def test_a_soft_flash_is_dimmer_and_the_setting_is_kept():
    def brightness_of_a_strike(driver):
        calm = driver.pixels().mean()
        start(driver)
        while not driver.scene.value(look.LIGHTNING):
            driver.wait()
        return driver.pixels().mean() - calm

    with Driver("Raindrop-v0", {"lightning_rate": 1}) as driver:
        full = brightness_of_a_strike(driver)
        assert driver.sounds.count("thunder") == 1
        driver.key(pygame.K_ESCAPE)
        driver.press("Settings")
        driver.press("Lightning: full flash")
        assert "Lightning: soft flash" in driver.text()
    with Driver("Raindrop-v0", {"lightning_rate": 1}) as driver:
        assert brightness_of_a_strike(driver) < full / 3


def test_the_best_score_outlasts_a_worse_game_and_a_restart():
    with Driver("BoomshineClassic-v0") as driver:
        start(driver)
        driver.click((320, 320))
        driver.play_on()
        best = driver.arcade.match.score
        assert best > 0
        driver.key(pygame.K_SPACE)
        driver.wait()
        driver.key(pygame.K_r)
        assert f"Your best is {best}." in driver.text()
    with Driver() as driver:
        assert driver.button("Boomshine Classic").note == f"Best {best}"


def test_other_settings_have_a_best_score_of_their_own():
    with Driver("Raindrop-v0", {"duration": 600, "goal": 1, "catcher_radius": 100}) as driver:
        start(driver)
        driver.play_on()
        assert "You won!" in driver.text()
        assert list(driver.arcade.save.best) == ["Raindrop-v0 catcher_radius=100 duration=600 goal=1"]


def test_the_arcade_shows_what_an_agents_env_would():
    env = gymnasium.make("Raindrop-v0", obs_type="entities", frameskip=1)
    env.reset(seed=7)
    with Driver("Raindrop-v0", seed=7) as driver:
        start(driver)
        for key, action in ((pygame.K_LEFT, 0), (pygame.K_RIGHT, 2), (pygame.K_z, 1)):
            driver.send(pygame.KEYDOWN, key=key)
            driver.wait(40)
            driver.send(pygame.KEYUP, key=key)
            tables = np.array([env.step(action)[0] for _ in range(40)])
            assert driver.scene.entities == Scene(tables[-1]).entities
