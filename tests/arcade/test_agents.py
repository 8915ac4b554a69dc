"""Playing against agents, and watching them."""

import cmath
import colorsys
import itertools
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import pygame
import pytest

import raingym
from helpers.arcade_driver import AGENTS, AtOnce, Driver, with_agent
from helpers.firefly import firefly
from raingym.arcade import launch
from raingym.arcade.games.flood import FloodPresenter
from raingym.arcade.games.presenter import silence
from raingym.arcade.play import agent_process, saves, versus
from raingym.arcade.play.modes import MODES, describe
from raingym.arcade.ui import card
from raingym.arcade.ui.card import draw_panel
from raingym.arcade.ui.medals import MEDAL_COLOURS
from raingym.evaluation.protocol import ladder
from raingym.games.boomshine import look as boomshine
from raingym.games.raindrop import look as raindrop
from raingym.replay import folder
from raingym_cli import arcade_agents

CLASSIC = "BoomshineClassic-v0"


def recent():
    return {replay.player: replay for replay in map(folder.load, folder.find([saves.home() / "recent"]))}


def wait_for_verdict(driver):
    driver.play_on()
    driver.wait_for(lambda: driver.series.is_decided)
    driver.wait()


def click_a_bubble(driver):
    driver.click(driver.scene.one(boomshine.BUBBLE)[1:3])


def watching(env_id, settings, agent):
    return Driver(env_id, "mine", settings, 1, 2, command=launch.watch, agents=with_agent(agent))


def test_both_play_one_episode_at_the_benchmarks_settings_and_the_agent_scores_as_in_evaluation(env_id, tmp_path):
    with Driver(env_id, versus="greedy", record=tmp_path / "mine") as driver:
        opponent = driver.series.opponent.match
        assert driver.scene.entities == opponent.presenter.scene.entities
        driver.start()
        driver.wait(8 - driver.frame)
        assert driver.frame == 8 <= opponent.core.standing(0).frames
        driver.key(pygame.K_r)
        wait_for_verdict(driver)
        report = raingym.evaluate(AGENTS.make("greedy", env_id), env_id, seeds=[driver.match.episode_seed])
        assert f"You scored {driver.match.score} to its {report.mean_return:,.0f}." in driver.text()
    (mine,) = map(folder.load, folder.find([tmp_path / "mine"]))
    assert (mine.player, mine.settings, mine.continuous) == ("person", report.settings, False)
    assert recent()["greedy"].score == report.mean_return


def test_from_the_menu_the_window_widens_and_both_scores_are_live_and_a_pause_stops_both():
    with Driver() as driver:
        driver.press("Versus", "Time Attack", "expert")
        assert driver.pixels().shape[1] > 900
        driver.start()
        opponent = driver.series.opponent.match
        driver.wait_for(lambda: opponent.score == 3)
        assert driver.text().startswith(f"You {driver.match.score}  expert 3")
        driver.key(pygame.K_p)
        driver.wait(30)  # until its buttons take input
        still = driver.pixels()
        driver.wait(30)
        assert (driver.pixels() == still).all()
        driver.key(pygame.K_ESCAPE)
        assert driver.pixels().shape[1] == 640


def test_the_result_has_the_ladder_and_the_seed_and_offers_it_again_and_the_next():
    with Driver(CLASSIC, versus="greedy", seed=7) as driver:
        driver.start()
        first = driver.scene.entities
        driver.click((320, 320))
        wait_for_verdict(driver)
        rows = {**ladder(CLASSIC), "You": driver.match.score}
        drawn = [text for text, _, size in driver.words() if text in rows and size == 15]
        assert drawn == sorted(rows, key=lambda name: -rows[name])
        assert "Seed 7" in driver.text()
        assert "You won" not in driver.text()
        assert "You lost" not in driver.text()  # beside the verdict, those would be about the game's own goal
        driver.press("Same seed")
        assert driver.scene.entities == first
        driver.key(pygame.K_r, pygame.K_n)
        second = driver.scene.entities
    with Driver(CLASSIC, versus="greedy", seed=8) as driver:
        assert driver.scene.entities == second != first


@pytest.mark.parametrize(
    ("name", "chosen", "clicks", "headline", "kept"),
    [
        ("expert", {}, True, "You beat expert!", "expert"),
        ("random", {}, True, "You beat random!", "greedy"),
        ("expert", {}, False, "A draw", "greedy"),
        ("expert", {"bubbles": 64}, True, "You beat expert!", "greedy"),
        ("runs/mine/model.zip", {}, True, "You beat mine!", "greedy"),
    ],
)
def test_the_strongest_agent_beaten_at_the_defaults_is_a_medal_in_the_menu(name, chosen, clicks, headline, kept):
    file = saves.SaveFile(saves.home(), pytest.fail)
    file.save.beaten[CLASSIC] = "greedy"
    file.store()
    with Driver(CLASSIC, chosen, versus=name, agents=with_agent(lambda seen: 0)) as driver:  # it never clicks
        driver.start()
        if clicks:
            click_a_bubble(driver)
        wait_for_verdict(driver)
        assert driver.headline() == headline
        assert ("A new medal" in driver.text()) == (kept == "expert")
    with Driver() as driver:
        assert driver.button("Boomshine Classic").note == f"Beat {kept}"
        assert [button.label for button in driver.arcade.screen.buttons if button.medal_colour] == ["Boomshine Classic"]


def test_an_agent_that_is_stuck_in_thought_stalls_nothing_and_its_verdict_comes_later():
    may_act = threading.Event()
    may_act.set()
    agents = with_agent(lambda seen: may_act.wait(30) and 1)
    with Driver(
        "Raindrop-v0", {"duration": 200}, versus="slow", agents=agents, worker=lambda: ThreadPoolExecutor(1)
    ) as driver:
        try:
            driver.start()
            driver.key(pygame.K_r)
            wait_for_verdict(driver)
            may_act.clear()
            driver.press("Same seed")
            driver.wait(100)
            assert (driver.frame, driver.series.opponent.match.actions) == (100, [])
            assert "is thinking" in driver.text()
            driver.play_on()
            assert driver.headline() == "slow is still playing"
        finally:
            may_act.set()
        wait_for_verdict(driver)
        assert driver.headline() == "A draw"


def test_an_agent_that_fails_does_not_end_the_persons_game_or_count_as_beaten():
    answers = [0]
    with Driver(CLASSIC, versus="expert", agents=with_agent(lambda seen: answers.pop())) as driver:
        driver.start()
        click_a_bubble(driver)
        driver.play_on()
        assert driver.match.score > 0
        assert driver.headline() == "expert has failed"
        assert "Its code raised IndexError" in driver.text()
    assert not driver.save.beaten


class Mortal(AtOnce):
    is_dead = False

    def submit(self, function, *arguments):
        if self.is_dead:
            raise BrokenProcessPool("A child process terminated abruptly")
        return super().submit(function, *arguments)


@pytest.mark.parametrize("button", ["Same seed", "Next seed"])
@pytest.mark.parametrize("dies_in_play", [True, False])
def test_an_opponent_whose_process_has_died_is_started_again(button, dies_in_play, monkeypatch, capsys):
    monkeypatch.setattr(agent_process, "BATCH_SECONDS", -1)
    with Driver("Raindrop-v0", {"duration": 120}, versus="greedy", worker=Mortal) as driver:
        process = driver.arcade.agent_process._process
        driver.start()
        process.is_dead = dies_in_play
        driver.play_on()
        assert ("greedy has stopped Its process crashed" in driver.text()) == dies_in_play
        assert "abruptly" not in driver.text() + capsys.readouterr().err
        process.is_dead = True
        driver.press(button)
        driver.count_down()
        wait_for_verdict(driver)
        assert driver.series.seed == 1 + (button == "Next seed")
        assert "crashed" not in driver.text()


def test_watch_says_plainly_that_the_agents_process_has_died():
    with Driver(worker=Mortal) as driver:
        driver.press("Watch", "Time Attack", "greedy")
        driver.arcade.agent_process._process.is_dead = True
        driver.wait(10)
        assert "greedy has stopped playing. Its process crashed" in driver.text()


@pytest.mark.parametrize("y", [20, 200, 319, 321, 440, 620])
def test_the_result_keeps_clear_of_where_each_player_drowned_and_gives_the_score(y, monkeypatch):
    monkeypatch.setattr(FloodPresenter, "point_to_keep_visible", lambda _: (320, y))
    monkeypatch.setattr(FloodPresenter, "score", property(lambda self: 777 * (self.play_sound is not silence)))
    with Driver("Flood-v0", versus="random") as driver:
        driver.start()
        driver.wait()
        driver.key(pygame.K_r)
        wait_for_verdict(driver)
        boxes = []
        for module in (card, versus):
            monkeypatch.setattr(module, "draw_panel", lambda *given: (boxes.append(given[1]), draw_panel(*given)))
        assert driver.text().count("777") == 3  # above the field, on the card, and on the ladder
        assert len(boxes) == 2
        assert not any(box.top - 24 < y < box.top + box.height + 24 for box in boxes)


@pytest.mark.parametrize("way_out", ["Esc", "pause", "window"])
def test_leaving_a_game_that_wins_a_medal_shows_the_result_first(way_out):
    with Driver(CLASSIC, versus="expert", agents=with_agent(lambda seen: 0)) as driver:
        for is_new in (True, False):
            driver.start()
            click_a_bubble(driver)
            driver.wait(8)
            driver.key(*[pygame.K_p] * (way_out == "pause"))
            driver.send(pygame.QUIT) if way_out == "window" else driver.key(pygame.K_ESCAPE)
            assert (driver.screen == "VersusResult") == is_new
            assert ("A new medal, for beating expert" in driver.text()) == is_new
            assert driver.save.beaten == {CLASSIC: "expert"}
            driver.wait(20)


def test_the_list_of_opponents_says_what_each_is(env_id):
    with Driver() as driver:
        driver.press("Versus", MODES[env_id].label)
        notes = {button.label: button.note.partition(".")[0] for button in driver.arcade.screen.buttons[:-1]}
        assert "at random" in notes["random"]
        assert len({*notes.values(), describe("runs/mine")}) == len(notes) + 1


def test_no_two_medals_look_alike():
    def hue_and_saturation(colour):
        hue, saturation, _ = colorsys.rgb_to_hsv(*colour)
        return cmath.rect(saturation, hue * math.tau)

    pairs = itertools.combinations(map(hue_and_saturation, MEDAL_COLOURS), 2)
    assert min(abs(one - other) for one, other in pairs) > 0.15


def test_an_agent_that_cannot_be_loaded_fails_the_command_but_only_warns_in_the_menu(tmp_path, monkeypatch):
    run = tmp_path / "runs" / "Flood-v0-ppo-seed0"
    run.mkdir(parents=True)
    (run / "model.zip").write_bytes(b"cut short")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="not a Stable-Baselines3 model"):
        Driver("Flood-v0", versus=str(run))
    assert arcade_agents.offered("Flood-v0")[-1].endswith(run.name)
    with Driver() as driver:
        driver.press("Watch", "Flood", run.name)
        assert driver.screen == "Menu"
        assert "Stable-Baselines3" in driver.text()


def test_watch_from_the_menu_names_the_agent_shows_every_frame_and_has_sound_and_pause():
    with Driver() as driver:
        driver.press("Watch", "Time Attack", "expert")
        clocks = []
        while driver.match.score < 2:
            driver.wait()
            clocks.append(driver.scene.value(raindrop.CLOCK))
        assert clocks == list(range(7200, int(clocks[-1]) - 1, -1))
        assert driver.sounds.count("catch") == 2
        assert driver.text().startswith("expert")
        driver.key(pygame.K_SPACE)
        driver.wait(30)
        assert driver.scene.value(raindrop.CLOCK) == clocks[-1]
        driver.key(pygame.K_ESCAPE)
        assert driver.screen == "Menu"
    assert list(recent()) == ["expert"]
    assert not driver.save.best


@pytest.mark.parametrize("settings", [{}, {"shared_spaces": True}], ids=["its own keywords", "given keywords"])
def test_an_agent_with_shared_spaces_is_watched_in_the_games_own_actions(settings):
    class GoesRight:
        def __init__(self):
            self.env_keywords = {} if settings else {"shared_spaces": True}

        def predict(self, observations):
            assert observations.shape == (1, 264)
            return [3]

    with watching("Raindrop-v0", {"duration": 12, **settings}, GoesRight()) as driver:
        driver.wait_for(lambda: not driver.arcade.is_running)
        assert [driver.match.core.action_names[action] for action in driver.match.actions] == ["right"] * 3


def test_a_person_can_play_with_shared_spaces():
    with Driver("Raindrop-v0", {"shared_spaces": True}) as driver:
        driver.start()
        driver.send(pygame.KEYDOWN, key=pygame.K_LEFT)
        driver.wait(20)
        assert driver.scene.one(raindrop.CATCHER)[1] < 320


def test_in_watch_the_person_plays_while_shift_is_held_and_an_agent_with_a_memory_sees_those_steps_too(capsys):
    class Counter:
        def predict(self, observations, state=None, episode_start=None):
            self.count = 1 if episode_start[0] else state + 1
            return [2], self.count

    agent = Counter()
    with watching("Raindrop-v0", {"duration": 40}, agent) as driver:
        driver.send(pygame.KEYDOWN, key=pygame.K_LEFT)
        for steps, change in ((4, pygame.KEYDOWN), (7, pygame.KEYUP)):
            driver.wait_for(lambda steps=steps: len(driver.match.actions) == steps)
            driver.send(change, key=pygame.K_LSHIFT)
        driver.wait_for(lambda: not driver.arcade.is_running)
        assert driver.match.actions == [2] * 4 + [0] * 3 + [2] * 3
    assert agent.count == 10
    assert capsys.readouterr().out == "Episode 1: score 0, with your help\n"


def test_taking_over_in_flood_leaves_the_marker_until_the_mouse_is_moved_on_purpose():
    with watching("Flood-v0", {"puddles": 1}, lambda seen: 0) as driver:
        driver.move((600, 320))
        driver.send(pygame.KEYDOWN, key=pygame.K_LSHIFT)
        for x, has_moved in ((600, False), (605, False), (550, True)):
            driver.move((x, 320))
            driver.wait(12)
            assert (driver.presenter.marker[0] > 320) == has_moved


def test_a_users_own_game_can_be_played_watched_played_against_and_replayed(tmp_path):
    firefly(tmp_path)
    with Driver("Firefly-v0", {"duration": 30}) as driver:
        assert "Net the firefly" in driver.text()
        driver.start()
        driver.send(pygame.KEYDOWN, key=pygame.K_LEFT)
        driver.play_on()
        assert (driver.headline(), driver.scene.one(1).x) == ("Game over", 320 - 30 * 5)
        driver.press("Menu", "Versus", "More games", "Firefly-v0", "random", "Start")
        wait_for_verdict(driver)
        driver.press("Menu", "Watch", "More games", "Firefly-v0", "random")
        driver.wait(10)
        driver.key(pygame.K_ESCAPE)
        driver.press("Replays", "Firefly-v0, by random")
        driver.wait(5)
        assert driver.arcade.screen.frame == 5


def test_a_users_game_that_cannot_be_loaded_costs_a_message_and_not_the_arcade():
    raingym.register("Lost-v0", "no_such_module:GAME")
    with Driver() as driver:
        driver.save.settings.flood_agent_speed = True
        for way in ([], ["Versus"]):
            driver.press(*way, "More games", "Lost-v0")
            assert driver.screen == "Menu"
            assert "no_such_module" in driver.text()


def test_the_space_that_starts_a_users_game_is_not_also_its_button(tmp_path):
    firefly(tmp_path, ("in MOVES.items()]", 'in MOVES.items()] + [rg.Action("swing", button=1)]'))
    with Driver("Firefly-v0") as driver:
        for _ in range(2):
            driver.send(pygame.KEYDOWN, key=pygame.K_SPACE)
            driver.wait()
        assert driver.match.actions == [0, 5]
