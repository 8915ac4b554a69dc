"""Gymnasium's own vector envs and wrappers, over ours."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.wrappers import vector

from helpers.envs import assert_same, play, random_actions
from helpers.states import future, under_way

SHORT = {"duration": 200, "min_gap": 15, "max_gap": 15, "gravity": 0.5, "catcher_radius": 100}  # 50 steps, with catches
PIXELS = {"obs_type": "pixels", "pixel_size": 32}
CONTINUOUS = {"continuous": True}
ZERO, ONE = np.float32(0), np.float32(1)

# The name of a wrapper, its arguments, and the env's keywords.
BOTH_KINDS = [
    ("NormalizeObservation", (), {}),
    ("NormalizeReward", (), {}),
    ("ClipReward", (0, 0.5), {}),
    ("TransformReward", (np.negative,), {}),
    ("RescaleObservation", (ZERO, ONE), {}),
    ("DtypeObservation", (np.float64,), {}),
    ("FlattenObservation", (), {"obs_type": "entities"}),
    ("GrayscaleObservation", (), PIXELS),
    ("ReshapeObservation", ((3, 32, 32),), PIXELS),
    ("ClipAction", (), CONTINUOUS),
    ("RescaleAction", (ZERO, ONE), CONTINUOUS),
]
SINGLE_ONLY = [
    ("FrameStackObservation", (4,), PIXELS),
    ("TimeAwareObservation", (), {"max_episode_steps": 100}),
    ("MaxAndSkipObservation", (2,), PIXELS),
    ("DelayObservation", (2,), {}),
    ("StickyAction", (0.25,), {}),
    ("AddRenderObservation", (), {"render_mode": "rgb_array", "frameskip": 50}),
]


def each(cases):
    return pytest.mark.parametrize(("name", "arguments", "keywords"), cases, ids=[case[0] for case in cases])


@pytest.mark.filterwarnings("ignore:.*use of fork")
@pytest.mark.parametrize("context", [pytest.param("fork", marks=pytest.mark.needs("fork")), "spawn"])
def test_async_vector_env_plays_as_the_native_batch_and_passes_states_and_settings(context):
    native = gym.make_vec("Raindrop-v0", 2, **SHORT)
    wanted = play(native, 60)  # first, so that the children are forked from a process that has run compiled code
    envs = gym.make_vec("Raindrop-v0", 2, vectorization_mode="async", vector_kwargs={"context": context}, **SHORT)
    try:
        assert_same(play(envs, 60), wanted)
        assert list(envs.call("get_state")) == list(native.get_state())
        state = under_way("Raindrop-v0").unwrapped.get_state()
        assert_same(np.array(envs.call("set_state", state)), native.set_state(state))
        envs.call("configure", goal=7)
        assert [settings["goal"] for settings in envs.get_attr("settings")] == [7, 7]
    finally:
        envs.close()


@each(BOTH_KINDS + SINGLE_ONLY)
def test_a_single_wrapper_plays_a_whole_episode_within_its_spaces(name, arguments, keywords):
    env = getattr(wrappers, name)(gym.make("Raindrop-v0", **SHORT, **keywords), *arguments)
    observations, terminated = [env.reset(seed=0)[0]], False
    env.action_space.seed(0)
    while not terminated:
        observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        assert np.isfinite(reward)
        assert not truncated
        observations.append(observation)
    assert all(observation in env.observation_space for observation in observations)
    assert not np.array_equal(observations[0], observations[-1])
    assert info["score"] > 0


@each(BOTH_KINDS)
def test_a_vector_wrapper_gives_the_same_over_the_native_batch_as_over_sync_vector_env(name, arguments, keywords):
    native, reference = (
        getattr(vector, name)(gym.make_vec("Raindrop-v0", 3, mode, **SHORT, **keywords), *arguments)
        for mode in ("vector_entry_point", "sync")
    )
    assert native.observation_space == reference.observation_space
    assert_same(play(native, 60), play(reference, 60))


def test_episode_statistics_of_a_single_env_are_its_score(env_id):
    env = wrappers.RecordEpisodeStatistics(gym.make(env_id, frameskip=120))
    env.reset(seed=0)
    results = future(env, 1000)
    info = results[-1][4]
    assert (info["episode"]["r"], info["episode"]["l"]) == (info["score"], len(results))


def test_episode_statistics_of_a_batch_are_its_scores_and_infos_become_a_list(env_id):
    envs = vector.DictInfoToList(vector.RecordEpisodeStatistics(gym.make_vec(env_id, 4, frameskip=120)))
    finals = [info for result in play(envs, 70)[1:] for info in result[-1] if "episode" in info]
    assert len(finals) >= 4
    assert [info["episode"]["r"] for info in finals] == [info["score"] for info in finals]


@pytest.mark.needs("data", "moviepy")
@pytest.mark.parametrize("slots", [None, 2], ids=["single", "batch"])
def test_record_video_writes_the_episode(slots, tmp_path):
    import imageio_ffmpeg

    keywords = {"render_mode": "rgb_array", "duration": 24}
    if slots:
        env = vector.RecordVideo(gym.make_vec("Raindrop-v0", slots, **keywords), str(tmp_path / "videos"))
    else:
        env = wrappers.RecordVideo(gym.make("Raindrop-v0", **keywords), str(tmp_path / "videos"))
    env.reset(seed=0)
    for actions in random_actions(gym.spaces.Discrete(3), 6, slots or 1):
        env.step(actions if slots else actions[0])
    env.close()
    (path,) = (tmp_path / "videos").iterdir()
    facts, *frames = imageio_ffmpeg.read_frames(str(path))
    assert (facts["fps"], facts["size"][0] * facts["size"][1]) == (15, 640 * 640 * (slots or 1))
    assert len(frames) >= 6
    assert frames[0] != frames[-1]
