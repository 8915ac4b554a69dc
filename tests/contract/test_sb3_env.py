"""The native Stable-Baselines3 env behaves as DummyVecEnv over Monitor does."""

import copy
import warnings

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.preprocessing import is_image_space_channels_first
from stable_baselines3.common.vec_env import DummyVecEnv

import raingym
from helpers.envs import LONG_STEPS, OBS_TYPES, assert_same, random_actions, variants

pytestmark = pytest.mark.needs("train")

SLOTS = 3


@variants()
@pytest.mark.parametrize("obs_type", ["vector", "pixels"])  # it warns of any 2-D Box, as `entities` is
def test_sb3s_checker_has_no_warning(env_id, continuous, obs_type):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(env_id, obs_type=obs_type, continuous=continuous).unwrapped)


def native_and_reference(env_id, **keywords):
    reference = DummyVecEnv([lambda: Monitor(gym.make(env_id, disable_env_checker=True, **keywords))] * SLOTS)
    reference.seed(5)
    return raingym.make_sb3_env(env_id, SLOTS, seed=5, **keywords), reference


def compare(native, reference, steps):
    """Step both alike, and return the final infos."""
    assert_same(native.reset(), reference.reset())
    finals = []
    for actions in random_actions(native.action_space, steps, SLOTS):
        (*got, infos), (*wanted, wanted_infos) = native.step(actions), reference.step(actions)
        assert_same(got, wanted)
        assert_same(native.reset_infos, reference.reset_infos)
        for slot in np.flatnonzero(got[2]):
            assert min(each[slot]["episode"].pop("t") for each in (infos, wanted_infos)) >= 0
            assert_same(infos[slot], wanted_infos[slot])
            finals.append(infos[slot])
    return finals


@variants()
def test_it_equals_dummy_vec_env_across_episode_ends(env_id, continuous):
    finals = compare(*native_and_reference(env_id, continuous=continuous, frameskip=LONG_STEPS), steps=80)
    assert {info["TimeLimit.truncated"] for info in finals} == {False}


@pytest.mark.parametrize("obs_type", OBS_TYPES)
def test_it_equals_dummy_vec_env_under_a_step_cap(env_id, obs_type):
    finals = compare(*native_and_reference(env_id, obs_type=obs_type, max_episode_steps=2), steps=9)
    assert any(info["TimeLimit.truncated"] for info in finals)


def test_options_apply_to_the_next_reset_only(env_id):
    both = native_and_reference(env_id)
    for venv in both:
        venv.set_options([{"episode_seed": 9}, None, {"episode_seed": 2**52}])
    for _ in range(2):
        assert_same(*(venv.reset() for venv in both))
        assert_same(*(venv.reset_infos for venv in both))


@pytest.mark.parametrize("options", [[{"episode_seed": 1}], [{"episode_seed": 1}, {"episode_seed": -1}]])
def test_bad_options_reset_no_slot(options):
    venv = raingym.make_sb3_env("Raindrop-v0", 2, seed=0)
    venv.reset()
    before = venv.env_method("get_state")
    venv.set_options(options)
    with pytest.raises(ValueError, match=r"options must be|episode_seed must be"):
        venv.reset()
    assert venv.env_method("get_state") == before


@pytest.mark.parametrize("obs_type", OBS_TYPES)
def test_later_calls_never_change_what_a_caller_keeps(env_id, obs_type):
    venv = raingym.make_sb3_env(env_id, 2, seed=0, obs_type=obs_type, frameskip=30, max_episode_steps=3)
    first = venv.reset()
    kept = [(first, first.copy())]
    for actions in random_actions(venv.action_space, 8, 2):
        results = venv.step(actions)
        assert results[3][0] is not results[3][1]
        kept.append((results, copy.deepcopy(results)))
    for results, as_they_were in kept:
        assert_same(results, as_they_were)


def test_it_refuses_a_finished_state():
    env = gym.make("Raindrop-v0", duration=1).unwrapped
    env.reset(seed=0)
    env.step(0)
    venv = raingym.make_sb3_env("Raindrop-v0", 2, seed=0)
    venv.reset()
    before = venv.env_method("get_state")
    with pytest.raises(ValueError, match="episode has ended"):
        venv.env_method("set_state", env.get_state(), indices=0)
    assert venv.env_method("get_state") == before


def test_an_unknown_attribute_is_an_attribute_error():
    venv = raingym.make_sb3_env("Raindrop-v0")
    assert venv.has_attr("action_masks")
    assert not venv.has_attr("score_board")


@variants()
def test_torch_tensors_are_actions(env_id, continuous):
    envs, env = gym.make_vec(env_id, 2, continuous=continuous), gym.make(env_id, continuous=continuous)
    actions = random_actions(env.action_space, 1, 2, seed=3)[0]
    tensor = torch.tensor(actions, requires_grad=continuous)
    for each, plain, given in ((envs, actions, tensor), (env, actions[0], tensor[0])):
        each.reset(seed=0)
        wanted = each.step(plain)
        each.reset(seed=0)
        assert_same(each.step(given), wanted)


def test_torch_tensors_are_lists_of_seeds():
    def started(given):
        sim, envs = raingym.Simulator("Flood-v0"), raingym.make_mixed({"Flood-v0": 2, "Raindrop-v0": 1})
        masked = {"reset_mask": given([True, False, True]), "episode_seed": given([4, 5])}
        resets = [envs.reset(seed=given([7, 8, 9])), envs.reset(options=masked)]
        return [*resets, sim.reseed(sim.reset(given([1, 2]))[0], given([3, 4]))]

    assert_same(started(torch.tensor), started(list))


def test_torchs_thread_count_is_left_alone():
    before = torch.get_num_threads()
    envs = gym.make_vec("Raindrop-v0", 256, obs_type="pixels", num_threads=3)
    envs.reset(seed=0)
    for _ in range(3):
        envs.step(np.zeros(256, int))
    envs.close()
    assert torch.get_num_threads() == before


@pytest.mark.parametrize("channels_first", [False, True])
@pytest.mark.parametrize("frame_stack", [5, 6, 7])
def test_a_stack_is_refused_if_sb3_would_take_another_axis_for_its_channels(frame_stack, channels_first):
    keywords = {"obs_type": "pixels", "pixel_size": 18, "frame_stack": frame_stack, "channels_first": channels_first}
    if frame_stack < 6 + channels_first:
        space = raingym.make_sb3_env("Raindrop-v0", **keywords).observation_space
        assert is_image_space_channels_first(space) == channels_first
        return
    with pytest.raises(ValueError, match="wrong axis"):
        raingym.make_sb3_env("Raindrop-v0", **keywords)
    with pytest.warns(UserWarning, match="wrong axis"):
        gym.make("Raindrop-v0", **keywords)
