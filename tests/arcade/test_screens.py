"""The menu, and what all games share."""

import threading

import gymnasium
import numpy as np
import pygame
import pytest

from helpers.arcade_driver import AGENTS, Driver, post
from raingym import games
from raingym.arcade.play import saves, solo
from raingym.arcade.play.modes import MODES
from raingym.arcade.screens.menu_background import MenuBackground
from raingym.arcade.ui.lines import fit_font_size
from raingym.engine.scene import Scene
from raingym.games.boomshine import look as boomshine
from raingym.games.raindrop import look
from raingym.render.canvas import Canvas


@pytest.mark.parametrize("side", [400, 640, 1000])
def test_a_long_line_is_made_small_enough_for_its_place(side):
    canvas, text = Canvas(pygame.Surface((side, side))), "A run with a name of some length. Its mean score is 1,550.7"
    for width in range(240, 340, 5):
        assert 0.75 * width < canvas.width_of(text, fit_font_size(canvas, text, 17, width)) <= width


def test_the_menu_offers_every_id(env_id):
    assert MODES[env_id].env_id == env_id


@pytest.mark.parametrize("mode", MODES.values(), ids=list(MODES))
def test_from_the_menu_through_a_whole_game_to_its_result_and_back(mode, monkeypatch):
    offered, keywords_for = games.load(mode.env_id).settings, solo.Solo.keywords_for.__func__
    sooner = {name: frames for name, frames in {"duration": 600, "click_time": 60}.items() if name in offered}
    monkeypatch.setattr(solo.Solo, "keywords_for", classmethod(lambda *given: keywords_for(*given) | sooner))
    with Driver() as driver:
        driver.press(mode.label)
        assert driver.screen == "Intro"
        assert all(words in driver.text() for words in (mode.label, "Start", "Space", "P pauses"))
        still = driver.pixels()
        driver.wait(60)
        assert driver.frame == 0
        assert (driver.pixels() == still).all()

        driver.start()
        while driver.screen != "Result":
            if "Boomshine" in mode.env_id:
                driver.click((320, 320))
            driver.play_on()
            if driver.screen == "Banner":
                driver.key(pygame.K_SPACE)
        match, words = driver.match, driver.text()
        assert match.is_over
        assert "Play again" in words
        assert "best" in words
        if "goal" in match.settings or "levels" in match.settings:
            assert (driver.headline() == "You won!") == match.core.standing(0).is_success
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
        driver.start()
        for played, pause in enumerate((lambda: driver.key(pygame.K_p), lambda: driver.send(pygame.WINDOWFOCUSLOST))):
            driver.wait_for(lambda played=played: driver.frame == 5 + 5 * played)
            pause()
            driver.wait(30)
            assert (driver.screen, driver.frame) == ("Pause", 5 + 5 * played)
            driver.start()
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
                    reached.add(menu.highlighted)
        assert reached == set(range(len(menu.buttons)))
        menu.focus = 0
        driver.key(pygame.K_DOWN, pygame.K_RETURN)
        assert driver.presenter.game.id == "RaindropSurvival-v0"
        driver.key(pygame.K_ESCAPE, pygame.K_ESCAPE)
        assert driver.arcade.is_running
        driver.key(pygame.K_RETURN)
        assert not driver.arcade.is_running


def test_a_screen_that_opens_under_a_resting_mouse_lights_the_button_that_enter_presses():
    with Driver() as driver:
        elsewhere = driver.button("Flood Night").box.centre
        driver.press("Survival")
        driver.move(elsewhere)
        driver.key(pygame.K_ESCAPE)
        menu = driver.arcade.screen
        assert menu.buttons[menu.highlighted].label == "Survival"
        driver.key(pygame.K_RETURN)
        assert driver.presenter.game.id == "RaindropSurvival-v0"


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
    heard, fallen = [], set()
    background = MenuBackground(AGENTS.make, lambda effect, volume: heard.append(effect), seed=3)
    for _ in range(5 * 60 * 60):
        background.tick()
        fallen |= {drop.x for drop in background.scene.all(look.DROP)}
        assert not background.scene.value(look.LIGHTNING)
    assert len(fallen) > 200
    assert (
        background.scene.value(look.SCORE) == len(fallen) - len(background.scene.all(look.DROP)) == heard.count("catch")
    )
    assert heard.count("thunder") > 5


def test_the_loading_screen_moves_and_answers_while_a_game_compiles(monkeypatch):
    compiled, warm_up = threading.Event(), solo.warm_up
    with Driver() as driver:
        monkeypatch.setattr(solo, "warm_up", lambda *needs: compiled.wait(30) and warm_up(*needs))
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
        driver.start()
        for _ in range(3 * display_rate):
            driver.arcade.advance(1 / display_rate)
        assert driver.frame == 180


def test_a_soft_flash_is_dimmer_and_the_setting_is_kept():
    def brightness_of_a_strike(driver):
        calm = driver.pixels().mean()
        driver.start()
        while not driver.scene.value(look.LIGHTNING):
            driver.wait()
        return driver.pixels().mean() - calm

    with Driver("Raindrop-v0", {"lightning_rate": 1}) as driver:
        full = brightness_of_a_strike(driver)
        assert driver.sounds.count("thunder") == 1
        driver.key(pygame.K_ESCAPE)
        driver.press("Settings", "Lightning: full flash")
        assert "Lightning: soft flash" in driver.text()
    with Driver("Raindrop-v0", {"lightning_rate": 1}) as driver:
        assert brightness_of_a_strike(driver) < full / 3


def test_the_best_score_outlasts_a_worse_game_and_a_restart():
    with Driver("BoomshineClassic-v0") as driver:
        driver.start()
        driver.click((320, 320))
        driver.play_on()
        best = driver.match.score
        assert best > 0
        driver.key(pygame.K_SPACE)
        driver.wait()
        driver.key(pygame.K_r)
        assert f"Your best for Boomshine Classic is {best}." in driver.text()
    with Driver() as driver:
        assert driver.button("Boomshine Classic").note == f"Best {best}"


@pytest.mark.parametrize(
    ("chosen", "keywords", "keys", "name"),
    [
        ({}, {}, [], "Flood at mouse speed."),
        ({}, {}, [pygame.K_t], "Flood at the agents' speed."),
        ({}, {"defaults": True}, [], "Flood at the benchmark's settings."),
        ({}, {"versus": "random"}, [], "Flood at the benchmark's settings."),
        ({"puddles": 3}, {}, [], "Flood at mouse speed with puddles=3."),
    ],
)
def test_the_result_says_which_best_it_means(chosen, keywords, keys, name):
    with Driver("Flood-v0", chosen, **keywords) as driver:
        driver.key(*keys, pygame.K_SPACE, pygame.K_r)
        assert f"no best yet for {name}" in driver.text()


def test_other_settings_have_a_best_score_of_their_own():
    with Driver("Raindrop-v0", {"duration": 600, "goal": 1, "catcher_radius": 100}) as driver:
        driver.start()
        driver.play_on()
        assert "You won!" in driver.text()
        assert list(driver.save.best) == ["Raindrop-v0 catcher_radius=100 duration=600 goal=1"]


def test_the_arcade_shows_what_an_agents_env_would():
    env = gymnasium.make("Raindrop-v0", obs_type="entities", frameskip=1)
    env.reset(seed=7)
    with Driver("Raindrop-v0", seed=7) as driver:
        driver.start()
        for key, action in ((pygame.K_LEFT, 0), (pygame.K_RIGHT, 2), (pygame.K_z, 1)):
            driver.send(pygame.KEYDOWN, key=key)
            driver.wait(40)
            driver.send(pygame.KEYUP, key=key)
            tables = np.array([env.step(action)[0] for _ in range(40)])
            assert driver.scene.entities == Scene(tables[-1]).entities


def double_click(driver, label, clicks=2):
    place = driver.button(label).box.centre
    driver.click(place)
    for more in range(1, clicks):
        driver.click((place[0] + more, place[1] - more), quickly=True)
    return place


@pytest.mark.parametrize("clicks", [2, 3])
def test_a_double_click_on_start_does_not_spend_the_only_click_but_a_later_one_does(clicks):
    with Driver("BoomshineClassic-v0") as driver:
        place = double_click(driver, "Start", clicks)
        driver.wait(40)
        assert (driver.screen, driver.scene.value(boomshine.CLICKS)) == ("Play", 1)
        driver.click(place, quickly=True)
        driver.wait()
        assert driver.scene.value(boomshine.CLICKS) == 0


@pytest.mark.parametrize("key", [pygame.K_SPACE, pygame.K_RETURN])
def test_nor_does_a_double_tap_but_a_quick_click_elsewhere_is_meant(key):
    with Driver("BoomshineClassic-v0") as driver:
        driver.key(key, key, quickly=True)
        driver.wait()
        assert (driver.screen, driver.scene.value(boomshine.CLICKS)) == ("Play", 1)
        driver.click((50, 50), quickly=True)
        driver.wait()
        assert driver.scene.value(boomshine.CLICKS) == 0


def test_a_double_click_on_any_button_of_the_menu_opens_just_what_one_click_does():
    with Driver() as driver:
        for label in [button.label for button in driver.arcade.screen.buttons if button.label != "Quit"]:
            opened = []
            for clicks in (1, 2):
                double_click(driver, label, clicks)
                opened.append((driver.screen, [button.label for button in driver.arcade.screen.buttons]))
                driver.key(pygame.K_ESCAPE)
            assert opened[0] == opened[1]


@pytest.mark.parametrize("gap", [6, 45])  # frames, besides the tenth of a second that `quickly` takes
@pytest.mark.parametrize("key", [pygame.K_SPACE, pygame.K_RETURN, None])
def test_steady_presses_that_were_meant_for_the_game_do_not_answer_its_result_until_they_rest(key, gap):
    def press():
        driver.key(key, quickly=True) if key else driver.click(place, quickly=True)

    with Driver("BoomshineClassic-v0", {"click_time": gap}) as driver:
        driver.start()
        driver.wait_for(lambda: driver.screen == "Result")
        result, place = driver.arcade.screen, driver.button("Play again").box.centre
        for _ in range(5):
            press()
            driver.wait(gap)
        driver.arcade.advance(3)  # a stall, as of a slow disk
        assert (driver.arcade.screen, driver.arcade.debouncer.awaits_rest) == (result, True)
        driver.wait(30)
        press()
        assert driver.arcade.screen is not result


@pytest.mark.parametrize(
    ("key", "place", "screen"),
    [
        (ord("\u0437"), pygame.KSCAN_P, "Pause"),  # Russian
        (ord("\u043a"), pygame.KSCAN_R, "Result"),
        (pygame.K_p, pygame.KSCAN_R, "Pause"),  # Dvorak, by the letter on the key
        (pygame.K_r, pygame.KSCAN_S, "Play"),  # Colemak, where this key steers
    ],
)
def test_shortcuts_work_in_any_layout(key, place, screen):
    with Driver("Raindrop-v0") as driver:
        driver.start()
        driver.send(pygame.KEYDOWN, key=key, scancode=place)
        assert driver.screen == screen


def test_on_azerty_both_the_key_marked_m_and_the_key_in_its_place_mute():
    with Driver("Raindrop-v0") as driver:
        driver.send(pygame.KEYDOWN, key=pygame.K_m, scancode=pygame.KSCAN_SEMICOLON)
        assert driver.save.settings.muted
        driver.send(pygame.KEYDOWN, key=pygame.K_COMMA, scancode=pygame.KSCAN_M)
        assert not driver.save.settings.muted


def test_f11_fills_the_screen_and_pauses_and_goes_back():
    with Driver("Raindrop-v0") as driver:
        driver.resize((500, 400))
        driver.start()
        driver.key(pygame.K_F11)
        assert driver.pixels().shape[1::-1] == pygame.display.get_desktop_sizes()[0]
        assert driver.screen == "Pause"
        driver.key(pygame.K_F11)
        assert driver.pixels().shape[1::-1] == (500, 400)


@pytest.mark.parametrize("marker", [(320, 100), (320, 300), (320, 340), (320, 600)])
def test_a_warning_waits_while_a_game_runs_and_then_hides_neither_the_card_nor_the_marker(marker):
    with Driver("Flood-v0", {"puddles": 1, "growth": 0}) as driver:
        driver.start()
        driver.move(marker)
        driver.arcade.notices.warn("Mind this. " * 12)
        driver.arcade.advance(60)
        assert "Mind this" not in driver.text()
        driver.key(pygame.K_r)
        card, lines = driver.arcade.screen.box, [y for text, y, _ in driver.words() if "Mind" in text]
        assert lines
        assert not any(card.top - 10 < y < card.top + card.height + 10 or abs(y - marker[1]) < 30 for y in lines)
