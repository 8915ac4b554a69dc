"""`make_mixed` and its Stable-Baselines3 form, against single envs and each id's own batch."""

import copy
import functools
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ClosedEnvironmentError, ResetNeeded

import raingym
from helpers.envs import LONG_STEPS, MODES, assert_same, random_actions

TASKS = {"Flood-v0": 2, "RaindropStory-v0": 1, "Boomshine-v0": 2, "RaindropNight-v0": 1}
SLOT_IDS = [env_id for env_id, count in TASKS.items() for _ in range(count)]
SLOT_TASKS = [0, 0, 1, 2, 2, 3]
VIEWS = [
    {},
    {"obs_type": "tokens", "max_tokens": 6, "frame_stack": 2, "continuous": True},
    {"obs_type": ("segmentation", "vector"), "pixel_size": 16, "max_episode_steps": 9},
]


def singles(**keywords):
    return [functools.partial(gym.make, env_id, shared_spaces=True, **keywords) for env_id in SLOT_IDS]


def actions_for(space, steps):
    actions = random_actions(space, steps, len(SLOT_IDS))
    return np.where(actions % 2, actions % 13, actions) if actions.dtype == int else actions


def assert_same_info(ours, theirs):
    """`SyncVectorEnv` has no `task`, and leaves out a key that no slot has in this step."""
    for key, values in ours.items():
        if key == "final_info":
            assert_same_info(values, theirs[key])
        elif key.lstrip("_") == "task":
            assert np.array_equal(ours["task"], np.where(ours["_score"], SLOT_TASKS, 0))
        elif key in theirs:
            assert_same(values, theirs[key], key)
        else:
            assert not values.any(), key
    assert theirs.keys() <= ours.keys()


@pytest.mark.parametrize("view", VIEWS, ids=["vector", "tokens", "dict"])
@pytest.mark.parametrize("mode", MODES)
def test_it_is_a_sync_vector_env_of_the_single_envs(mode, view):
    ours = raingym.make_mixed(TASKS, autoreset_mode=mode, frameskip=LONG_STEPS, **view)
    theirs = gym.vector.SyncVectorEnv(singles(frameskip=LONG_STEPS, **view), autoreset_mode=mode)
    assert isinstance(ours, gym.vector.VectorEnv)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)

    def both(method, *arguments, **keywords):
        got, wanted = (getattr(envs, method)(*arguments, **copy.deepcopy(keywords)) for envs in (ours, theirs))
        assert_same(got[:-1], wanted[:-1])
        assert_same_info(got[-1], wanted[-1])
        return got

    both("reset", seed=11)
    endings = np.zeros(len(SLOT_IDS), int)
    for actions in actions_for(ours.single_action_space, 75):
        _, _, terminated, truncated, _ = both("step", actions)
        endings += (ended := terminated | truncated)
        if mode == "Disabled" and ended.any():
            both("reset", options={"reset_mask": ended})
    assert endings.all()
    assert_same(ours.action_masks(), np.array(theirs.call("action_masks")))


def test_each_run_of_slots_is_its_own_ids_batch_with_threads_and_reused_arrays():
    keywords = {"obs_type": ("pixels", "entities"), "pixel_size": 16}
    mixed = raingym.make_mixed(TASKS, copy=False, num_threads=2, **keywords)
    own = gym.make_vec("Boomshine-v0", 2, shared_spaces=True, **keywords)
    mixed.reset(seed=5), own.reset(seed=5 + 3)
    for actions in actions_for(mixed.single_action_space, 20):
        seen, rewards, *_ = mixed.step(actions)
        assert_same(({name: part[3:5] for name, part in seen.items()}, rewards[3:5]), own.step(actions[3:5])[:2])
    assert mixed.step(actions)[0]["pixels"] is seen["pixels"]


def test_seeds_and_options_count_over_the_whole_batch():
    envs = raingym.make_mixed(TASKS)
    first = envs.reset()[0]
    assert_same(envs.reset(seed=envs.np_random_seed)[0], first)
    assert_same(envs.reset(seed=[4, 5, 6, 7, 8, 9]), envs.reset(seed=4))
    assert envs.reset(options={"episode_seed": range(6)})[1]["episode_seed"].tolist() == [*range(6)]
    assert envs.reset(options={"reset_mask": np.array(SLOT_TASKS) == 1, "money": 7})[1]["money"][2] == 7


def test_states_and_settings_go_to_the_right_slots():
    envs = raingym.make_mixed(TASKS)
    first, _ = envs.reset(seed=0)
    states = envs.get_state()
    assert [state.id for state in states] == SLOT_IDS
    assert envs.get_state([4, 3]) == envs.get_state([3, 4])[::-1]
    envs.step(np.full(6, 3))
    assert_same(envs.set_state(states[::-1], indices=slice(None, None, -1)), first)
    envs.configure([5, 0, 3], frameskip=[7, 8, 9], seed_range=(0, 1))
    envs.configure(slice(0, 2), puddles=9)
    assert envs.reset()[1]["episode_seed"][[5, 0, 3]].tolist() == [0, 0, 0]
    assert envs.episode_settings([3, 5, 1, 0])["frameskip"].tolist() == [9, 7, 4, 8]
    assert "puddles" not in envs.episode_settings()
    assert [each.get("puddles") for each in envs.get_attr("settings")] == [9, 9, None, None, None, None]
    assert [spec.id for spec in envs.get_attr("spec")] == SLOT_IDS


@pytest.mark.parametrize(
    ("refused", "message"),
    [
        (lambda envs: envs.step([0, 0, 0, 0, 0, 269]), "slot 5"),
        (lambda envs: envs.configure(frameskip=2, puddles=9), "RaindropStory-v0 keyword 'puddles'"),
        (lambda envs: envs.configure(frameskip=[2, 2, 2, 2, 2, 0]), "frameskip"),
        (lambda envs: envs.reset(options={"money": 5}), "Flood-v0: Unknown reset option"),
        (lambda envs: envs.reset(seed=[1, 2, 3, 4, 5, -1]), "seed"),
        (lambda envs: envs.reset(options={"episode_seed": [1, 2, 3, 4, 5, -1]}), "episode_seed"),
        (lambda envs: envs.set_state(envs.get_state(1)), "cannot be used in RaindropStory-v0"),
    ],
)
def test_a_refused_call_changes_no_id(refused, message):
    envs = raingym.make_mixed(TASKS)
    envs.reset(seed=0)
    envs.step(np.zeros(6, int))
    before = envs.get_state(), envs.get_attr("settings")
    with pytest.raises((ValueError, TypeError), match=message):
        refused(envs)
    assert (envs.get_state(), envs.get_attr("settings")) == before


@pytest.mark.parametrize(
    ("tasks", "keywords", "message"),
    [
        (["Flood-v0"], {}, "ids and their numbers of slots"),
        ({}, {}, "from 1 to"),
        ({"Flood-v0": 0}, {}, "slots for Flood-v0"),
        ({"Flod-v0": 1}, {}, "Did you mean 'Flood-v0'"),
        (TASKS, {"shared_spaces": False}, "always have shared_spaces"),
        (TASKS, {"num_envs": 7}, "6 slots in all"),
        ({"Flood-v0": 2**17, "Raindrop-v0": 2**17}, {"obs_type": "pixels"}, "limit is 4 GiB"),
    ],
)
def test_bad_arguments(tasks, keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        raingym.make_mixed(tasks, **keywords)


def test_it_can_be_copied_wrapped_drawn_and_closed():
    envs, actions = raingym.make_mixed(TASKS, copy=False, frame_stack=2, render_mode="rgb_array"), np.full(6, 3)
    with pytest.raises(ResetNeeded):
        envs.step(actions)
    wrapped = gym.wrappers.vector.RecordEpisodeStatistics(envs)
    wrapped.reset(seed=0), wrapped.step(actions)
    copies = copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))
    wanted = envs.step(actions)
    for other in copies:
        assert_same(other.step(actions), wanted)
    night = gym.make("RaindropNight-v0", render_mode="rgb_array").unwrapped
    night.reset(), night.set_state(envs.get_state(5))
    assert_same(envs.render()[5], night.render())
    envs.close()
    with pytest.raises(ClosedEnvironmentError):
        envs.step(actions)


@pytest.mark.needs("train")
@pytest.mark.parametrize("view", VIEWS, ids=["vector", "tokens", "dict"])
def test_the_sb3_form_is_a_dummy_vec_env_of_the_single_envs(view):
    from stable_baselines3.common.vec_env import DummyVecEnv

    ours = raingym.make_sb3_env(TASKS, seed=2, frameskip=LONG_STEPS, **view)
    theirs = DummyVecEnv(singles(frameskip=LONG_STEPS, **view))
    theirs.seed(2)

    def plain(observations):
        return dict(observations) if isinstance(observations, dict) else observations

    assert_same(ours.reset(), plain(theirs.reset()))
    for actions in actions_for(ours.action_space, 70):
        (*got, infos), (seen, *wanted, their_infos) = ours.step(actions), theirs.step(actions)
        assert_same(got, [plain(seen), *wanted])
        assert [info.pop("task") for info in infos] == SLOT_TASKS
        for slot in np.flatnonzero(got[2]):
            assert infos[slot].pop("episode")["r"] == infos[slot]["score"]
            assert_same(infos[slot], their_infos[slot])
    assert_same(ours.env_method("action_masks"), theirs.env_method("action_masks"))
