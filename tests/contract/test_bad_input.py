"""Bad input raises an error that names it and leaves the game as it was. Input as people pass it works."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ClosedEnvironmentError, ResetNeeded

from helpers.envs import LONG_STEPS, assert_same, variants
from raingym import games


def started(env_id, slots=None, **keywords):
    env = gym.make_vec(env_id, slots, **keywords) if slots else gym.make(env_id, **keywords).unwrapped
    env.reset(seed=0)
    return env


def bad_actions(space):
    """Pairs of a bad action for one game, and what its error must say."""
    if isinstance(space, gym.spaces.Discrete):
        numbers = [-1, int(space.n), 2**40, 1.5, np.nan, np.inf, np.uint64(2**63)]
        return [(number, f"from 0 to {space.n - 1}, not {number}") for number in numbers] + [([0, 1], "shape")]
    size = space.shape[0]
    return [([np.nan] * size, "finite, not .*nan"), ([-np.inf] * size, "finite"), ([0.0] * (size + 1), "shape")]


@variants()
def test_a_bad_action_is_named_and_changes_nothing(env_id, continuous):
    env, envs = started(env_id, continuous=continuous), started(env_id, 2, continuous=continuous)
    before = env.get_state(), envs.get_state()
    for action, message in [*bad_actions(env.action_space), ("left", "numbers"), (None, "numbers")]:
        with pytest.raises(ValueError, match=f"action.*{message}"):
            env.step(action)
        with pytest.raises(ValueError, match=f"action.*{message}"):
            envs.step([action, action])
    with pytest.raises(ValueError, match="shape"):
        envs.step(envs.action_space.sample()[:1])
    assert (env.get_state(), envs.get_state()) == before


def test_the_slot_with_the_bad_action_is_named():
    with pytest.raises(ValueError, match="slot 2"):
        started("Raindrop-v0", 4).step([0, 1, 3, 2])


def assert_all_alike(env, spellings):
    outcomes = []
    for action in spellings:
        env.reset(seed=0)
        outcomes.append((env.step(action), env.get_state()))
    for outcome in outcomes[1:]:
        assert_same(outcome, outcomes[0])


INTEGERS = (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64)


def test_discrete_actions_as_people_pass_them(env_id):
    assert_all_alike(started(env_id), [2, 2.0, np.array(2), np.float32(2), *(kind(2) for kind in INTEGERS)])
    read_only, strided = np.frombuffer(np.array([2, 1]).tobytes(), int), np.array([2, 0, 1, 0])[::2]
    arrays = [np.array([2, 1], kind) for kind in (*INTEGERS, ">i4", float)]
    assert_all_alike(started(env_id, 2), [[2, 1], (2, 1), read_only, strided, *arrays])


@pytest.mark.parametrize("env_id", [name for name in games.IDS if games.load(name).axes])
def test_continuous_actions_as_people_pass_them_and_clipped(env_id):
    size = len(games.load(env_id).axes)
    ones = [
        [1.0] * size,
        (1,) * size,
        [1.5] * size,
        [1e300] * size,
        *(np.ones(size, kind) for kind in ("f2", "f4", "f8", "u1")),
    ]
    assert_all_alike(started(env_id, continuous=True), ones + [1.0] * (size == 1))
    rows = np.linspace(-1, 1, 2 * size).reshape(2, size)
    assert_all_alike(started(env_id, 2, continuous=True), [rows, rows.tolist(), np.asfortranarray(rows, "f4")])


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_an_unknown_keyword_suggests_the_nearest(env_id, make):
    for name in (*games.load(env_id).settings, "obs_type", "render_mode", "seed_range"):
        with pytest.raises(TypeError, match=f"'{name}_'. Did you mean '{name}'"):
            make(env_id, **{f"{name}_": 1})


def test_a_batchs_keyword_is_explained_to_a_single_env():
    with pytest.raises(TypeError, match=r"does not take num_threads.*make_vec"):
        gym.make("Raindrop-v0", num_threads=2)
    with pytest.raises(TypeError, match="Did you mean 'num_threads'"):
        gym.make_vec("Raindrop-v0", num_thread=2)


def test_a_setting_out_of_range_is_named_and_changes_nothing(env_id):
    env = started(env_id)
    before = env.settings
    for name, setting in games.load(env_id).settings.items():
        for value in (setting.low - 1, setting.high + 1, float("nan"), "4", [1]):
            with pytest.raises(ValueError, match=f"^{name} must be"):
                gym.make(env_id, **{name: value})
            with pytest.raises(ValueError, match=f"^{name} must be"):
                env.configure(**{"frameskip": 7, name: value})
    assert env.settings == before


@pytest.mark.parametrize(
    "keywords",
    [
        {"obs_type": "pixel"},
        {"pixel_size": 8},
        {"grayscale": "false"},
        {"continuous": 2},
        {"frameskip": 2.5},
        {"seed_range": (5, 5)},
        {"seed_range": (0, 2**52 + 1)},
        {"seed_range": 100},
        {"render_mode": "ansi"},
        {"autoreset_mode": "next"},
        {"num_threads": 0},
        {"max_episode_steps": 0},
    ],
    ids=str,
)
def test_a_bad_keyword_value_is_named(keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        gym.make_vec("Raindrop-v0", 2, **keywords)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": -1}, "seed"),
        ({"seed": "7"}, "seed"),
        ({"seed": [1, 2, 3]}, "seed"),
        ({"seed": [1, -2]}, "seed"),
        ({"seed": 1, "options": {"episode_seed": 2**63}}, "episode_seed"),
        ({"seed": 1, "options": {"episode_seed": [1, 2, 3]}}, "episode_seed"),
        ({"seed": 1, "options": {"episode_sed": 1}}, "Did you mean 'episode_seed'"),
        ({"options": 5}, "options"),
    ],
    ids=str,
)
@pytest.mark.parametrize("slots", [None, 2])
def test_a_bad_reset_changes_neither_the_game_nor_the_stream(arguments, message, slots):
    env, untouched = started("Raindrop-v0", slots), started("Raindrop-v0", slots)
    with pytest.raises(ValueError, match=message):
        env.reset(**arguments)
    assert env.get_state() == untouched.get_state()
    assert_same(env.reset(), untouched.reset())


def test_calls_out_of_order_are_refused(env_id):
    env, envs = gym.make(env_id, frameskip=LONG_STEPS).unwrapped, gym.make_vec(env_id, 2)
    for call in (lambda: env.step(0), lambda: envs.step([0, 0]), env.get_state, envs.get_state):
        with pytest.raises(ResetNeeded, match=r"Call reset\(\) before"):
            call()
    with pytest.raises(ResetNeeded, match="first reset"):
        envs.reset(options={"reset_mask": np.array([True, False])})
    env.reset(seed=0)
    envs.reset(seed=0)
    while not env.step(0)[2]:
        pass
    with pytest.raises(ResetNeeded, match="episode has ended"):
        env.step(0)
    env.reset()
    for each in (env, envs, env, envs):
        each.close()
    for call in (lambda: env.step(0), lambda: envs.step([0, 0]), env.reset, envs.reset):
        with pytest.raises(ClosedEnvironmentError, match="closed"):
            call()
