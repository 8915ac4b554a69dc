"""Other suites' games, for those that are installed. They are different games, so the comparison is a rough one."""

import importlib
import importlib.metadata
import importlib.util
import itertools
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from raingym_cli.speed.simulation import gymnax_game
from raingym_cli.speed.timing import Work, random_actions, stepping


class Peer(NamedTuple):
    """Each counts steps, and each step is one frame."""

    package: str
    game: str
    slots: int
    observation: str
    threads: str
    build: Callable[[int], Work]

    @property
    def version(self) -> str | None:
        """None if it is not installed."""
        return importlib.metadata.version(self.package) if importlib.util.find_spec(self.package) else None


def _stepping(step: Callable[[np.ndarray], Any], choices: int, slots: int, dtype: Any = np.int32) -> Work:
    batches = itertools.islice(random_actions(gymnasium.spaces.Discrete(choices), slots), 64)
    return stepping(step, itertools.cycle([batch.astype(dtype) for batch in batches]), slots)


def _minatar(game: str, slots: int) -> Work:
    env = importlib.import_module("minatar").Environment(game)

    def step(action: np.ndarray) -> None:
        if env.act(action[0])[1]:
            env.reset()
        env.state()

    return _stepping(step, env.num_actions(), slots)


def _envpool(game: str, slots: int) -> Work:
    envs = importlib.import_module("envpool").make_gymnasium(game, num_envs=slots)
    envs.reset()
    return _stepping(envs.step, envs.action_space.n, slots)


def _pufferlib(game: str, slots: int) -> Work:
    module = importlib.import_module(f"pufferlib.ocean.{game.lower()}.{game.lower()}")
    envs = getattr(module, game)(num_envs=slots, frameskip=1)
    envs.reset()
    return _stepping(envs.step, envs.single_action_space.n, slots)


PEERS = (
    Peer("gymnax", "Catch-bsuite", 4096, "10 x 5 grid", "all", partial(gymnax_game, "Catch-bsuite")),
    Peer("gymnax", "Breakout-MinAtar", 4096, "10 x 10 x 4 grid", "all", partial(gymnax_game, "Breakout-MinAtar")),
    Peer("minatar", "breakout", 1, "10 x 10 x 4 grid", "1", partial(_minatar, "breakout")),
    Peer("envpool", "CartPole-v1", 4096, "4 floats", "all", partial(_envpool, "CartPole-v1")),
    Peer("envpool", "BigfishEasy-v0", 256, "64 x 64 RGB", "all", partial(_envpool, "BigfishEasy-v0")),
    Peer("pufferlib", "Pong", 4096, "8 floats", "1", partial(_pufferlib, "Pong")),
    Peer("pufferlib", "Breakout", 4096, "118 floats", "1", partial(_pufferlib, "Breakout")),
)
