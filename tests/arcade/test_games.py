"""What is particular to each game in the arcade."""

import dataclasses
import math

import pygame
import pytest

import raingym
from helpers.arcade_driver import Driver
from raingym import games
from raingym.arcade.play import saves
from raingym.arcade.play.modes import presenter_of
from raingym.arcade.play.solo import SavedStory
from raingym.games.boomshine import look as boomshine
from raingym.games.flood import look as flood
from raingym.games.raindrop import look as raindrop
from raingym.render.canvas import offscreen

GAME_OVER = "Game Over, Press 'ENTER' to return to menu"
WIDE = {"catcher_radius": 100, "lives": 50, "calm": 1, "price": 2}  # a catcher that earns by standing still
SIZES = [(640, 640), (1000, 500), (333, 901)]


def catch(driver, drops):
    while driver.match.score < drops:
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


@pytest.mark.parametrize(
    ("changes", "tune"), [({}, "flood"), ({"controls": "mine"}, "flood"), ({"presenter": ""}, "rain")]
)
def test_a_game_that_is_built_from_one_of_ours_keeps_its_presenter_unless_it_names_another(changes, tune):
    raingym.register("Mine-v0", dataclasses.replace(games.load("Flood-v0"), **changes))
    raingym.register("Variant-v0", base="Mine-v0", puddles=3)
    assert {presenter_of(games.load(env_id)).tune for env_id in ("Mine-v0", "Variant-v0")} == {tune}
    with pytest.raises(ValueError, match="as its presenter"):
        dataclasses.replace(games.load("Mine-v0"), presenter="fludd")


def test_each_catch_and_miss_is_heard():
    with Driver("RaindropSurvival-v0", {"catcher_radius": 100}) as driver:
        driver.key(pygame.K_SPACE)
        driver.play_on()
        assert driver.sounds.count("catch") == driver.match.score > 0
        assert driver.sounds.count("miss") == driver.match.settings["lives"]


@pytest.fixture
def short_story(monkeypatch):
    """The saved story, made quick to play."""
    keywords_for, settings = SavedStory.keywords_for, dict(WIDE)
    monkeypatch.setattr(SavedStory, "keywords_for", lambda *arguments: keywords_for(*arguments[-2:]) | settings)
    return settings


def save_a_story():
    file = saves.SaveFile(saves.home(), pytest.fail)
    file.save.story.money, file.save.story.upgrades["rod"] = 50, 2
    file.store()
    return file.save.story


def test_an_upgrade_bought_with_caught_drops_is_there_after_a_restart(short_story):
    with Driver("RaindropStory-v0") as driver:
        driver.key(pygame.K_SPACE)
        catch(driver, 3)
        driver.key(pygame.K_r)
        driver.wait(30)
        driver.press("Shop")
        driver.press("Size")
        driver.press("Thrust")  # one coin is left, and this costs two
        assert driver.sounds[-2:] == ["buy", "refuse"]
        assert driver.screen == "Shop"
    with Driver("RaindropStory-v0") as driver:
        assert "Game 2" in driver.text()
        assert driver.scene.value(raindrop.MONEY) == 1
        assert driver.scene.one(raindrop.CATCHER).size == 100 + driver.match.settings["size_step"]


def test_closing_the_window_in_the_story_keeps_the_drops(short_story):
    with Driver("RaindropStory-v0") as driver:
        driver.key(pygame.K_SPACE)
        catch(driver, 2)
        driver.send(pygame.QUIT)
    assert saves.SaveFile(saves.home(), pytest.fail).save.story.money == 2


def test_the_story_has_no_last_game_and_a_shop_after_each(short_story):
    short_story.update(lives=1, catcher_radius=10)
    with Driver("RaindropStory-v0") as driver:
        for _ in range(12):
            driver.key(pygame.K_SPACE)
            driver.play_on()
            driver.key(pygame.K_s)
            assert driver.screen == "Shop"
        assert driver.save.story.games == 12


def test_coins_earned_or_spent_in_another_arcade_count_once(short_story):
    def elsewhere(coins):
        file = saves.SaveFile(saves.home(), pytest.fail)
        file.save.story.money += coins
        file.store()

    with Driver("RaindropStory-v0") as driver:
        driver.key(pygame.K_SPACE)
        elsewhere(50)
        driver.key(pygame.K_m)  # which stores the save in the middle of the game
        catch(driver, 2)
        driver.key(pygame.K_r)
        assert "You have 52 coins" in driver.text()
        driver.key(pygame.K_s)
        elsewhere(-52)
        driver.press("Size", "Size")
        assert driver.sounds[-1] == "refuse"
    assert saves.SaveFile(saves.home(), pytest.fail).save.story == saves.Story(money=0, games=1)


def test_a_new_story_asks_first():
    save_a_story()
    with Driver("RaindropStory-v0") as driver:
        driver.key(pygame.K_n, pygame.K_ESCAPE)
        assert driver.scene.value(raindrop.MONEY) == 50
        driver.key(pygame.K_n, pygame.K_y)
        assert driver.scene.value(raindrop.MONEY) == 0
    assert saves.SaveFile(saves.home(), pytest.fail).save.story == saves.Story()


@pytest.mark.parametrize(
    ("env_id", "chosen", "keywords"),
    [
        ("RaindropStory-v0", WIDE, {}),
        ("RaindropStory-v0", {"games": 1}, {}),
        ("RaindropStory-v0", {}, {"defaults": True}),
        ("RaindropStory-v0", {}, {"versus": "random"}),
        ("Easy-v0", {}, {}),
    ],
)
def test_a_story_at_other_settings_neither_reads_nor_changes_the_saved_one(env_id, chosen, keywords):
    raingym.register("Easy-v0", base="RaindropStory-v0", games=1)
    story = save_a_story()
    with Driver(env_id, chosen, **keywords) as driver:
        assert driver.scene.value(raindrop.MONEY) == 0
        driver.key(pygame.K_n, pygame.K_y, pygame.K_s, pygame.K_1)
        driver.start()
        driver.wait(30)
    assert saves.SaveFile(saves.home(), pytest.fail).save.story == story


def test_a_double_click_on_shop_buys_nothing_and_the_cards_give_amounts():
    save_a_story()
    with Driver("RaindropStory-v0") as driver:
        place = driver.button("Shop").box.centre
        driver.click(place)
        assert driver.button("Extra lives").box.holds(place)
        driver.click(place, quickly=True)
        assert driver.save.story.money == 50
        assert all(amount in driver.text() for amount in ("+8 pixels", "+40%", "24% off", "+2 "))
        driver.send(pygame.KEYDOWN, key=pygame.K_AMPERSAND, scancode=pygame.KSCAN_1)  # the 1 of AZERTY
        assert driver.save.story.upgrades["size"] == 1


EASY_GOAL = {"goal": 1, "catcher_radius": 100}


@pytest.mark.parametrize(
    ("env_id", "chosen", "stop_at", "headline"),
    [
        ("BoomshineClassic-v0", {"clicks": None, "bubbles": 64, "goal": 2}, 2, "You won!"),
        ("BoomshineClassic-v0", {"bubbles": 64, "goal": 64}, 1, "You stopped"),
        ("BoomshineClassic-v0", {"bubbles": 20, "goal": 20}, None, "You lost"),
        ("Boomshine-v0", {}, 0, "You stopped"),
        ("Raindrop-v0", EASY_GOAL, 1, "You won!"),
        ("Raindrop-v0", {**EASY_GOAL, "lives": 50}, 1, "You stopped"),
        ("Raindrop-v0", {**EASY_GOAL, "lives": 9}, None, "Out of lives"),
        ("Raindrop-v0", {"duration": 30}, None, "You lost"),
        ("RaindropSurvival-v0", {"catcher_radius": 100}, None, "Out of lives"),
        ("Flood-v0", {"growth": 1}, None, "The water got you"),
        ("Flood-v0", {"growth": 1, "randomize": {"max_speed": (2, 3)}}, None, "The water got you"),
        ("Flood-v0", {"max_episode_steps": 9}, None, "Out of steps"),
    ],
)
def test_the_headline_says_what_ended_the_game_even_with_a_record(env_id, chosen, stop_at, headline):
    with Driver(env_id, chosen) as driver:
        driver.start()
        driver.series.old_best = driver.save.best[driver.series._best_name] = -1
        driver.click((320, 320))
        if stop_at is not None:
            catch(driver, stop_at)
            driver.key(pygame.K_r)
        driver.play_on()
        assert driver.headline() == headline
        assert "A new best for" in driver.text()


def test_a_game_that_is_stopped_within_a_step_has_the_score_of_its_replay(tmp_path):
    with Driver("BoomshineClassic-v0", {"bubbles": 64}, defaults=True, record=tmp_path / "demos") as driver:
        driver.start()
        driver.click((320, 320))
        driver.wait(2)
        driver.key(pygame.K_r)
        (path,) = (tmp_path / "demos").iterdir()
        assert list(driver.save.best.values()) == [raingym.Replay.load(path).score] != [0]


def test_the_life_bonus_is_explained_before_and_after():
    with Driver("Boomshine-v0", {"levels": 1, "life_bonus": 70, "lives": 2, "gold": 0}) as driver:
        assert "A win adds 70 for each life left" in driver.text()
        driver.start()
        driver.click(driver.scene.one(boomshine.BUBBLE)[1:3])
        driver.play_on()
        assert "a bonus of 140 for 2 lives left" in driver.text()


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
            assert (driver.screen, driver.presenter.marker) == ("Play", (320, 320))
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
        assert driver.presenter.marker == pytest.approx((side // 3 * 640 / side, side // 4 * 640 / side), abs=0.001)


@pytest.mark.parametrize(("chosen", "keys"), [({}, [pygame.K_t]), ({"continuous": False}, [])])
def test_flood_can_be_played_at_the_agents_speed(chosen, keys):
    with Driver("Flood-v0", chosen) as driver:
        driver.key(*keys, pygame.K_SPACE)
        driver.click((320, 320))
        driver.move((600, 400))
        driver.wait(4)
        speed = driver.presenter.game.settings["max_speed"].default
        assert math.dist(driver.presenter.marker, (320, 320)) == pytest.approx(4 * speed, abs=0.001)


def test_flood_by_keyboard_is_not_thrown_by_a_nudge_of_the_mouse():
    with flood_driver() as driver:
        driver.send(pygame.KEYDOWN, key=pygame.K_RIGHT)
        driver.wait(4)
        driver.send(pygame.KEYUP, key=pygame.K_RIGHT)
        driver.move((10, 10))
        driver.wait(4)
        assert driver.presenter.marker == pytest.approx((340, 320))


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
        assert driver.match.score >= 1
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


@pytest.mark.parametrize("keywords", [{"defaults": True}, {"versus": "random"}, {}])
def test_where_boomshines_clicks_snap_the_grid_is_drawn_and_the_crosshair_is_where_the_click_lands(keywords):
    with Driver("BoomshineClassic-v0", **keywords) as driver:
        assert ("grid" in driver.text()) == bool(keywords)
        driver.start()
        driver.move((101, 257))
        driver.wait()
        canvas, crosshairs = offscreen(), []
        canvas.sprite = lambda art, x, y, size: crosshairs.append((round(x), round(y)))
        driver.presenter.draw_aim(canvas)
        assert canvas.pixels().any() == bool(keywords)
        driver.click((101, 257))
        driver.wait(4)
        landed = driver.scene.one(boomshine.CLICK)[1:3]
        assert (landed != (101, 257), crosshairs) == ((True, [landed]) if keywords else (False, []))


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
        driver.wait_for(lambda: driver.screen == "Banner")
        driver.click((5, 5), quickly=True)  # too soon to have been meant for the banner
        assert "Not enough" in driver.text()
        driver.wait(30)
        driver.click((5, 5))
        driver.click(driver.scene.one(boomshine.BUBBLE)[1:3])
        driver.play_on()
        assert "Level 1 cleared" in driver.text()
        assert (driver.scene.value(boomshine.LEVEL), driver.scene.value(boomshine.LIVES)) == (2, lives - 1)
