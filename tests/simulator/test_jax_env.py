"""raingym.jax plays the env's episodes under jit, scan and vmap, and names whatever is wrong."""

import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import raingym
import raingym.jax
from helpers.envs import LONG_STEPS, random_actions
from raingym.jax import EnvState, xla

pytestmark = pytest.mark.needs("jax")

KEY = jax.random.key(0)
SLOTS, STEPS = 3, 70


def keys_of(seeds):
    return jax.random.key(seeds) if np.ndim(seeds) == 0 else jax.vmap(keys_of)(seeds)


def seed_of(words):
    return np.asarray(words).view(np.int64)[..., 0]


@pytest.fixture(scope="module")
def rain():
    return raingym.jax.make("Raindrop-v0")


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("Raindrop-v0", {"continuous": True, "split": "held_out"}),
        ("RaindropSurvival-v0", {"obs_type": "pixels", "pixel_size": 17, "max_episode_steps": 5}),
        ("RaindropStory-v0", {"obs_type": "tokens", "price": 1}),
        ("RaindropNight-v0", {"obs_type": "entities", "lives": 3, "seed_range": (5, 9)}),
        ("Flood-v0", {"continuous": True, "obs_type": "tokens", "max_tokens": 5}),
        ("FloodStorm-v0", {"randomize": {"puddles": (10, 90), "growth": (0.1, 0.2)}}),
        ("FloodNight-v0", {"obs_type": "pixels", "pixel_size": 16, "palette": "held_out", "grayscale": True}),
        ("Boomshine-v0", {"continuous": True, "repeat_action_probability": 0.25}),
        ("BoomshineClassic-v0", {"fast_forward": False}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_scanned_and_mapped_episodes_are_the_envs_bit_for_bit(env_id, keywords):
    env, params = raingym.jax.make(env_id, frameskip=LONG_STEPS, **keywords)
    envs = gym.make_vec(env_id, SLOTS, frameskip=LONG_STEPS, autoreset_mode="Disabled", **keywords)
    seeds = np.arange((STEPS + 1) * SLOTS).reshape(-1, SLOTS)
    actions = random_actions(envs.single_action_space, STEPS, SLOTS)

    def play(first_key, keys, actions):
        def step(state, inputs):
            observation, state, *rest = env.step(inputs[0], state, inputs[1], params)
            return state, (observation, *rest, env.action_masks(state))

        observation, state = env.reset(first_key, params)
        return observation, jax.lax.scan(step, state, (keys, actions))[1]

    keys = keys_of(seeds)
    first, steps = jax.device_get(jax.jit(jax.vmap(play, (0, 1, 1), (0, 1)))(keys[0], keys[1:], actions))
    np.testing.assert_array_equal(first, envs.reset(seed=0)[0], strict=True)
    for n, action in enumerate(actions):
        observation, reward, terminated, truncated, info, masks = jax.tree.map(lambda each, n=n: each[n], steps)
        final, *wanted, wanted_info = envs.step(action)
        np.testing.assert_array_equal([reward, terminated, truncated], wanted)
        np.testing.assert_array_equal(info["final_observation"], final, strict=True)
        info["episode_seed"] = seed_of(info["episode_seed"].copy())
        for name in envs.core.info_names:
            np.testing.assert_array_equal(info[name], wanted_info[name])
        following, _ = envs.reset(seed=seeds[n + 1].tolist(), options={"reset_mask": terminated | truncated})
        np.testing.assert_array_equal(observation, following)
        np.testing.assert_array_equal(masks, envs.action_masks())
    assert (steps[2] | steps[3]).any(axis=0).all()


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (2, 3, 0, 1)])
def test_nested_maps_over_each_argument_give_what_single_calls_do(rain, order):
    env, params = rain
    states = jax.vmap(lambda key: env.reset(key, params.replace(duration=4))[1])(keys_of(np.arange(2)))
    states = states._replace(row=states.row.at[1].set(env.reset(KEY)[1].row))  # one ends in the step, and one goes on
    each = keys_of(np.arange(5, 7)), states, jnp.array([0, 2]), jnp.array([0.3, 0.9])

    def step(key, state, action, thrust):
        observation, state, *_ = env.step(key, state, action, params.replace(thrust=thrust))
        return observation, state

    mapped = step
    for axis in reversed(order):
        mapped = jax.vmap(mapped, tuple(0 if n == axis else None for n in range(4)))
    results = jax.device_get(mapped(*each))
    for place in np.ndindex(2, 2, 2, 2):
        chosen = [jax.tree.map(lambda x, n=n: x[place[order.index(n)]], each[n]) for n in range(4)]  # noqa: B023
        jax.tree.map(lambda got, wanted: np.testing.assert_array_equal(got[place], wanted), results, step(*chosen))  # noqa: B023
    assert len({row.tobytes() for row in results[1].row.reshape(16, -1)}) == 2 * 2 + 2


def test_a_batch_of_many_chunks_is_the_simulators_and_shares_its_rows():
    (env, _), sim = raingym.jax.make("Flood-v0"), raingym.Simulator("Flood-v0")
    rows, actions = sim.reset(range(300))[0], np.arange(300) % 9
    states, keys = EnvState(rows, np.zeros(300, np.int32)), keys_of(np.arange(300))
    np.testing.assert_array_equal(jax.vmap(env.step)(keys, states, actions)[1].row, sim.step(rows, actions)[0])
    np.testing.assert_array_equal(jax.vmap(env.reseed)(keys, states).row, sim.reseed(rows, range(300)))
    np.testing.assert_array_equal(jax.vmap(env.get_obs)(states), sim.observe(rows))
    assert jax.vmap(env.reset)(keys[:0])[0].shape == (0, 42)


def test_no_kind_of_key_chooses_a_test_episode(rain):
    sim = raingym.Simulator("Raindrop-v0")
    for key in (KEY, jax.random.PRNGKey(1), jax.random.key(2, impl="rbg")):
        seeds = sim.info(jax.vmap(rain[0].reset)(jax.random.split(key, 500))[1].row)["episode_seed"]
        assert len(set(seeds)) == 500
        assert 0 <= seeds.min() <= seeds.max() < min(raingym.TEST_SEEDS)


def failing(message):
    return pytest.raises((jax.errors.JaxRuntimeError, ValueError), match=message)


@pytest.mark.parametrize("action", [3, -1, 0.5, np.nan, np.uint32(2**32 - 1)])
def test_a_wrong_traced_action_is_named(rain, action):
    env, actions = rain[0], np.zeros(200, np.asarray(action).dtype)
    actions[150] = action
    with failing(r"Raindrop-v0: The action must be a whole number from 0 to 2, not (3|-1|0.5|nan|42949)"):
        jax.block_until_ready(jax.vmap(env.step, (None, None, 0))(KEY, env.reset(KEY)[1], actions))


def test_a_continuous_action_is_clipped_but_must_be_finite():
    env, _ = raingym.jax.make("Flood-v0", continuous=True)
    state = env.reset(KEY)[1]
    assert np.array_equal(*(env.step(KEY, state, jnp.array([x, 0.5]))[1].row for x in (1.0, 7.0)))
    with failing(r"The action must be finite, not \[0.0, inf\]"):
        jax.block_until_ready(env.step(KEY, state, jnp.array([0, np.inf])))


@pytest.mark.parametrize(
    ("name", "good", "bad", "message"),
    [
        ("thrust", 0.05, 99.0, "thrust must be a number from 0.05 to 4, not 99"),
        ("gravity", 0.02, np.nan, "gravity must be a number from 0.02 to 1, not nan"),
        ("duration", 216_000.0, 10.5, "duration must be a whole number from 1 to 216,000, not 10.5"),
        ("lives", 0, -1, "lives must be a whole number from 1 to 99, not -1"),
        ("min_gap", 55, 56, r"min_gap \(56\) must not exceed max_gap \(55\)"),
        ("max_steps_in_episode", 1, 0, "max_steps_in_episode must be a whole number from 1"),
    ],
)
def test_a_wrong_traced_setting_is_named_even_in_a_step_that_ends_no_episode(rain, name, good, bad, message):
    env, params = rain
    step = jax.vmap(lambda value: env.step(KEY, env.reset(KEY)[1], 1, params.replace(**{name: value})))
    jax.block_until_ready(step(jnp.array([good, good])))
    with failing(message):
        jax.block_until_ready(step(jnp.array([good, bad])))


def test_a_drawn_setting_is_not_a_param_and_limits_those_that_are():
    env, params = raingym.jax.make("Raindrop-v0", randomize={"max_gap": (30, 40), "min_speed": (1, 1.5)})
    with pytest.raises(TypeError, match="randomize or split draws"):
        params.replace(max_gap=35)
    jax.block_until_ready(env.reset(KEY, params.replace(min_gap=30, max_speed=1.5)))
    for values, message in [({"min_gap": 31}, "drawn down to 30"), ({"max_speed": 1.4}, "drawn up to 1.5")]:
        with failing(message):
            jax.block_until_ready(env.reset(KEY, params.replace(**values)))


def test_a_wrong_traced_state_is_named_and_the_env_still_works(rain):
    env, state = rain[0], rain[0].reset(KEY)[1]
    survival = raingym.Simulator("RaindropSurvival-v0").reset([0])[0][0]
    noise = np.random.default_rng(0).integers(256, size=state.row.shape, dtype=np.uint8)
    for row in (state.row * 0, state.row.at[100].add(1), survival, noise):
        for use in (lambda state: env.step(KEY, state, 1), lambda state: env.reseed(KEY, state), env.get_obs):
            with failing("is not a state of Raindrop-v0: its checksum"):
                jax.block_until_ready(use(state._replace(row=row)))
    with failing("time is negative"):
        jax.block_until_ready(env.step(KEY, state._replace(time=state.time - 1), 1))
    assert env.step(KEY, state, 1)[1].time == 1


ERROR_WHILE_EXITING = """
import atexit

@atexit.register  # first, so that it runs after raingym's own
def read_late():
    try:
        jax.block_until_ready(play(7))
    except Exception as error:
        print(error)
    play(7)

import sys, jax, raingym.jax
raingym.jax.xla._LOCK_MICROSECONDS = 1
env, key = raingym.jax.make("Raindrop-v0")[0], jax.random.key(0)
late = lambda wrong: jax.numpy.arange(100_000) // 99_999 * wrong
play = jax.jit(lambda wrong: jax.lax.scan(lambda s, a: env.step(key, s, a)[1:3], env.reset(key)[1], late(wrong)))
jax.block_until_ready(play(0))
print("Numba is loaded:", "numba" in sys.modules)
"""


@pytest.fixture(scope="module")
def warm_process(rain):
    """What it prints. Making `rain` has filled the cache."""
    return subprocess.check_output([sys.executable, "-c", ERROR_WHILE_EXITING], text=True, timeout=300)


def test_an_error_that_comes_while_python_exits_is_still_an_error_and_does_not_hang_it(warm_process):
    assert "raingym was given a wrong action" in warm_process


def test_a_warm_start_does_not_import_numba(warm_process):
    assert "Numba is loaded: False" in warm_process


def test_threads_may_make_one_env_at_once_and_each_gets_its_own_errors():
    def play(wrong):
        env, _ = raingym.jax.make("Raindrop-v0", goal=77)
        with failing(f"not {wrong}"):
            jax.block_until_ready(env.step(KEY, env.reset(KEY)[1], wrong))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(play, (3, 4, 5)))


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda env, params, state: env.step(KEY, state, jnp.zeros(4, int)), r"shape \(\), not \(4,\).*vmap"),
        (lambda env, params, state: env.reset(jax.random.split(KEY)), "one key.*vmap"),
        (lambda env, params, state: env.reset(KEY, params.replace(thrust=jnp.ones(2))), "params.thrust must be one"),
        (lambda env, params, state: env.reset(KEY, {"thrust": 1}), "params must be those that make"),
        (lambda env, params, state: env.reset(KEY, jax.tree.map(lambda _: None, params)), "frameskip .* not None"),
        (lambda env, params, state: env.step(KEY, state.row, 1), "not a state of Raindrop-v0"),
        (lambda env, params, state: env.step(KEY, state._replace(row=state.row[:64]), 1), "not a state of Raindrop-v0"),
        (lambda env, params, state: raingym.jax.make("Flood-v0", frame_stack=2), "frame_stack"),
    ],
)
def test_a_wrong_shape_is_refused_when_tracing(rain, use, message):
    with pytest.raises(ValueError, match=message):
        use(*rain, rain[0].reset(KEY)[1])


def test_a_missing_key_is_refused_and_does_not_choose_the_same_episode_for_ever(rain):
    env, state = rain[0], rain[0].reset(KEY)[1]
    for use in (env.reset, lambda key: env.step(key, state, 1), lambda key: env.reseed(key, state)):
        with pytest.raises(TypeError, match="key"):
            use(None)


def test_compiling_for_a_gpu_says_how_to_keep_the_env_on_the_cpu(rain):
    with pytest.raises(ValueError, match=r"CPU only.*JAX_PLATFORMS=cpu"):
        jax.jit(rain[0].reset).trace(KEY).lower(lowering_platforms=("cuda",))


def test_a_loss_can_be_differentiated_around_the_env(rain):
    env, _ = raingym.jax.make("Raindrop-v0", continuous=True)
    state = env.reset(KEY)[1]
    speed = env.step(KEY, state, 1.0)[0][11]
    assert jax.grad(lambda push: push * env.step(KEY, state, push)[0][11])(1.0) == speed > 0


def test_an_episode_that_reaches_the_default_cap_is_truncated(rain):
    env, params = rain
    state = env.reset(KEY)[1]
    for time, is_cut in ((3598, False), (3599, True)):
        _, after, _, terminated, truncated, info = env.step(KEY, state._replace(time=state.time + time), 1, params)
        assert (terminated, truncated, info["discount"], after.time) == (False, is_cut, 1, 0 if is_cut else 3599)


def test_the_older_forms_info_is_one_number_for_each_game():
    env = raingym.jax.five_values(raingym.jax.make("RaindropStory-v0", obs_type=("vector", "tokens"))[0])
    info = jax.eval_shape(lambda: env.step(KEY, env.reset(KEY)[1], 1))[4]
    names = ("discount", "is_success", "lives", "money", "score", "terminated", "truncated")
    assert {name: each.shape for name, each in info.items()} == dict.fromkeys(names, ())


def test_the_spaces_are_gymnaxs_where_it_is_installed(rain, monkeypatch):
    theirs = SimpleNamespace(Discrete=lambda n: f"{n} choices", Box=lambda low, high, shape, dtype: f"a box of {shape}")
    monkeypatch.setitem(sys.modules, "gymnax.environments.spaces", theirs)
    assert (rain[0].action_space(), rain[0].observation_space()) == ("3 choices", "a box of (18,)")


@pytest.mark.needs("mctx")
def test_the_error_of_a_loop_outside_jit_begins_with_its_cause_however_much_was_to_follow(rain):
    import mctx  # noqa: F401

    env, actions = rain[0], jnp.arange(20_000) // 19_999 * 3
    with failing(r"^INVALID_ARGUMENT: Raindrop-v0: The action must be .*, not 3. mctx's stochastic MuZero"):
        rewards = jax.lax.scan(lambda s, a: env.step(KEY, s, a)[1:3], env.reset(KEY)[1], actions)[1]
        jax.block_until_ready(rewards + 1 + 1 + 1)


def test_the_older_form_has_one_done_and_both_forms_have_spaces_and_can_be_copied(rain):
    env, params = copy.deepcopy(pickle.loads(pickle.dumps((raingym.jax.five_values(rain[0]), rain[1]))))
    observation, state = env.reset(KEY, params)
    action = env.action_space(params).sample(KEY)
    assert env.action_space(params).n == env.num_actions == 3
    assert env.action_space().contains(action)
    assert env.observation_space(params).contains(observation)
    assert not rain[0].observation_space().contains(observation + 100)
    for step_cap, done in ((1, True), (2, False), (None, False)):
        assert env.step(KEY, state, action, params.replace(max_steps_in_episode=step_cap))[3] == done


def test_a_jax_whose_header_lays_out_a_call_otherwise_is_refused():
    header = Path(jax.ffi.include_dir(), "xla/ffi/api/c_api.h").read_text("utf-8")
    assert xla.check_header(header)[0] == 0
    assert xla.check_header(header.replace("Extension_Base", "InternalExtension"))[0] == 0  # as jax 0.12.2 names it
    for old, new in [("int64_t rank;", "int flags; int64_t rank;"), ("void** args;", "void** args; int more;")]:
        with pytest.raises(ImportError, match="lays out XLA_FFI_"):
            xla.check_header(header.replace(old, new))
