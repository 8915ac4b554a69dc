"""The native batch behaves as Gymnasium's SyncVectorEnv does."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

import raingym
from helpers.envs import LONG_STEPS, MODES, OBS_TYPES, assert_same, random_actions, variants

SLOTS = 3


def native_and_reference(env_id, mode, **keywords):
    native = gym.make_vec(env_id, SLOTS, autoreset_mode=mode, **keywords)
    makers = [lambda: gym.make(env_id, disable_env_checker=True, **keywords)] * SLOTS
    return native, gym.vector.SyncVectorEnv(makers, autoreset_mode=AutoresetMode(mode))


def compare(native, reference, steps):
    """Step both alike. Return how many episodes terminated, and how many were truncated."""
    assert_same(native.reset(seed=5), reference.reset(seed=5))
    ends = np.zeros(2, int)
    for step, actions in enumerate(random_actions(native.single_action_space, steps, SLOTS)):
        results = native.step(actions)
        assert_same(results, reference.step(actions), f"step {step}")
        ends += results[2].sum(), results[3].sum()
        ended = results[2] | results[3]
        if native.autoreset_mode is AutoresetMode.DISABLED and ended.any():
            assert_same(*(envs.reset(options={"reset_mask": ended}) for envs in (native, reference)))
    return ends


@variants()
@pytest.mark.parametrize("mode", MODES)
def test_it_equals_sync_vector_env_across_episode_ends(env_id, continuous, mode):
    keywords = {"continuous": continuous, "frameskip": LONG_STEPS, "repeat_action_probability": 0.25}
    terminated, truncated = compare(*native_and_reference(env_id, mode, **keywords), steps=80)
    assert terminated > 0
    assert truncated == 0


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("obs_type", OBS_TYPES)
def test_it_equals_sync_vector_env_under_a_step_cap(env_id, mode, obs_type):
    _, truncated = compare(*native_and_reference(env_id, mode, obs_type=obs_type, max_episode_steps=2), steps=9)
    assert truncated > 0


@pytest.mark.parametrize("mode", MODES)
def test_seed_lists_and_reset_masks_act_as_in_sync_vector_env(env_id, mode):
    both = native_and_reference(env_id, mode)
    mask = np.array([True, False, True])
    for seed, options in (([7, 2**70, 0], {}), ([None, 4, None], {}), (11, {"reset_mask": mask})):
        assert_same(*(envs.reset(seed=seed, options=dict(options)) for envs in both))
        assert_same(*(envs.step(np.zeros(SLOTS, int)) for envs in both))


@pytest.mark.parametrize("kind", [list, np.array])
@pytest.mark.parametrize("ids", [{"Flood-v0": 4}, {"Flood-v0": 2, "Raindrop-v0": 2}], ids=["one id", "two ids"])
def test_a_masked_reset_takes_seeds_for_only_its_slots(ids, kind):
    mask, results = np.array([False, True, True, False]), []
    for seeds in ([5, 6], [0, 5, 6, 0]):
        envs = raingym.make_mixed(ids) if len(ids) > 1 else gym.make_vec("Flood-v0", 4)
        envs.reset(seed=0)
        by_episode = envs.reset(options={"reset_mask": mask, "episode_seed": kind(seeds)})
        results.append([by_episode, envs.reset(seed=kind(seeds), options={"reset_mask": mask})])
    assert_same(*results)
    assert by_episode[1]["episode_seed"].tolist() == [0, 5, 6, 0]
    with pytest.raises(ValueError, match="of the 4 slots or of the 2 that are reset, not a list of 3"):
        envs.reset(options={"reset_mask": mask, "episode_seed": kind([1, 2, 3])})


@pytest.mark.parametrize("copy", [True, False])
@pytest.mark.parametrize("restore", [None, "set_state", "call"])
def test_a_masked_reset_shows_the_other_slots_as_they_stand(copy, restore):
    envs = gym.make_vec("Raindrop-v0", 2, autoreset_mode="Disabled", max_episode_steps=3, copy=copy)
    envs.reset(seed=0)
    start, mask = envs.get_state(1), np.array([True, False])
    for _ in range(3):
        last = envs.step([0, 0])[0]
    last[:] = 7  # the caller's to change
    if restore:
        envs.set_state(start) if restore == "set_state" else envs.call("set_state", start)
    observations, _ = envs.reset(options={"reset_mask": mask})
    sim = raingym.Simulator("Raindrop-v0")
    assert_same(observations, sim.observe(sim.pack(envs.get_state())))
    assert (last == 7).all()


def test_a_reset_mask_is_left_in_the_options_for_wrappers_to_read():
    envs, options = gym.make_vec("Raindrop-v0", 2), {"reset_mask": np.array([True, False])}
    envs.reset(seed=0)
    envs.reset(options=options)
    assert "reset_mask" in options


def test_with_autoreset_disabled_an_ended_slot_must_be_reset(env_id):
    envs = gym.make_vec(env_id, 2, autoreset_mode=AutoresetMode.DISABLED, max_episode_steps=1)
    envs.reset(seed=0)
    envs.step([0, 0])
    envs.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(ResetNeeded, match="Slot 1 has ended"):
        envs.step([0, 0])


@pytest.mark.parametrize("cap", [None, -1])
def test_none_and_minus_one_mean_no_step_cap(cap):
    envs = gym.make_vec("Raindrop-v0", 1, max_episode_steps=cap)
    envs.reset(seed=0)
    assert not envs.step([0])[3].any()


def finished_state(env_id):
    env = gym.make(env_id, frameskip=LONG_STEPS).unwrapped
    env.reset(seed=0)
    while not env.step(0)[2]:
        pass
    return env.get_state()


def test_a_finished_state_is_reset_on_the_next_step(env_id):
    envs = gym.make_vec(env_id, 2)
    envs.reset(seed=0)
    envs.set_state(finished_state(env_id), indices=1)
    _, rewards, terminated, _, info = envs.step([0, 0])
    assert (rewards[1], terminated[1], info["score"][1]) == (0, False, 0)


def test_a_same_step_batch_refuses_a_finished_state(env_id):
    envs = gym.make_vec(env_id, 2, autoreset_mode="SameStep")
    envs.reset(seed=0)
    before = envs.get_state()
    with pytest.raises(ValueError, match="episode has ended"):
        envs.set_state([before[1], finished_state(env_id)])
    assert envs.get_state() == before


def test_call_and_get_attr_act_as_in_sync_vector_env(env_id):
    both = native_and_reference(env_id, "NextStep")
    for envs in both:
        envs.call("configure", frameskip=7)
        envs.reset(seed=0)
    for name in ("settings", "episode_settings", "get_state", "action_masks", "action_names", "entity_kinds"):
        assert_same(*(envs.get_attr(name) for envs in both))
    assert_same(*(envs.call("set_state", both[0].get_state(1)) for envs in both))
    for name in ("action_space", "np_random_seed"):
        assert both[0].get_attr(name) == both[1].get_attr(name)
    with pytest.raises(AttributeError, match="no attribute 'gravty'"):
        both[0].get_attr("gravty")


def test_a_slots_spec_makes_its_single_env_and_set_attr_points_to_configure():
    native, reference = (gym.make_vec("Flood-v0", 2, mode, puddles=3, max_episode_steps=5) for mode in (None, "sync"))
    assert native.get_attr("spec") == reference.get_attr("spec")
    assert gym.make(native.get_attr("spec")[0]).unwrapped.settings["puddles"] == 3
    with pytest.raises(AttributeError, match=r"configure\(puddles=value\)"):
        native.set_attr("puddles", 5)


@pytest.mark.parametrize("mode", MODES)
def test_it_collects_pictures_as_sync_vector_env_does(mode, monkeypatch):
    both = native_and_reference("Raindrop-v0", mode, render_mode="rgb_array_list", max_episode_steps=2)
    for steps in (1, 2, 4):
        compare(*both, steps)
        assert_same(*(envs.render() for envs in both))
    assert both[0].call("render") == both[1].call("render") == ([],) * SLOTS
    assert both[0].get_attr("render_mode") == both[1].get_attr("render_mode")
    compare(*both, 1)
    monkeypatch.setattr("raingym.envs.rendering.render_collection.MAX_PICTURES", 5)
    with pytest.raises(ValueError, match="at most 5 pictures, and 6 are waiting"):
        both[0].render()
