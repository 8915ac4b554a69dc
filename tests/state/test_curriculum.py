"""Changing settings while an env runs, and keeping training and test episodes apart."""

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers.envs import LONG_STEPS, MODES, assert_same
from helpers.states import future, under_way
from helpers.trajectories import extreme_settings
from raingym.engine.jit import build

STEP = np.ones(4, int)


def test_configure_waits_for_the_next_episode_and_then_equals_an_env_made_so(env_id):
    env, unchanged, made_so = under_way(env_id), under_way(env_id), gym.make(env_id, frameskip=9)
    env.unwrapped.configure(frameskip=9)
    assert_same(future(env), future(unchanged))
    assert_same([env.reset(seed=1), future(env)], [made_so.reset(seed=1), future(made_so)])


def test_every_setting_can_be_configured_with_no_new_compilation(env_id):
    env = under_way(env_id).unwrapped
    defaults, extremes, kernels = env.settings, extreme_settings(env_id), len(build._kernels)
    assert {name for values in extremes for name in values} == defaults.keys() - {"seed_range"}
    for values in extremes:
        env.configure(**defaults | values)
        made_so = gym.make(env_id, **values).unwrapped
        assert_same([env.reset(seed=1), env.step(0)], [made_so.reset(seed=1), made_so.step(0)])
        assert env.get_state() == made_so.get_state()
    assert len(build._kernels) == kernels


@pytest.mark.parametrize("mode", MODES[:2])
def test_configure_reaches_only_its_slots_at_their_autoreset(mode):
    envs = gym.make_vec("Raindrop-v0", 4, duration=8, autoreset_mode=mode)
    envs.reset(seed=0)
    envs.configure([1, 2], duration=20)
    ends = np.array([envs.step(STEP)[2] for _ in range(12)])
    first_two = [np.flatnonzero(slot)[:2].tolist() for slot in ends.T]
    pause = mode == "NextStep"
    assert first_two == [[1, 3 + pause], [1, 6 + pause], [1, 6 + pause], [1, 3 + pause]]


@pytest.mark.needs("train")
@pytest.mark.parametrize("native", [True, False], ids=["native", "DummyVecEnv"])
def test_configure_through_stable_baselines(env_id, native):
    from stable_baselines3.common.env_util import make_vec_env

    venv = (raingym.make_sb3_env if native else make_vec_env)(env_id, 3, seed=0)
    venv.env_method("configure", frameskip=LONG_STEPS, indices=[1])
    assert [settings["frameskip"] for settings in venv.get_attr("settings")] == [4, LONG_STEPS, 4]
    venv.reset()
    made_so = gym.make(env_id, frameskip=LONG_STEPS).unwrapped
    made_so.reset(seed=1)
    assert venv.env_method("get_state")[1] == made_so.get_state()


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"obs_type": "pixels"}, "fixed"),
        ({"goal": 3, "gravty": 0.1}, "gravity"),
        ({"goal": 3, "gravity": 9}, "gravity"),
        ({"min_gap": 100}, "max_gap"),
        ({"goal": 3, "seed_range": (5, 5)}, "seed_range"),
    ],
)
def test_a_bad_configure_is_named_and_changes_nothing(values, words):
    env = gym.make("Raindrop-v0").unwrapped
    before = env.settings
    with pytest.raises((ValueError, TypeError), match=words):
        env.configure(**values)
    assert env.settings == before


def test_seed_ranges_split_the_episodes_and_can_be_configured(env_id):
    envs = gym.make_vec(env_id, 400, seed_range=(0, 10))
    envs.configure(slice(200, None), seed_range=(10, 15))
    drawn = envs.reset(seed=0)[1]["episode_seed"]
    assert (set(drawn[:200]), set(drawn[200:])) == (set(range(10)), set(range(10, 15)))
    assert len(set(envs.get_state())) == 15


def test_each_slot_draws_from_its_latest_ranges_and_the_table_of_draws_stays_small():
    envs, rng, wanted = gym.make_vec("Raindrop-v0", 6), np.random.default_rng(0), {}
    plain = envs.get_attr("settings")[0]
    for _ in range(200):
        slots = rng.integers(6, size=2).tolist()  # perhaps the same slot twice
        values = {"frameskip": int(rng.integers(1, 100)), "thrust": rng.integers(1, 8) / 8}
        values = {name: value for name, value in values.items() if rng.integers(3)}
        envs.configure(indices=slots, randomize={name: (value, value) for name, value in values.items()})
        wanted |= dict.fromkeys(slots, values)
        envs.reset()
        for name in ("frameskip", "thrust"):
            expected = [wanted.get(slot, {}).get(name, plain[name]) for slot in range(6)]
            assert envs.episode_settings()[name] == pytest.approx(expected)
    assert len(envs.core.batch.setup.draws) <= 6 * (1 + 2)
