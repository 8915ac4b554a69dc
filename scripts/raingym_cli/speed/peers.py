"""raingym beside other code on the same rules: other suites' CartPole, and our games in C. Pixels have no such peer.

Where the peer overwrites its last step's arrays, so does raingym, with `copy=False`.
"""

import contextlib
import dataclasses
import importlib.metadata
import itertools
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import gymnasium
import numpy as np

import raingym
from raingym import games
from raingym_cli.speed import c_ports, simulation, timing
from raingym_cli.speed.timing import Clock, Comparison, Row, Work, batch, random_actions, stepping

CARTPOLE, THEIR_CARTPOLE = "RaingymCartPole-v0", timing.YARDSTICK
SLOTS, PIXEL_SLOTS = 4096, 256


def measure(ids: Sequence[str], clock: Clock) -> Iterator[Row]:
    for each in comparisons(ids):
        try:
            row = each.measure(clock)
            yield row | {"version": importlib.metadata.version(each.needs)} if each.needs and "rate" in row else row
        except Exception as problem:  # another project's release, or a missing compiler, must not cost the other rows
            yield each.described | {"error": f"{type(problem).__name__}: {problem}"}


def comparisons(ids: Sequence[str]) -> Iterator[Comparison]:
    yield from _of_cartpole()
    ported = [env_id for env_id in c_ports.PORTS if env_id in ids]
    for env_id, frameskip, flags in itertools.product(ported, (1, 4), c_ports.BUILDS):
        ours = partial(batch, env_id, SLOTS, frameskip=frameskip, copy=False)
        theirs = partial(_in_c, env_id, flags, frameskip)
        yield Comparison(env_id, f"{SLOTS:,} slots, frameskip={frameskip}", ours, f"C {flags}", theirs)
    for env_id in ported:
        ours = partial(batch, env_id, PIXEL_SLOTS, obs_type="pixels", pixel_size=64, frameskip=1)
        theirs, work = partial(_envpool, "BigfishEasy-v0", PIXEL_SLOTS), f"{PIXEL_SLOTS} slots, 64 x 64 pixels"
        yield Comparison(env_id, work, ours, "EnvPool's BigFish, another game", theirs, needs="envpool")


def _of_cartpole() -> Iterator[Comparison]:
    ours, gymnax = partial(_our_cartpole, batch), partial(simulation.gymnax_game, THEIR_CARTPOLE, SLOTS)
    for slots in (SLOTS, 64, 65_536):
        beside, reusing = partial(Comparison, CARTPOLE, f"{slots:,} slots"), partial(ours, slots, copy=False)
        yield beside(reusing, "PufferLib", partial(_pufferlib, slots), needs="pufferlib")
        yield beside(partial(ours, slots), "Gymnasium", partial(batch, THEIR_CARTPOLE, slots), needs="gymnasium")
        if slots == SLOTS:
            yield beside(reusing, "gymnax", gymnax, needs="gymnax")
            yield beside(partial(ours, slots), "EnvPool", partial(_envpool, THEIR_CARTPOLE, slots), needs="envpool")
            yield beside(partial(ours, slots), "checked=False", partial(_our_cartpole, _unchecked, slots))
    scan = partial(_our_cartpole, simulation.ours_in_jax, SLOTS)
    yield Comparison(CARTPOLE, f"{SLOTS:,} slots, JAX scan", scan, "gymnax", gymnax, needs="gymnax")


def _our_cartpole(build: Callable[..., Work], slots: int, **keywords: Any) -> Work:
    """The example game, as a user would run it."""
    if CARTPOLE not in gymnasium.registry:
        sys.path.insert(0, str(c_ports.in_checkout("examples", "cartpole")))
        raingym.register(CARTPOLE, "cartpole:CARTPOLE")
    return build(CARTPOLE, slots, frameskip=1, **keywords)


def _unchecked(env_id: str, slots: int, **keywords: Any) -> Work:
    raingym.register(f"Unchecked{env_id}", dataclasses.replace(games.load(env_id), checked=False))
    return batch(f"Unchecked{env_id}", slots, **keywords)


def _in_c(env_id: str, flags: str, frameskip: int) -> Work:
    port = c_ports.Port(env_id, flags, SLOTS, frameskip)
    port.reset(seed=0)
    work = stepping(port.step, random_actions(port.single_action_space, SLOTS), SLOTS)
    work(timing.WARM_FRAMES // frameskip)
    return work


def _envpool(game: str, slots: int) -> Work:
    envs = importlib.import_module("envpool").make_gymnasium(game, num_envs=slots, num_threads=1)
    envs.reset()
    return _stepping(envs.step, envs.action_space, slots, np.int32)


def _pufferlib(slots: int) -> Work:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # it leaves a link in the working folder
        module = importlib.import_module("pufferlib.ocean.cartpole.cartpole")
    envs = module.Cartpole(num_envs=slots, report_interval=sys.maxsize)  # by default it sums its logs at every step
    envs.reset()
    return _stepping(envs.step, envs.single_action_space, slots, np.float32)


def _stepping(step: Callable[[np.ndarray], Any], space: gymnasium.Space, slots: int, dtype: Any) -> Work:
    """With actions of the type that the suite keeps, so that it need not convert them."""
    batches = itertools.islice(random_actions(space, slots), 64)
    work = stepping(step, itertools.cycle([each.astype(dtype) for each in batches]), slots)
    work(16)  # so that CartPole's episodes have begun to end
    return work
