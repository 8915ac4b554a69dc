"""Each id is a well-behaved Gymnasium env."""

import copy
import json
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from helpers.envs import LONG_STEPS, MODES, OBS_TYPES, assert_same, random_actions, variants
from raingym import games


@pytest.fixture
def no_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield


def test_gymnasiums_checker_has_no_warning_at_the_defaults(env_id, no_warnings, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # the checker opens a window, which keeps real time
    check_env(gym.make(env_id).unwrapped)


def test_the_registration_is_plain_data_with_no_step_cap(env_id):
    spec = gym.spec(env_id)
    assert spec.max_episode_steps is None
    assert json.loads(spec.to_json())["id"] == env_id
    assert gym.make(f"raingym:{env_id}").spec.id == env_id


def test_make_and_make_vec_have_the_same_defaults(env_id):
    env, envs = gym.make(env_id).unwrapped, gym.make_vec(env_id, 2)
    assert type(envs).__module__.startswith("raingym")
    assert envs.observation_space == gym.vector.utils.batch_space(env.observation_space, 2)
    assert envs.action_space == gym.vector.utils.batch_space(env.action_space, 2)
    assert envs.metadata["autoreset_mode"] is gym.vector.AutoresetMode.NEXT_STEP
    env.reset(seed=3)
    envs.reset(seed=3)
    assert envs.get_state(0) == env.get_state()


@variants()
@pytest.mark.parametrize("obs_type", OBS_TYPES)
def test_names_fit_the_spaces(env_id, continuous, obs_type):
    env = gym.make(env_id, obs_type=obs_type, continuous=continuous).unwrapped
    assert len(set(env.observation_names)) == env.observation_space.shape[-1]
    assert len(set(env.action_names)) == (env.action_space.shape[0] if continuous else env.action_space.n)


def test_no_setting_changes_a_space(env_id):
    plain = gym.make_vec(env_id, obs_type="entities")
    highest = {name: each.decode(each.dtype.type(each.high)) for name, each in games.load(env_id).settings.items()}
    changed = gym.make_vec(env_id, obs_type="entities", **highest)
    assert (changed.observation_space, changed.action_space) == (plain.observation_space, plain.action_space)


def test_a_single_env_returns_python_scalars_under_the_same_keys(env_id):
    env = gym.make(env_id, frameskip=LONG_STEPS)
    _, first = env.reset(seed=0)
    total = 0.0
    for action in random_actions(env.action_space, 2000, 1)[:, 0]:
        _, reward, terminated, truncated, info = env.step(action)
        total += reward
        assert (type(reward), type(terminated), truncated) == (float, bool, False)
        assert {key: type(value) for key, value in info.items()} == {key: type(value) for key, value in first.items()}
        assert all(type(value) in (int, bool) for key, value in info.items() if key != "action_mask")
        assert (info["score"], info["episode_seed"]) == (total, first["episode_seed"])
        if terminated:
            break
    assert terminated


@variants()
@pytest.mark.parametrize("obs_type", OBS_TYPES)
def test_observations_stay_in_their_space_final_ones_too(env_id, continuous, obs_type):
    envs = gym.make_vec(
        env_id, 8, obs_type=obs_type, continuous=continuous, frameskip=LONG_STEPS, autoreset_mode="SameStep"
    )
    assert envs.reset(seed=0)[0] in envs.observation_space
    finals = []
    for actions in random_actions(envs.single_action_space, 70, 8):
        observations, *_, info = envs.step(actions)
        assert observations in envs.observation_space
        finals += [final for final in info.get("final_obs", ()) if final is not None]
    assert finals
    assert all(final in envs.single_observation_space for final in finals)


@pytest.mark.parametrize("obs_type", OBS_TYPES)
@pytest.mark.parametrize("mode", [None, *MODES[:2]])
def test_later_calls_never_change_what_a_caller_keeps(env_id, obs_type, mode):
    keywords = {"obs_type": obs_type, "frameskip": 30, "max_episode_steps": 3}
    env = gym.make_vec(env_id, 2, autoreset_mode=mode, **keywords) if mode else gym.make(env_id, **keywords)
    env.action_space.seed(0)
    kept = []

    def keep(result):
        kept.append((result, copy.deepcopy(result)))
        return result

    keep(env.reset(seed=0))
    for _ in range(8):
        _, _, terminated, truncated, _ = keep(env.step(env.action_space.sample()))
        if not mode and (terminated or truncated):
            keep(env.reset())
    for result, as_it_was in kept:
        assert_same(result, as_it_was)


def test_writing_to_results_does_not_change_the_game(env_id):
    envs, untouched = gym.make_vec(env_id, 2), gym.make_vec(env_id, 2)
    results, wanted = envs.reset(seed=0), untouched.reset(seed=0)
    for actions in random_actions(envs.single_action_space, 4, 2):
        assert_same(results, wanted)
        for array in (*results[:-1], *results[-1].values()):
            array[...] = np.logical_not(array)
        results, wanted = envs.step(actions), untouched.step(actions)
