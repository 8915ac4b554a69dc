"""Timing through the public API: random actions made beforehand, resets included, and runs interleaved with a peer."""

import importlib.util
import itertools
import time
import timeit
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from raingym import games
from raingym.envs.make import make_sb3_env

YARDSTICK = "CartPole-v1"
WARM_FRAMES, WARM_SECONDS = 256, 4  # enough play for a sky to fill with drops, unless that takes too long
ACTION_POOL, ACTION_WINDOWS = 2**18, 512
SLOTS_WEIGHED = 16_384

Row = dict[str, Any]
Work = Callable[[int], int]  # takes so many steps, and returns how many units of work that was


class Clock(NamedTuple):
    rounds: int
    seconds: float  # that one side runs in one round, at least

    def compare(self, work: Work, peer: Work) -> Row:
        """Medians, in units a second. A ratio is of one round's rates, so that the machine's slow moments cancel."""
        sides = [(side, self._steps_for(side)) for side in (work, peer)]
        rates, peer_rates = np.array([[_rate(side, steps) for side, steps in sides] for _ in range(self.rounds)]).T
        figures = {"rate": rates, "peer_rate": peer_rates, "ratio": rates / peer_rates}
        return {name: float(np.median(each)) for name, each in figures.items()}

    def _steps_for(self, work: Work) -> int:
        steps = 2  # always even, since a game that takes one step spends every other on its reset
        while timeit.timeit(partial(work, steps), number=1) < self.seconds:
            steps *= 2
        return steps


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
    if env_id != YARDSTICK:
        envs.set_state(mid_play(env_id, slots, keywords))
    return stepping(envs.step, random_actions(envs.single_action_space, slots), slots, count_games)


def stacked_by_sb3(env_id: str, slots: int, frame_stack: int, **keywords: Any) -> Work:
    """Steps of Stable-Baselines3's `VecFrameStack` around our env for it, in mid-play."""
    envs = make_sb3_env(env_id, slots, seed=0, **keywords)
    stacked = importlib.import_module("stable_baselines3.common.vec_env").VecFrameStack(envs, frame_stack)
    stacked.reset()
    envs.env_method("set_state", mid_play(env_id, slots, keywords))
    return stepping(stacked.step, random_actions(envs.action_space, slots), slots)


def stepping(step: Callable[[Any], Any], actions: Iterator[Any], slots: int, count_games: bool = False) -> Work:
    def work(steps: int) -> int:
        finished = 0
        for action in itertools.islice(actions, steps):
            results = step(action)  # held until the next step returns, as a training loop would
            if count_games:
                finished += int(np.count_nonzero(results[2]))
        return finished if count_games else steps * slots

    return work


def mid_play(env_id: str, slots: int, keywords: dict[str, Any]) -> Any:
    """The state of games that have been played for a while, with the cheapest observations."""
    envs: Any = gymnasium.make_vec(env_id, slots, **{**keywords, "obs_type": "vector", "autoreset_mode": "SameStep"})
    envs.reset(seed=0)
    actions, deadline = random_actions(envs.single_action_space, slots), time.perf_counter() + WARM_SECONDS
    for _ in range(WARM_FRAMES // keywords.get("frameskip", 4)):
        if envs.step(next(actions))[2].mean() > 0.5 or time.perf_counter() > deadline:
            break  # episodes this short have no mid-play to reach
    return envs.get_state()


def unhurried(env_id: str) -> dict[str, bool]:
    """The keywords that keep a game's step to `frameskip` frames."""
    return {"fast_forward": False} if "fast_forward" in games.load(env_id).settings else {}


def bytes_a_slot(env_id: str) -> int:
    """What one more slot adds to the memory that a vector env holds between steps."""
    tracemalloc.start()
    try:
        held, kept = [], []
        for slots in (1, SLOTS_WEIGHED, 2 * SLOTS_WEIGHED):  # the first pays for whatever is made only once
            before = tracemalloc.get_traced_memory()[0]
            kept.append(gymnasium.make_vec(env_id, slots))
            held.append(tracemalloc.get_traced_memory()[0] - before)
    finally:
        tracemalloc.stop()
    return round((held[2] - held[1]) / SLOTS_WEIGHED)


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


class Comparison(NamedTuple):
    """Work on an id, and what it is measured against. Each side has a name, and a function that builds it."""

    id: str
    work: str
    build: Callable[[], Work]
    against: str = "Y"
    build_peer: Callable[[], Work] = partial(batch, YARDSTICK, 4096)
    unit: str = "steps"
    needs: str | None = None  # a package, without which the row has no rates

    @property
    def described(self) -> Row:
        return {"id": self.id, "work": self.work, "unit": self.unit, "against": self.against}

    def measure(self, clock: Clock) -> Row:
        if self.needs and not importlib.util.find_spec(self.needs.lower().replace("-", "_")):
            return self.described | {"needs": self.needs}
        return self.described | clock.compare(self.build(), self.build_peer())
