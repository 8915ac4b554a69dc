"""Settings that episodes draw from their seeds, and settings for each slot."""

import dataclasses
import pickle

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers.envs import LONG_STEPS, MODES, assert_same, play
from helpers.states import future, under_way
from helpers.trajectories import widest_ranges
from raingym import games
from raingym.authoring import Varied

RANGES = {"thrust": (0.25, 1.0), "stun_frames": (10, 13), "duration": (100, 70_000), "warning_frames": (7, 7)}


def drawn(count=4000, env_id="Raindrop-v0", **keywords):
    envs = gym.make_vec(env_id, count, **keywords)
    envs.reset(options={"episode_seed": range(count)})
    return envs.episode_settings()


def test_draws_are_uniform_and_independent_with_both_ends_included():
    found = drawn(randomize=RANGES)
    assert 0.25 <= found["thrust"].min() < 0.252
    assert 0.998 < found["thrust"].max() <= 1
    assert np.histogram(found["thrust"], 4)[0] == pytest.approx([1000] * 4, rel=0.1)
    assert np.bincount(found["stun_frames"] - 10) == pytest.approx([1000] * 4, rel=0.1)
    assert found["duration"].max() > 2**16
    assert abs(np.corrcoef(found["thrust"], found["duration"])[0, 1]) < 0.05
    assert (set(found["warning_frames"]), set(found["goal"])) == ({7}, {100})


def test_a_settings_draw_does_not_depend_on_what_else_is_drawn():
    assert_same(drawn(9, randomize={"thrust": RANGES["thrust"]})["thrust"], drawn(9, randomize=RANGES)["thrust"])


def test_an_episode_is_that_of_a_plain_env_with_the_drawn_settings(env_id):
    env = gym.make(env_id, randomize=widest_ranges(env_id))
    first = env.reset(seed=3)
    plain = gym.make(env_id, **env.unwrapped.episode_settings())
    assert_same(plain.reset(seed=3), first)
    assert plain.unwrapped.get_state() == raingym.State.from_bytes(env.unwrapped.get_state().to_bytes())
    assert env.unwrapped.episode_settings() != under_way(env_id).unwrapped.episode_settings()
    assert_same(future(env), future(plain))


@pytest.mark.parametrize("mode", MODES[:2])
def test_every_autoreset_draws_as_a_single_env_does(env_id, mode):
    keywords = {"randomize": widest_ranges(env_id), "max_episode_steps": 2}
    makers = [lambda: gym.make(env_id, disable_env_checker=True, **keywords)] * 3
    native = gym.make_vec(env_id, 3, autoreset_mode=mode, **keywords)
    reference = gym.vector.SyncVectorEnv(makers, autoreset_mode=gym.vector.AutoresetMode(mode))
    assert_same(play(native, 8), play(reference, 8))
    assert native.call("episode_settings") == reference.call("episode_settings")


def test_a_replay_reproduces_a_drawn_episode(tmp_path):
    with raingym.RecordReplay(gym.make("Raindrop-v0", frameskip=LONG_STEPS, randomize=RANGES), tmp_path) as env:
        env.reset(seed=0)
        last = future(env)[-1][-1]
    replay = raingym.Replay.load(env.paths[0])
    assert (replay.score, replay.settings) == (last["score"], env.unwrapped.episode_settings())


def test_configure_changes_the_ranges_of_some_slots_from_their_next_episode():
    envs = gym.make_vec("Raindrop-v0", 4, randomize={"thrust": (1, 2)})
    envs.reset(seed=0)
    before = envs.episode_settings()
    envs.configure([1, 2], randomize=[{"thrust": (3, 4)}, {"goal": (5, 5)}])
    envs.configure(3, randomize=None, thrust=0.25)
    assert_same(envs.episode_settings(), before)
    envs = pickle.loads(pickle.dumps(envs))
    envs.reset()
    now = envs.episode_settings()
    assert (np.floor(now["thrust"] * [1, 1, 4, 4]).tolist(), now["goal"].tolist()) == ([1, 3, 2, 1], [100, 100, 5, 100])
    assert envs.episode_settings([3])["thrust"].tolist() == [0.25]
    next_one = envs.get_attr("settings")[1]
    assert next_one["randomize"] == {"thrust": (3, 4)}
    assert gym.make("Raindrop-v0", **next_one).unwrapped.settings == next_one


def test_configure_takes_a_value_for_each_slot():
    envs = gym.make_vec("Raindrop-v0", 4)
    envs.configure(
        thrust=np.float32([1, 2, 3, 4]), lives=[None, 1, 2, 3], goal=7, seed_range=[(0, 1), (1, 2), None, None]
    )
    envs.configure([3, 2], seed_range=(5, 6), duration=(30, 20))
    assert envs.reset()[1]["episode_seed"].tolist() == [0, 1, 5, 5]
    found = {name: envs.episode_settings()[name].tolist() for name in ("thrust", "lives", "goal", "duration")}
    assert found == {"thrust": [1, 2, 3, 4], "lives": [0, 1, 2, 3], "goal": [7] * 4, "duration": [7200, 7200, 20, 30]}


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"randomize": {"thrust": (1, 0.5)}}, "range of thrust is reversed"),
        ({"randomize": {"thrust": (0, 1)}}, "thrust must be a number from 0.05 to 4, not 0"),
        ({"randomize": {"thrust": (0.5, float("nan"))}}, "thrust must be a number"),
        ({"randomize": {"goal": (1.5, 3)}}, "goal must be a whole number"),
        ({"randomize": {"thrust": 1}}, "thrust must be two numbers"),
        ({"randomize": {"lives": (None, 3)}}, "lives must be two numbers"),
        ({"randomize": {"min_gap": (20, 60)}}, r"min_gap \(drawn up to 60\) must not exceed max_gap \(55\)"),
        ({"randomize": {"max_gap": (20, 60)}}, r"min_gap \(25\) must not exceed max_gap \(drawn down to 20\)"),
        ({"randomize": {"min_gap": (20, 40), "max_gap": (39, 60)}}, "min_gap .* must not exceed max_gap"),
        ({"randomize": {"pixel_size": (20, 40)}}, "cannot vary pixel_size"),
        ({"randomize": {"thrst": (1, 2)}}, "Did you mean 'thrust'"),
        ({"randomize": "thrust"}, "must be a dict of ranges"),
        ({"randomize": {"thrust": (1, 2)}, "thrust": 3}, "thrust is drawn by randomize"),
        ({"split": "test"}, "Unknown split 'test'"),
        ({"thrust": [1, 2, 3]}, "thrust must be"),
        ({"goal": 5, "thrust": [1, 99]}, "thrust must be"),
    ],
)
def test_a_bad_range_is_refused_by_name_and_changes_nothing(values, words):
    with pytest.raises(ValueError, match=words):
        gym.make("Raindrop-v0", **values)
    envs = gym.make_vec("Raindrop-v0", 2, randomize={"gravity": (0.1, 0.2)})
    before = envs.get_attr("settings")
    with pytest.raises(ValueError, match=words):
        envs.configure(**values)
    assert envs.get_attr("settings") == before


def test_a_later_value_cannot_break_a_pair_with_a_range():
    env = gym.make("Raindrop-v0", randomize={"min_gap": (15, 20)}, max_gap=20).unwrapped
    with pytest.raises(ValueError, match=r"min_gap \(drawn up to 20\) must not exceed max_gap \(19\)"):
        env.configure(max_gap=19)
    with pytest.raises(ValueError, match=r"min_gap \(25\) must not exceed max_gap \(20\)"):
        env.configure(randomize=None)


def test_a_held_out_episode_moves_exactly_one_setting_out_of_its_training_range():
    splits = {"thrust": Varied((1, 2), below=(0.1, 0.5), above=(3, 4)), "goal": Varied((10, 20), above=(30, 40))}
    raingym.register("Mine-v0", dataclasses.replace(games.load("Raindrop-v0"), splits=splits))
    train, held_out = (drawn(3000, "Mine-v0", split=split) for split in ("train", "held_out"))
    assert (train["thrust"].min() >= 1, train["thrust"].max() <= 2, set(train["goal"])) == (1, 1, set(range(10, 21)))
    parts = np.array([held_out["thrust"] <= 0.5, held_out["thrust"] >= 3, held_out["goal"] >= 30])
    assert (parts.sum(axis=0) == 1).all()
    assert parts.sum(axis=1) == pytest.approx([1000] * 3, rel=0.1)
    with pytest.raises(ValueError, match="thrust is drawn by split='train'"):
        gym.make("Mine-v0", split="train", randomize={"thrust": (1, 2)})
    with pytest.raises(ValueError, match="Boomshine-v0 has no split"):
        gym.make("Boomshine-v0", split="train")
