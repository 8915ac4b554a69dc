"""Counters and endings: every id has them, and they travel with the state."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import raingym
from helpers.envs import ROOT
from helpers.staging import DRY, Stage, flood_stage, with_drops
from raingym.evaluation.stages import StageLog
from raingym.games.boomshine.pieces import place_pieces
from raingym.games.flood.state import BOX, GEM, SPONGE, UMBRELLA

LONG = {"frameskip": 60}


def happened(stage):
    return {name: count for name, count in stage.env.events().items() if count}


def ending(stage):
    return stage.env.core.standing(0).ending


def rows(events):
    return [dict(zip(events, counts, strict=True)) for counts in zip(*events.values(), strict=True)]


def test_one_step_counts_every_drop_in_it():
    stage = with_drops(Stage("Raindrop-v0", lives=2, **DRY), (320, 590), (325, 590), (40, 650), (600, 650))
    assert ending(stage) == "cut short"
    stage.play(1)
    assert (happened(stage), ending(stage)) == ({"drops_caught": 2, "drops_missed": 2}, "lost the last life")


def test_each_stunned_frame_is_counted():
    stage = Stage("Raindrop-v0", **DRY | {"lightning_rate": 1, "warning_frames": 4, "stun_frames": 10, "duration": 22})
    stage.play(1, 22)  # stunned on frames 5 to 14, and from 20 on
    assert (happened(stage), ending(stage)) == ({"frames_stunned": 13}, "ran out of time")


def test_purchases_are_counted_and_upgrades_from_a_reset_option_are_not():
    stage = Stage("RaindropStory-v0", options={"money": 100, "in_shop": True, "upgrades": {"life": 2}})
    for action in (3, 3, 4, 5):
        stage.play(action)
    assert happened(stage) == {"size_bought": 2, "thrust_bought": 1, "rod_bought": 1}


def test_a_level_ends_with_each_box_collected_sunk_or_left():
    prizes = [(320, 320, BOX), (322, 320, BOX), (20, 20, BOX), (500, 500, BOX), (560, 500, BOX), (20, 20, GEM)]
    stage = flood_stage(prizes=prizes, env_id="FloodStorm-v0", start_radius=30, level_frames=120)
    stage.play(0, 119)
    assert happened(stage) == {"boxes_collected": 2}
    stage.play(0)
    assert happened(stage) == {"boxes_collected": 2, "boxes_sunk": 1, "boxes_left": 2}


def test_storms_prizes_are_counted_and_plain_flood_has_no_such_events():
    prizes = [(320, 320, sort) for sort in (GEM, SPONGE, UMBRELLA)]
    stage = flood_stage([(340, 320)], prizes, "FloodStorm-v0")
    stage.play(stage.env.action_names.index("right"), 6)
    assert happened(stage) == {
        "gems_collected": 1,
        "sponges_collected": 1,
        "umbrellas_collected": 1,
        "umbrellas_used": 1,
    }
    assert list(Stage("Flood-v0").env.events()) == ["boxes_collected", "boxes_sunk", "boxes_left"]


@pytest.mark.parametrize(("move", "words"), [("right", "ran into a puddle"), ("stay", "overtaken by the water")])
def test_flood_says_who_came_to_whom(move, words):
    stage = flood_stage([(340, 320)], [(500, 500, BOX)], growth=0.25)
    stage.play(stage.env.action_names.index(move), 100)
    assert (happened(stage), ending(stage)) == ({"boxes_left": 1}, words)


def test_boomshine_counts_clicks_gold_mines_and_failed_levels():
    stage = Stage("Boomshine-v0", lives=1, click_time=5, continuous=True)
    place_pieces(stage.game, np.array([[320, 320, 0, 0]] * 4 + [[20, 20, 0, 0]]))
    stage.game.golden, stage.game.mined, stage.game.goal = 1, 2, 4
    stage.play([0, 0, 1])
    stage.play([0, 0, -1], 1000)
    counts = {"clicks_used": 1, "clicks_expired": 1, "bubbles_burst": 2, "gold_burst": 1, "mines_hit": 1}
    assert (happened(stage), ending(stage)) == (counts | {"levels_failed": 1}, "missed the goal")


def test_a_win_with_no_ending_of_its_own_is_called_a_win():
    stage = with_drops(Stage("Raindrop-v0", goal=1, duration=1, **DRY), (320, 590))
    stage.play(1)
    assert ending(stage) == "won"


def test_counts_travel_through_snapshots_copies_and_the_simulator(env_id):
    env, other, sim = gym.make(env_id, **LONG).unwrapped, gym.make(env_id).unwrapped, raingym.Simulator(env_id, **LONG)
    with pytest.raises(ResetNeeded, match="events"):
        env.events()
    other.reset()
    info, states = env.reset(options={"episode_seed": 3})[1], sim.reset([3])[0]
    while not any(env.events().values()):
        info, states = env.step(1)[4], sim.step(states, [1])[0]
    other.set_state(raingym.State.from_bytes(env.get_state().to_bytes()))
    copies = [each.events() for each in (other, copy.deepcopy(env), pickle.loads(pickle.dumps(env)))]
    assert [*copies, *rows(sim.events(states))] == [env.events()] * 4
    assert not info.keys() & env.events().keys()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_a_batch_counts_as_single_envs_do(mode):
    keywords = {"max_episode_steps": 7, **LONG}
    ours = gym.make_vec("Raindrop-v0", 3, autoreset_mode=mode, **keywords)
    theirs = gym.vector.SyncVectorEnv([lambda: gym.make("Raindrop-v0", **keywords)] * 3, autoreset_mode=mode)
    missed = []
    for envs in (ours, theirs):
        envs.reset(seed=0)
    for _ in range(10):
        for envs in (ours, theirs):
            truncated = envs.step(np.arange(3))[3]
            if mode == "Disabled" and truncated.any():
                envs.reset(options={"reset_mask": truncated})
        assert rows(ours.events()) == list(ours.call("events")) == list(theirs.call("events"))
        missed.append(ours.events(1)["drops_missed"].item())
    assert missed[5] > missed[7] == 0


def test_a_mixed_batch_gives_0_for_an_event_that_a_slots_id_lacks():
    envs = raingym.make_mixed({"Raindrop-v0": 1, "Flood-v0": 2}, **LONG)
    envs.reset(seed=0)
    for _ in range(5):
        envs.step(np.zeros(3, int))
    rain, _, flood = envs.call("events")
    assert rain["drops_missed"] > 0 < flood["boxes_left"]
    assert rows(envs.events([2, 0])) == [dict.fromkeys(rain, 0) | flood, rain | dict.fromkeys(flood, 0)]


def test_a_stage_log_has_the_points_and_counts_of_each_stage():
    stage = flood_stage(prizes=[(320, 320, BOX), (500, 500, BOX), (540, 500, BOX)], level_frames=120)
    log = StageLog(stage.env.core)
    stage.play(0, 120)
    log.note_step()
    assert {level: totals.tolist() for level, totals in log.finish(0).items()} == {0: [1, 1, 0, 2], 1: [0, 0, 0, 0]}


def test_a_snapshot_from_before_counters_counts_from_0():
    state = raingym.State.load(ROOT / "tests" / "samples" / "two-games-v1.snapshot")
    sim = raingym.Simulator(state.id)
    assert {count for counts in sim.events(sim.pack(state)).values() for count in counts} == {0}
