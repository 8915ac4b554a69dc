"""Noticing a wrapper that learns while it is scored, as `NormalizeObservation` does unless it is frozen."""

from typing import Any

import numpy as np

from raingym.envs.observations.dicts import rows_of

EPISODES, STEPS = 8, 16  # that are played again
RECORDERS = ("Recorder", "RecordReplay", "RecordVideo", "DataCollector", "Monitor")  # they would store such steps
REASON = "a wrapper kept learning during the evaluation"
ADVICE = (
    "A wrapper kept learning during this evaluation, so the observations were not those of training, and the score may "
    "be far too low. Give it its state from training, and freeze it. For NormalizeObservation, set `obs_rms` to the "
    "saved statistics and `update_running_mean` to False"
)


class LearningCheck:
    """Notes how the first few episodes of a wrapped batch open, and afterwards plays those openings again."""

    def __init__(self, batch: Any, seeds: list[int], first_observations: Any) -> None:
        self._batch, self._seeds, self._watched = batch, seeds, np.arange(len(seeds)) < EPISODES
        self._seen = [flattened(rows_of(first_observations, self._watched))]
        self._actions: list[np.ndarray] = []
        self._steps = 0 if any(name in str(batch.env) for name in RECORDERS) else STEPS

    def note_step(self, actions: np.ndarray, running: np.ndarray, observations: Any) -> None:
        self._last = observations
        if len(self._actions) < self._steps:
            self._actions.append(actions)
            self._seen.append(flattened(rows_of(observations, running & self._watched)))

    def has_learned(self) -> bool:
        """Noise differs as much between two repeats, while a wrapper that learns has drifted more since the start."""
        if np.array_equal(flattened(rows_of(self._last, 0)), flattened(self._batch.core.observe(np.arange(1)))):
            return False  # the wrappers leave observations alone
        first, second = np.concatenate(self._seen), self._repeat()
        if first.shape != second.shape or np.array_equal(first, second):
            return False
        third = self._repeat()
        return third.shape == second.shape and np.nansum(abs(second - first)) > 2 * np.nansum(abs(third - second))

    def _repeat(self) -> np.ndarray:
        running = self._watched
        seen = [flattened(rows_of(self._batch.reset(self._seeds), running))]
        for actions in self._actions:
            observations, ended = self._batch.step(actions, running)
            seen.append(flattened(rows_of(observations, running)))
            running = running & ~ended
        return np.concatenate(seen)


def flattened(observations: Any) -> np.ndarray:
    """A copy of all the numbers in some observations, as one row."""
    if isinstance(observations, dict | tuple):
        parts = observations.values() if isinstance(observations, dict) else observations
        return np.concatenate([flattened(part) for part in parts])
    values = np.asarray(observations)
    return values.astype(np.float32).ravel() if values.dtype.kind in "biuf" else np.empty(0, np.float32)
