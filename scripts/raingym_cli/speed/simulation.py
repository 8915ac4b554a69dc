"""The simulator and the JAX env, beside the vector env at the same number of slots. Each step is one frame."""

import importlib
import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import gymnasium
import numpy as np

import raingym
from raingym_cli.speed.timing import Clock, Comparison, Row, Work, batch, mid_play, random_actions, stepping, unhurried

POOL, ROWS, PLAN_STEPS = 8192, 1024, 30
SCAN_STEPS, LEAST_SCAN_WORK = 64, 2**16  # of one compiled call: its steps, and its steps in all slots together


def measure_simulator(env_id: str, clock: Clock) -> Iterator[Row]:
    keywords: dict[str, Any] = {"frameskip": 1, **unhurried(env_id)}
    plain = partial(batch, env_id, ROWS, **keywords)
    for name, work in (
        (f"gather {ROWS:,} of {POOL:,} rows, and step", _gathering),
        (f"rollout, {ROWS:,} plans of {PLAN_STEPS} steps", _rolling_out),
    ):
        yield Comparison(env_id, name, partial(work, env_id, **keywords), "vector env", plain).measure(clock)


def measure_jax(env_id: str, clock: Clock) -> Iterator[Row]:
    keywords: dict[str, Any] = {"frameskip": 1, **unhurried(env_id)}
    for slots, stores in ((64, False), (4096, False), (4096, True)):
        name = f"JAX scan, {slots:,} slots{', every step stored' if stores else ''}"
        scan, plain = partial(ours_in_jax, env_id, slots, stores, **keywords), partial(batch, env_id, slots, **keywords)
        yield Comparison(env_id, name, scan, "vector env", plain, needs="jax").measure(clock)


def _gathering(env_id: str, **keywords: Any) -> Work:
    """What a tree search does to expand many nodes at once."""
    sim = raingym.Simulator(env_id, **keywords)
    pool = sim.pack(mid_play(env_id, POOL, keywords))
    indices, actions = random_actions(gymnasium.spaces.Discrete(POOL), ROWS), random_actions(sim.action_space, ROWS)
    return stepping(lambda each: sim.step(pool.take(next(indices), axis=0), each), actions, ROWS)


def _rolling_out(env_id: str, **keywords: Any) -> Work:
    sim = raingym.Simulator(env_id, **keywords)
    states = sim.pack(mid_play(env_id, ROWS, keywords))
    plans = (each.reshape(ROWS, PLAN_STEPS) for each in random_actions(sim.action_space, ROWS * PLAN_STEPS))
    return stepping(partial(sim.rollout, states), plans, ROWS * PLAN_STEPS)


def ours_in_jax(env_id: str, slots: int, stores: bool = False, **keywords: Any) -> Work:
    ours = importlib.import_module("raingym.jax")
    rows = raingym.Simulator(env_id, **keywords).pack(mid_play(env_id, slots, keywords))
    env, params = ours.make(env_id, **keywords)
    return _scanning(env, params, ours.EnvState(rows, np.zeros(slots, np.int32)), stores)


def gymnax_game(game: str, slots: int) -> Work:
    jax, (env, params) = importlib.import_module("jax"), importlib.import_module("gymnax").make(game)
    keys = jax.random.split(jax.random.key(2), slots)
    return _scanning(env, params, jax.vmap(env.reset, (0, None))(keys, params)[1], stores=False)


def _scanning(env: Any, params: Any, states: Any, stores: bool) -> Work:
    """As a JAX env is meant to be used: many steps in one compiled call.

    Unless it `stores` the results of every step, each step's replace those of the last, as in a loop over a vector env.
    """
    jax, slots = importlib.import_module("jax"), len(states.time)
    shape, rng = (max(SCAN_STEPS, LEAST_SCAN_WORK // slots), slots), np.random.default_rng(0)
    keys = jax.random.wrap_key_data(rng.integers(2**32, size=(*shape, 2), dtype=np.uint32), impl="threefry2x32")
    given = jax.device_put((keys, rng.integers(env.num_actions, size=shape, dtype=np.int32)))

    def step(latest: Any, given: Any) -> Any:
        observations, states, *results, _ = jax.vmap(env.step, (0, 0, 0, None))(given[0], latest[0], given[1], params)
        outcome = observations, results
        return ((states, None), outcome) if stores else ((states, outcome), None)

    rollout, latest = jax.jit(partial(jax.lax.scan, step)), step((states, None), [each[0] for each in given])[0]

    def play(given: Any) -> None:
        nonlocal latest
        latest = jax.block_until_ready(rollout(latest, given))[0]

    work = stepping(play, itertools.repeat(given), shape[0] * slots)
    work(2)  # compiles
    return work
