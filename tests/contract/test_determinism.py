"""An episode depends on its id, settings, episode seed and actions, and on nothing else."""

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers.envs import OBS_TYPES, assert_same, play, random_actions, variants
from raingym.engine import threads

SETTINGS = {"frameskip": 20, "repeat_action_probability": 0.25}


def episode(env_id, actions, slots=None, slot=0, **keywords):
    """The reward and state after each step of one episode: in a single env, or in one slot among others."""
    keywords = SETTINGS | keywords
    env = gym.make_vec(env_id, slots, **keywords) if slots else gym.make(env_id, **keywords).unwrapped
    env.reset(seed=40 - slot)
    env.action_space.seed(slots)
    trace = []
    for action in actions:
        if slots:
            everyones = env.action_space.sample()
            everyones[slot] = action
            reward, ended = (values[slot] for values in env.step(everyones)[1:3])
        else:
            reward, ended = env.step(action)[1:3]
        trace.append((reward, env.get_state(slot) if slots else env.get_state()))
        if env.render_mode:
            env.render()
        if ended:
            break
    env.close()
    return trace


@variants()
def test_batch_size_slot_and_observation_type_do_not_matter(env_id, continuous):
    actions = random_actions(gym.make(env_id, continuous=continuous).action_space, 30, 1)[:, 0]
    wanted = episode(env_id, actions, continuous=continuous)
    for (slots, slot), obs_type in zip([(1, 0), (5, 4), (33, 17), (2, 1)], OBS_TYPES, strict=True):
        assert episode(env_id, actions, slots, slot, obs_type=obs_type, continuous=continuous) == wanted
        assert episode(env_id, actions, obs_type=obs_type, continuous=continuous) == wanted


@pytest.mark.parametrize("render_mode", ["rgb_array", "human"])
def test_rendering_does_not_matter(env_id, render_mode, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # a window keeps real time
    keywords = {"frameskip": 2, "fast_forward": False} if "Boomshine" in env_id else {"frameskip": 2}
    actions = [0, 2, 1]
    wanted = episode(env_id, actions, **keywords)
    assert episode(env_id, actions, render_mode=render_mode, **keywords) == wanted
    assert episode(env_id, actions, 2, 0, render_mode=render_mode, **keywords) == wanted


@pytest.mark.parametrize("obs_type", OBS_TYPES)
def test_the_number_of_threads_does_not_matter(env_id, obs_type, monkeypatch):
    monkeypatch.setattr(threads, "WORTH_A_THREAD", 1e-12)  # share out even this little work
    keywords = {"obs_type": obs_type, "max_episode_steps": 5, **SETTINGS}
    threaded = gym.make_vec(env_id, 17, num_threads=3, **keywords)
    assert_same(play(threaded, 12), play(gym.make_vec(env_id, 17, **keywords), 12))
    assert threaded.core.batch.threads._pool is not None
    threaded.close()


def test_an_episode_seed_starts_exactly_that_episode(env_id):
    envs, env = gym.make_vec(env_id, 3), gym.make(env_id).unwrapped
    seeds = envs.reset(seed=1)[1]["episode_seed"]
    states = envs.get_state()
    assert len(set(seeds)) == 3
    env.reset(seed=99, options={"episode_seed": seeds[2]})
    assert env.get_state() == states[2]
    envs.reset(options={"episode_seed": seeds[::-1]})
    assert envs.get_state() == states[::-1]


def test_unseeded_envs_differ(env_id):
    assert len({gym.make(env_id).reset()[1]["episode_seed"] for _ in range(3)}) == 3


def test_streams_never_reach_the_test_seeds():
    seeds = gym.make_vec("Raindrop-v0", 10_000).reset(seed=2**63 - 5000)[1]["episode_seed"]
    assert 0 <= seeds.min() < 2**51 < seeds.max() < 2**52 == raingym.TEST_SEEDS[0]


def test_a_seed_range_holds_across_autoresets(env_id):
    results = play(gym.make_vec(env_id, 16, seed_range=(10, 14), max_episode_steps=1), 6)
    assert set(np.concatenate([info["episode_seed"] for *_, info in results])) == {10, 11, 12, 13}


@pytest.mark.parametrize("make", [gym.make, lambda env_id: gym.make_vec(env_id, 3)], ids=["single", "batch"])
def test_np_random_and_its_seed_are_those_of_the_episodes(make):
    env, other = make("Raindrop-v0"), make("Raindrop-v0")
    unseeded = [env.reset(), env.reset()]
    assert_same([other.reset(seed=env.np_random_seed), other.reset()], unseeded)
    assert (other.np_random_seed, other.np_random.random()) == (env.np_random_seed, env.np_random.random())
    env.reset(seed=1)
    assert env.np_random_seed == 1
    env.np_random, other.np_random = np.random.default_rng(5), np.random.default_rng(5)
    assert_same(env.reset(), other.reset())
    assert env.np_random_seed == -1
