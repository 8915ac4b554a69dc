"""What is particular to each game in the arcade."""

import math

import pygame
import pytest

from arcade_driver import Driver
from raingym.arcade import saves
from raingym.games.boomshine import look as boomshine
from raingym.games.flood import look as flood
from raingym.games.raindrop import look as raindrop

GAME_OVER = "Game Over, Press 'ENTER' to return to menu"
WIDE = {"catcher_radius": 100, "lives": 50, "calm": 1, "price": 2}  # a catcher that earns by standing still
SIZES = [(640, 640), (1000, 500), (333, 901)]


def catch(driver, drops):
    while driver.arcade.match.score < drops:
        driver.wait()


@pytest.mark.parametrize("env_id", ["Raindrop-v0", "RaindropSurvival-v0", "RaindropStory-v0"])
def test_r_ends_raindrop_at_once_and_enter_returns_to_the_menu(env_id):
    with Driver(env_id) as driver:
        driver.key(pygame.K_SPACE)
        driver.wait(10)
        driver.key(pygame.K_r)
        assert GAME_OVER in driver.text()
        driver.key(pygame.K_LEFT, pygame.K_RETURN)
        assert driver.screen == "Menu"


def test_each_catch_and_miss_is_heard():
    with Driver("RaindropSurvival-v0", {"catcher_radius": 100}) as driver:
        driver.key(pygame.K_SPACE)
        driver.play_on()
        assert driver.sounds.count("catch") == driver.arcade.match.score > 0
        assert driver.sounds.count("miss") == driver.arcade.match.settings["lives"]


def test_an_upgrade_bought_with_caught_drops_is_there_after_a_restart():
    with Driver("RaindropStory-v0", WIDE) as driver:
        driver.key(pygame.K_SPACE)
        catch(driver, 3)
        driver.key(pygame.K_r)
        driver.wait(30)
        driver.press("Shop")
        driver.press("Size")
        driver.press("Thrust")  # one coin is left, and this costs two
        assert driver.sounds[-2:] == ["buy", "refuse"]
        assert driver.screen == "Shop"
    with Driver("RaindropStory-v0", WIDE) as driver:
        assert "Game 2" in driver.text()
        assert driver.scene.value(raindrop.MONEY) == 1
        assert driver.scene.one(raindrop.CATCHER).size == 100 + driver.arcade.match.settings["size_step"]


def test_closing_the_window_in_the_story_keeps_the_drops():
    with Driver("RaindropStory-v0", WIDE) as driver:
        driver.key(pygame.K_SPACE)
        catch(driver, 2)
        driver.send(pygame.QUIT)
    assert saves.SaveFile(saves.home(), pytest.fail).save.story.money == 2


def test_the_story_has_no_last_game_and_a_shop_after_each():
    with Driver("RaindropStory-v0", {"lives": 1, "calm": 1}) as driver:
        for _ in range(12):
            driver.key(pygame.K_SPACE)
            driver.play_on()
            driver.key(pygame.K_s)
            assert driver.screen == "Shop"
        assert driver.arcade.save.story.games == 12


def test_a_new_story_asks_first():
    file = saves.SaveFile(saves.home(), pytest.fail)
    file.save.story.money, file.save.story.upgrades["rod"] = 50, 2
    file.store()
    with Driver("RaindropStory-v0") as driver:
        driver.key(pygame.K_n, pygame.K_ESCAPE)
        assert driver.scene.value(raindrop.MONEY) == 50
        driver.key(pygame.K_n, pygame.K_y)
        assert driver.scene.value(raindrop.MONEY) == 0
    assert saves.SaveFile(saves.home(), pytest.fail).save.story == saves.Story()


def flood_driver(**chosen):
    driver = Driver("Flood-v0", {"puddles": 1, **chosen})
    driver.key(pygame.K_SPACE)
    return driver


def test_flood_starts_and_resumes_only_with_a_click_on_the_marker_and_without_a_jump():
    with flood_driver() as driver:
        for played in (0, 5):
            driver.click((100, 100))
            driver.key(pygame.K_SPACE)
            driver.wait(5)
            assert (driver.screen, driver.frame) == ("Ready", played)
            driver.click((329, 312))
            driver.wait(5)
            assert (driver.screen, driver.arcade.match.marker) == ("Play", (320, 320))
            driver.key(pygame.K_p)
            driver.move((20, 600))
            driver.key(pygame.K_p)


@pytest.mark.parametrize("size", SIZES)
def test_in_flood_the_player_is_the_mouse_at_any_window_size(size):
    with flood_driver() as driver:
        driver.resize(size)
        driver.click((327, 320))
        side = min(size)
        left, top = (size[0] - side) // 2, (size[1] - side) // 2
        driver.send(pygame.MOUSEMOTION, pos=(left + side // 3, top + side // 4))
        driver.wait()
        assert driver.arcade.match.marker == pytest.approx((side // 3 * 640 / side, side // 4 * 640 / side), abs=0.001)


@pytest.mark.parametrize(("chosen", "keys"), [({}, [pygame.K_t]), ({"continuous": False}, [])])
def test_flood_can_be_played_at_the_agents_speed(chosen, keys):
    with Driver("Flood-v0", chosen) as driver:
        driver.key(*keys, pygame.K_SPACE)
        driver.click((320, 320))
        driver.move((600, 400))
        driver.wait(4)
        speed = driver.arcade.match.game.settings["max_speed"].default
        assert math.dist(driver.arcade.match.marker, (320, 320)) == pytest.approx(4 * speed, abs=0.001)


def test_flood_by_keyboard_is_not_thrown_by_a_nudge_of_the_mouse():
    with flood_driver() as driver:
        driver.send(pygame.KEYDOWN, key=pygame.K_RIGHT)
        driver.wait(4)
        driver.send(pygame.KEYUP, key=pygame.K_RIGHT)
        driver.move((10, 10))
        driver.wait(4)
        assert driver.arcade.match.marker == pytest.approx((340, 320))


def test_leaving_the_window_is_no_way_to_hide_from_the_flood():
    with flood_driver(puddles=128, growth=0.5) as driver:
        driver.click((320, 320))
        driver.send(pygame.WINDOWLEAVE)
        driver.play_on()
        assert "The water got you" in driver.text()


def test_treasure_is_heard():
    with flood_driver() as driver:
        driver.click((320, 320))
        driver.move(driver.scene.one(flood.BOX)[1:3])
        driver.wait()
        assert driver.arcade.match.score >= 1
        assert {"treasure", "gem"} & set(driver.sounds)


@pytest.mark.parametrize("size", SIZES)
def test_a_boomshine_click_lands_under_the_mouse_at_any_window_size(size):
    with Driver("BoomshineClassic-v0") as driver:
        driver.resize(size)
        driver.press("Start")
        driver.wait()
        assert not driver.scene.all(boomshine.CLICK)
        side = min(size)
        driver.send(pygame.MOUSEBUTTONDOWN, pos=((size[0] - side) // 2 + 101, (size[1] - side) // 2 + 257), button=1)
        driver.wait()
        assert driver.scene.one(boomshine.CLICK)[1:3] == (round(101 * 640 / side), round(257 * 640 / side))


def test_boomshine_can_be_played_by_keyboard():
    with Driver("BoomshineClassic-v0") as driver:
        driver.key(pygame.K_SPACE)
        driver.send(pygame.KEYDOWN, key=pygame.K_UP)
        driver.wait(10)
        driver.send(pygame.KEYUP, key=pygame.K_UP)
        driver.key(pygame.K_SPACE)
        driver.wait()
        assert driver.scene.one(boomshine.CLICK)[1:3] == (320, 270)


def test_the_chime_rises_along_a_chain():
    with Driver("BoomshineClassic-v0", {"bubbles": 64}) as driver:
        driver.key(pygame.K_SPACE)
        driver.click((320, 320))
        driver.play_on()
        steps = [int(sound.removeprefix("chime")) for sound in driver.sounds if sound.startswith("chime")]
        assert steps == sorted(steps)
        assert steps[0] == 0 < steps[-1]


def test_free_play_has_click_after_click():
    with Driver() as driver:
        driver.press("Classic, free play")
        driver.key(pygame.K_SPACE)
        for x in range(100, 600, 100):
            driver.click((x, 320))
            driver.wait()
        assert len(driver.scene.all(boomshine.CLICK)) == 5


def test_boomshine_stops_between_levels_to_say_how_it_went():
    with Driver("Boomshine-v0", {"click_time": 60}) as driver:
        lives = driver.scene.value(boomshine.LIVES)
        driver.key(pygame.K_SPACE)
        driver.play_on()
        driver.click((5, 5))  # too soon to have been meant for the banner
        assert "Not enough" in driver.text()
        driver.wait(30)
        driver.click((5, 5))
        driver.click(driver.scene.one(boomshine.BUBBLE)[1:3])
        driver.play_on()
        assert "Level 1 cleared" in driver.text()
        assert (driver.scene.value(boomshine.LEVEL), driver.scene.value(boomshine.LIVES)) == (2, lives - 1)
