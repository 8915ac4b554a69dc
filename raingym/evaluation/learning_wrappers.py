"""Noticing a wrapper that learns while it is scored, as `NormalizeObservation` does unless it is frozen."""

import contextlib
import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gymnasium
import numpy as np

from raingym.envs.observations.dicts import rows_of
from raingym.policies.calls import copy_of
from raingym.policies.policy import Observations, warn

EPISODES = 8  # that are played again
OPENING = 16  # steps, which are all compared. After them, the steps that are compared lie ever further apart
LOOKS = frozenset({*range(OPENING + 1), *(int(OPENING * 1.2**power) for power in range(100))})
MARGINS = (2, 4)  # by which drift must pass noise: in the opening, and later, when chance has parted the games
SHARE = 0.75  # of the episodes, which must have drifted
RECORDERS = ("Recorder", "RecordReplay", "RecordVideo", "DataCollector", "Monitor")  # they would store the repeats
NORMALIZERS = gymnasium.wrappers.NormalizeObservation, gymnasium.wrappers.vector.NormalizeObservation
REASON = "a wrapper kept learning during the evaluation"
ADVICE = (
    "A wrapper kept learning during this evaluation, so the observations or actions were not those of training, and "
    "the score may be far too low. Give it its state from training, and freeze it. For NormalizeObservation, set "
    "`obs_rms` to the saved statistics and `update_running_mean` to False"
)


class Witness:
    """Stands before a wrapped env, and notes the actions and some observations of its first `count` episodes."""

    def __init__(self, env: Any, count: int) -> None:
        self._env, self._is_vector = env, isinstance(env.unwrapped, gymnasium.vector.VectorEnv)
        self._count = min(count, env.unwrapped.num_envs) if self._is_vector else 1

    def reset(self, **keywords: Any) -> Any:
        self._start, self._actions = copy.deepcopy(keywords), list[Any]()
        self._running = np.ones(self._count, bool)
        self._seen: list[dict[int, np.ndarray]] = [{} for _ in self._running]  # for each episode, by step
        result = self._env.reset(**keywords)
        self._look(result[0])
        return result

    def step(self, action: Any) -> Any:
        if not self._running.any():
            return self._env.step(action)
        self._actions.append(copy_of(action)[()])
        observations, _, terminated, truncated, _ = result = self._env.step(action)
        if len(self._actions) in LOOKS:
            self._look(observations)
        self._running &= ~np.atleast_1d(terminated | truncated)[: self._count]
        return result

    def drifts(self, bare: Callable[[], Any]) -> np.ndarray:
        """For each episode, whether the wrapper has changed since: in the opening, and later.

        Noise differs as much between two repeats, while a wrapper that learns has drifted more since the start.
        """
        none = np.zeros((self._count, len(MARGINS)), bool)
        if any(isinstance(layer, NORMALIZERS) and layer.update_running_mean for layer in layers_of(self._env)):
            return ~none  # even if it began with so many samples that short episodes show no drift
        if self._changes_nothing(bare):
            return none  # and a wrapper that only keeps a log is spared the repeats
        # A repeat stops short of the last step, so that no log gains an episode.
        actions = [] if any(name in str(self._env) for name in RECORDERS) else self._actions[:-1]
        second = self._again(self._env, actions)
        if not (drift := self._distances(second)).any():
            return none
        return drift > MARGINS * second._distances(self._again(self._env, actions))

    def _changes_nothing(self, bare: Callable[[], Any]) -> bool:
        try:
            with contextlib.closing(bare()) as env:
                return not self._distances(self._again(env, self._actions)).any()
        except (ValueError, TypeError):  # its actions or observations are not even of the game's shape
            return False

    def _again(self, env: Any, actions: Sequence[Any]) -> "Witness":
        other = Witness(env, self._count)
        other.reset(**self._start)
        for action in actions:
            if other._running.any():
                other.step(action)
        return other

    def _look(self, observations: Observations) -> None:
        for slot in np.flatnonzero(self._running):
            own = rows_of(observations, slot) if self._is_vector else observations
            self._seen[slot][len(self._actions)] = _flattened(own)

    def _distances(self, other: "Witness") -> np.ndarray:
        """For each episode, how far apart its observations are while both last: in the opening, and later."""
        distances = np.zeros((self._count, len(MARGINS)))
        for slot, (ours, theirs) in enumerate(zip(self._seen, other._seen, strict=True)):
            for step in ours.keys() & theirs.keys():
                if ours[step].shape != theirs[step].shape:
                    raise ValueError("A wrapper's observations changed their shape")
                distances[slot, int(step > OPENING)] += np.nansum(abs(ours[step] - theirs[step]))
        return distances


def doubts(drifts: Sequence[np.ndarray]) -> list[str]:
    """The reason, if most episodes have drifted, since rare noise can look like drift in one. It warns of it."""
    if not drifts or (np.mean(drifts, axis=0) < SHARE).all():
        return []
    warn(ADVICE)
    return [REASON]


def layers_of(env: Any) -> Iterator[Any]:
    while env is not None:
        yield env
        env = getattr(env, "env", None)


def _flattened(observations: Observations) -> np.ndarray:
    """A copy of all the numbers in some observations, as one row."""
    if isinstance(observations, dict | tuple):
        parts = observations.values() if isinstance(observations, dict) else observations
        return np.concatenate([_flattened(part) for part in parts])
    values = np.asarray(observations)
    return values.astype(np.float32).ravel() if values.dtype.kind in "biuf" else np.empty(0, np.float32)
