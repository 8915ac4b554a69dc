"""The params of raingym.jax are a dataclass, as gymnax's are, and their cap on steps suits their settings."""

import dataclasses
import pickle

import jax
import numpy as np
import pytest

import raingym
from helpers.envs import published_report
from helpers.firefly import firefly
from raingym.envs.core import Core
from raingym.jax import EnvParams
from raingym.jax.params import defaults_of

pytestmark = pytest.mark.needs("jax")


def params_of(env_id="Raindrop-v0", max_episode_steps=None, **keywords):
    """Those that `make` returns, without its compiling."""
    return defaults_of(Core(env_id, 1, **keywords), max_episode_steps)


def test_params_are_a_frozen_dataclass_of_plain_numbers_which_are_its_leaves():
    params = params_of()
    values = dataclasses.asdict(params)
    assert (values["duration"], values["lives"], values["thrust"]) == (7200, 0, 0.5)
    assert {type(value) for value in values.values()} == {int, float}
    assert jax.tree.leaves(params) == [*values.values()]
    assert isinstance(params, EnvParams)
    assert params == params.replace(**values) == type(params)(**values) == pickle.loads(pickle.dumps(params))
    assert params != dataclasses.replace(params, thrust=1) == params_of(thrust=1)
    assert hash(params) == hash(params_of())
    with pytest.raises(dataclasses.FrozenInstanceError):
        params.thrust = 1


def test_params_of_one_id_can_be_stacked_and_can_name_the_axes_of_a_map():
    both = jax.tree.map(lambda *each: np.stack(each), params_of(duration=600), params_of(max_episode_steps=7))
    assert both.max_steps_in_episode.tolist() == [300, 7]
    assert jax.tree.leaves(jax.tree.map(lambda _: None, both).replace(thrust=0)) == [0]
    assert set(jax.tree.leaves(jax.tree.map(lambda _: 0, both).replace(frameskip=None))) == {0}


@pytest.mark.parametrize("replace", [EnvParams.replace, dataclasses.replace])
def test_none_is_refused_unless_it_has_a_meaning(replace):
    assert replace(params_of(lives=3), lives=None).lives == 0
    assert replace(params_of(), max_steps_in_episode=None).max_steps_in_episode == 2**24
    for env_id, name in (
        ("Raindrop-v0", "lightning_rate"),
        ("RaindropSurvival-v0", "lives"),
        ("Boomshine-v0", "fast_forward"),
    ):
        with pytest.raises(ValueError, match=f"{name} must be .*None"):
            replace(params_of(env_id), **{name: None})


def test_the_cap_is_a_few_times_the_experts_longest_episode(env_id):
    longest = max(published_report(env_id, "expert")["lengths"])
    assert 2 * longest <= params_of(env_id).max_steps_in_episode < 32 * longest


@pytest.mark.parametrize(
    ("keywords", "cap"),
    [
        ({}, 3600),
        ({"frameskip": 1}, 14_400),
        ({"duration": 10}, 6),
        ({"randomize": {"duration": (600, 12_000), "frameskip": (2, 8)}}, 12_000),
        ({"max_episode_steps": 50}, 50),
        ({"max_episode_steps": -1}, 2**24),
    ],
)
def test_the_cap_is_twice_the_clock_unless_one_is_given(keywords, cap):
    assert params_of(**keywords).max_steps_in_episode == cap


@pytest.mark.parametrize("replace", [EnvParams.replace, dataclasses.replace])
def test_the_cap_rises_with_the_settings_unless_it_was_chosen_and_never_falls(replace):
    shorter = replace(params_of(), duration=600)
    assert shorter.max_steps_in_episode == 3600
    assert replace(shorter, duration=20_000).max_steps_in_episode == 10_000
    assert replace(shorter, duration=np.array([8000, 60])).max_steps_in_episode == 4000
    for chosen in (params_of(max_episode_steps=5000), replace(shorter, max_steps_in_episode=5000)):
        assert replace(chosen, duration=20_000).max_steps_in_episode == 5000


def test_a_traced_setting_leaves_a_cap_that_covers_its_range_and_can_be_a_scans_length():
    params, caps = params_of(), []
    for name in ("thrust", "duration"):
        jax.eval_shape(lambda value, name=name: caps.append(params.replace(**{name: value}).max_steps_in_episode), 1)
    assert caps == [3600, 2 * 216_000 // 4]


@pytest.mark.parametrize("replace", [EnvParams.replace, dataclasses.replace])
def test_the_cap_rises_after_jit_stacking_or_a_checkpoint_too(replace):
    both = jax.tree.map(lambda *each: np.stack(each), params_of(), params_of(max_episode_steps=7))
    restored = type(both)(**dataclasses.asdict(both))
    assert replace(restored, frameskip=np.array([1, 1])).max_steps_in_episode.tolist() == [2 * 7200, 7]
    slow = jax.jit(lambda params: replace(params, duration=20_000, frameskip=4))
    assert slow(both).max_steps_in_episode.tolist() == [2 * 20_000 // 4, 7]
    assert jax.jit(lambda params: replace(params, thrust=1))(both).max_steps_in_episode.tolist() == [3600, 7]
    assert slow(replace(both, max_steps_in_episode=np.array([9, 9]))).max_steps_in_episode.tolist() == [9, 9]


def test_a_game_that_does_not_say_how_long_it_lasts_is_given_an_hour(tmp_path):
    game = firefly(tmp_path).FIREFLY
    raingym.register("Endless-v0", dataclasses.replace(game, longest_episode=None))
    assert [params_of(env_id).max_steps_in_episode for env_id in ("Firefly-v0", "Endless-v0")] == [900, 54_000]
