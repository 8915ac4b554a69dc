"""gymnax 1.x's own wrappers, and Flax, which it brings, take raingym's JAX env."""

import gymnax
import jax
import numpy as np
import pytest
from flax import serialization
from gymnax import wrappers
from gymnax.experimental import RolloutWrapper

import raingym.jax

pytestmark = pytest.mark.needs("jax", "gymnax")

KEY = jax.random.key(0)


@pytest.fixture(scope="module")
def short():
    """Episodes of three steps, with a table as their observation."""
    return raingym.jax.make("Raindrop-v0", duration=12, obs_type="entities")[0]


def test_the_pure_wrappers_can_be_stacked(short):
    env = wrappers.StickyActionWrapper(wrappers.FlattenObservationWrapper(short), 0.25)
    env = wrappers.LegacyStepAPIWrapper(wrappers.LogWrapper(env))
    observation, state = env.reset(KEY)
    assert env.observation_space(None).contains(observation)
    assert observation.ndim == 1
    for _ in range(3):
        _, state, _, done, info = env.step(KEY, state, 1)
    assert (done, info["returned_episode_lengths"]) == (True, 3)


def test_the_dm_env_wrapper_discounts_the_last_step(short):
    env = wrappers.GymnaxToDmEnvWrapper(short)
    step = env.reset(KEY)
    assert [(step := env.step(KEY, step, 1)).discount for _ in range(4)] == [1, 1, 0, 1]


def test_the_gymnasium_wrappers_play_to_the_end_of_an_episode(short):
    for env in (wrappers.GymnaxToGymWrapper(short), wrappers.GymnaxToVectorGymWrapper(short, 2)):
        assert env.observation_space.contains(np.asarray(env.reset(seed=1)[0]))
        assert [env.step(env.action_space.sample())[2].all() for _ in range(3)] == [False, False, True]


def test_a_registered_env_is_rolled_out_for_the_length_of_its_cap(short):
    gymnax.register("Short-v0", lambda: short)
    assert RolloutWrapper(env_name="Short-v0").single_rollout(KEY, None)[2].shape == (6,)


def test_flax_stores_params_and_states(short):
    changed = short.default_params.replace(thrust=2.0, duration=600)
    state = short.reset(KEY, changed)[1]
    stored = serialization.to_bytes({"params": changed, "state": state})
    loaded = serialization.from_bytes({"params": short.default_params, "state": state}, stored)
    assert loaded["params"] == changed
    np.testing.assert_array_equal(short.get_obs(loaded["state"]), short.get_obs(state))
