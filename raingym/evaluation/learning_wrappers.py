"""Noticing a wrapper that learns while it is scored, as `NormalizeObservation` does unless it is frozen."""

from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from raingym.envs.observations.dicts import rows_of

EPISODES, STEPS = 8, 16  # that are played again
SHARE = 0.75  # of those episodes, which must have drifted
RECORDERS = ("Recorder", "RecordReplay", "RecordVideo", "DataCollector", "Monitor")  # they would store such steps
NORMALIZERS = gymnasium.wrappers.NormalizeObservation, gymnasium.wrappers.vector.NormalizeObservation
ACTION_WRAPPERS = gymnasium.ActionWrapper, gymnasium.vector.VectorActionWrapper
REASON = "a wrapper kept learning during the evaluation"
ADVICE = (
    "A wrapper kept learning during this evaluation, so the observations or actions were not those of training, and "
    "the score may be far too low. Give it its state from training, and freeze it. For NormalizeObservation, set "
    "`obs_rms` to the saved statistics and `update_running_mean` to False"
)

Opening = list[np.ndarray]  # the first observations of one episode


class LearningCheck:
    """Notes how the first few episodes of a wrapped batch open, and afterwards plays those openings again."""

    def __init__(self, batch: Any, seeds: list[int], first_observations: Any) -> None:
        self._batch, self._seeds, self._watched = batch, seeds, np.arange(len(seeds)) < EPISODES
        self._openings = self._begun(first_observations)
        self._actions: list[np.ndarray] = []
        self._steps = 0 if any(name in str(batch.env) for name in RECORDERS) else STEPS

    def note_step(self, actions: np.ndarray, running: np.ndarray, observations: Any) -> None:
        self._last = observations
        if len(self._actions) < self._steps:
            self._actions.append(actions)
            _extend(self._openings, observations, running)

    def has_learned(self) -> bool:
        """Noise differs as much between two repeats, while a wrapper that learns has drifted more since the start.

        Rare noise can look like that in one episode, so most of the episodes must show it.
        """
        layers = list(_layers(self._batch.env))
        if any(isinstance(layer, NORMALIZERS) and layer.update_running_mean for layer in layers):
            return True  # even if it began with so many samples that short episodes show no drift
        is_raw = np.array_equal(flattened(rows_of(self._last, 0)), flattened(self._batch.core.observe(np.arange(1))))
        if is_raw and not any(isinstance(layer, ACTION_WRAPPERS) for layer in layers):
            return False  # and a wrapper that only keeps a log is spared the repeats
        second = self._repeat()
        if not (drifts := _distances(self._openings, second)).any():
            return False
        return bool(np.mean(drifts > 2 * _distances(second, self._repeat())) >= SHARE)

    def _begun(self, observations: Any) -> list[Opening]:
        return [[flattened(rows_of(observations, slot))] for slot in range(self._watched.sum())]

    def _repeat(self) -> list[Opening]:
        running, openings = self._watched, self._begun(self._batch.reset(self._seeds))
        for actions in self._actions:
            observations, ended = self._batch.step(actions, running)
            _extend(openings, observations, running)
            running = running & ~ended
        return openings


def _extend(openings: list[Opening], observations: Any, running: np.ndarray) -> None:
    for slot, opening in enumerate(openings):
        if running[slot]:
            opening.append(flattened(rows_of(observations, slot)))


def _distances(openings: list[Opening], others: list[Opening]) -> np.ndarray:
    """For each episode, how far apart its two openings are while both last."""
    pairs = zip(openings, others, strict=True)
    return np.array([sum(np.nansum(abs(a - b)) for a, b in zip(*pair, strict=False)) for pair in pairs])


def _layers(env: Any) -> Iterator[Any]:
    while env is not None:
        yield env
        env = getattr(env, "env", None)


def flattened(observations: Any) -> np.ndarray:
    """A copy of all the numbers in some observations, as one row."""
    if isinstance(observations, dict | tuple):
        parts = observations.values() if isinstance(observations, dict) else observations
        return np.concatenate([flattened(part) for part in parts])
    values = np.asarray(observations)
    return values.astype(np.float32).ravel() if values.dtype.kind in "biuf" else np.empty(0, np.float32)
