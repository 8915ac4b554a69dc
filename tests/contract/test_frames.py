"""`frame_stack`, `channels_first` and `copy=False` change how observations are handed over, and nothing else."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers.envs import MODES, OBS_TYPES, assert_same, play, random_actions

VIEWS = [
    *({"obs_type": obs_type, "pixel_size": 20} for obs_type in OBS_TYPES),
    *({"obs_type": "pixels", "pixel_size": 20, "channels_first": True, "grayscale": gray} for gray in (False, True)),
    {"obs_type": "pixels", "pixel_size": 20, "grayscale": True},
]
each_view = pytest.mark.parametrize("view", VIEWS, ids=lambda view: " ".join(map(str, view.values())))


@pytest.mark.needs("train")
@each_view
def test_a_stack_is_what_vec_frame_stack_gives(env_id, view):
    from stable_baselines3.common.vec_env import VecFrameStack

    keywords = {"seed": 1, "max_episode_steps": 4, "frameskip": 30, **view}
    native = raingym.make_sb3_env(env_id, 3, frame_stack=3, **keywords)
    reference = VecFrameStack(raingym.make_sb3_env(env_id, 3, **keywords), 3)
    assert_same(native.reset(), reference.reset())
    for actions in random_actions(native.action_space, 9, 3):
        (got, *_, infos), (wanted, *_, wanted_infos) = native.step(actions), reference.step(actions)
        assert_same(got, wanted)
        assert_same(*([info.get("terminal_observation") for info in each] for each in (infos, wanted_infos)))
        assert all(each in native.observation_space for each in got)
    assert len(set(native.observation_names)) == got.shape[1 if view.get("channels_first") else -1]


@each_view
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("keywords", [{"frame_stack": 2}, {"copy": False}, {"frame_stack": 2, "copy": False}], ids=str)
def test_the_batch_equals_single_envs_even_if_its_results_are_written_on(view, mode, keywords):
    shared = {"max_episode_steps": 3, "frameskip": 60, "frame_stack": keywords.get("frame_stack", 1), **view}
    native = gym.make_vec("Flood-v0", 3, autoreset_mode=mode, **shared | keywords)
    makers = [lambda: gym.make("Flood-v0", disable_env_checker=True, **shared)] * 3
    reference = gym.vector.SyncVectorEnv(makers, autoreset_mode=gym.vector.AutoresetMode(mode))
    assert_same(native.reset(seed=2), reference.reset(seed=2))
    for actions in random_actions(native.single_action_space, 9, 3):
        results = native.step(actions)
        assert_same(results, reference.step(actions))
        ended = results[2] | results[3]
        for array in (*results[:4], results[4]["score"], results[4]["level"], results[4]["_score"]):
            array[...] = np.logical_not(array)
        if mode == "Disabled" and ended.any():
            assert_same(*(envs.reset(options={"reset_mask": ended}) for envs in (native, reference)))


@pytest.mark.parametrize("obs_type", OBS_TYPES)
@pytest.mark.parametrize("frame_stack", [1, 2])
@pytest.mark.parametrize("copies", [True, False])
def test_only_copy_false_reuses_arrays(obs_type, frame_stack, copies):
    envs = gym.make_vec("Raindrop-v0", 2, obs_type=obs_type, frame_stack=frame_stack, copy=copies)
    first, second = play(envs, 2)[1:]
    assert [np.shares_memory(first[n], second[n]) for n in range(3)] == [not copies] * 3
    with pytest.raises(ValueError, match="action for slot 1"):
        envs.step(np.array([0, 3]))
    for twin in (copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))):
        assert not np.shares_memory(twin.step([0, 1])[0], second[0])
    assert_same(twin.step([2, 2]), (envs.step([0, 1]), envs.step([2, 2]))[1])


@pytest.mark.parametrize("grayscale", [False, True])
def test_channels_first_moves_the_channels(env_id, grayscale):
    first, last = (
        play(gym.make_vec(env_id, 2, obs_type="pixels", grayscale=grayscale, channels_first=flag), 2)[-1][0]
        for flag in (True, False)
    )
    assert_same(first, last.transpose(0, 3, 1, 2))
    assert first.flags.c_contiguous


def test_a_restored_state_starts_its_stack_afresh():
    envs = gym.make_vec("Raindrop-v0", 2, frame_stack=2)
    before = play(envs, 3)[-1][0]
    after, width = envs.set_state(envs.get_state(0), indices=1), before.shape[1] // 2
    assert_same(after[0], before[0])
    assert_same(after[1], np.concatenate([np.zeros(width, np.float32), before[0, width:]]))


def test_a_large_batch_pickles_at_about_the_size_of_its_games():
    envs = gym.make_vec("Raindrop-v0", 512, obs_type="pixels", copy=False)
    play(envs, 1)
    data = pickle.dumps(envs)
    assert len(data) < 2**20
    assert pickle.loads(data).observation_space.shape == (512, 84, 84, 3)
