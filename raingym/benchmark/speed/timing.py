"""Timing through the public API: random actions made beforehand, resets included, and runs interleaved with a peer."""

import itertools
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium
import numpy as np

YARDSTICK, YARDSTICK_SLOTS = "CartPole-v1", 4096
WARM_FRAMES, WARM_SECONDS = 256, 4  # enough play for a sky to fill with drops, unless that takes too long
ACTION_POOL, ACTION_WINDOWS = 2**18, 512

Work = Callable[[int], int]  # takes so many steps, and returns how many units of work that was


class Rates(NamedTuple):
    """Medians over the rounds."""

    rate: float  # units a second
    peer_rate: float
    ratio: float  # of each round's two rates, so that a slow moment of the machine cancels out


class Clock(NamedTuple):
    rounds: int
    seconds: float  # that one side runs in one round, at least

    def compare(self, work: Work, peer: Work) -> Rates:
        sides = [(side, self._steps_for(side)) for side in (work, peer)]
        rounds = [[_rate(side, steps) for side, steps in sides] for _ in range(self.rounds)]
        return Rates(*map(statistics.median, zip(*((own, other, own / other) for own, other in rounds), strict=True)))

    def _steps_for(self, work: Work) -> int:
        steps = 2  # always even, since a game that takes one step spends every other on its reset
        while True:
            began = time.perf_counter()
            work(steps)
            if time.perf_counter() - began >= self.seconds:
                return steps
            steps *= 2


def _rate(work: Work, steps: int) -> float:
    began = time.perf_counter()
    return work(steps) / (time.perf_counter() - began)


def random_actions(space: gymnasium.Space, slots: int) -> "itertools.cycle[np.ndarray]":
    """Batches of actions without end. They are windows on one pool, so that large batches take little memory."""
    rng, size = np.random.default_rng(0), slots + ACTION_POOL
    if isinstance(space, gymnasium.spaces.Discrete):
        pool: np.ndarray = rng.integers(space.n, size=size)
    else:
        pool = rng.uniform(-1, 1, (size, *(space.shape or ()))).astype(np.float32)
    return itertools.cycle([pool[start : start + slots] for start in rng.integers(ACTION_POOL, size=ACTION_WINDOWS)])


def batch(env_id: str, slots: int, count_games: bool = False, **keywords: Any) -> Work:
    """Steps of `gym.make_vec`, in mid-play. The unit is one slot's step, or else a finished game."""
    envs: Any = gymnasium.make_vec(env_id, num_envs=slots, **keywords)
    envs.reset(seed=0)
    actions = random_actions(envs.single_action_space, slots)
    if env_id != YARDSTICK:
        _warm_up(envs, env_id, keywords, actions)

    def work(steps: int) -> int:
        games = 0
        for action in itertools.islice(actions, steps):
            results = envs.step(action)  # held until the next step returns, as a training loop would
            if count_games:
                games += int(np.count_nonzero(results[2]))
        return games if count_games else steps * slots

    return work


def _warm_up(envs: Any, env_id: str, keywords: dict[str, Any], actions: Any) -> None:
    """Bring the games to mid-play, in a twin with the cheapest observations if these are costly."""
    costly = keywords.get("obs_type", "vector") != "vector"
    twin: Any = gymnasium.make_vec(env_id, envs.num_envs, **{**keywords, "obs_type": "vector"}) if costly else envs
    twin.reset(seed=0)
    deadline = time.perf_counter() + WARM_SECONDS
    for _ in range(WARM_FRAMES // keywords.get("frameskip", 4)):
        if twin.step(next(actions))[2].mean() > 0.5 or time.perf_counter() > deadline:
            break  # episodes this short have no mid-play to reach
    if costly:
        envs.set_state(twin.get_state())


def single(env_id: str, **keywords: Any) -> Work:
    """Steps of `gym.make`, with its usual wrappers."""
    env = gymnasium.make(env_id, **keywords)
    env.reset(seed=0)
    actions = itertools.cycle(next(random_actions(env.action_space, 10_000)))

    def work(steps: int) -> int:
        for action in itertools.islice(actions, steps):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return steps

    return work


def yardstick() -> Work:
    """The work whose rate is Y."""
    return batch(YARDSTICK, YARDSTICK_SLOTS)
