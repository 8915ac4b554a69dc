"""Noting, while episodes are played, the points and events in each of their stages."""

from collections.abc import Mapping

import numpy as np

from raingym.engine.episode import FRAME_RATE
from raingym.envs.core import Core

STAGE_SECONDS = 5  # the length of a stage, in a game that names no field for them

Stages = Mapping[int, np.ndarray]  # for each stage in which an episode took a step, its points and then its counts


class StageLog:
    """Follows a batch from where it stands. A step belongs to the stage in which it begins."""

    def __init__(self, core: Core) -> None:
        self._core, self._field = core, core.batch.games[core.game.stage or "frame"]
        self._width = 1 if core.game.stage else STAGE_SECONDS * FRAME_RATE
        self._stage, self._totals = self._field.astype(np.int64) // self._width, self._totals_now()
        self._next = (self._stage + 1) * self._width  # the value at which each slot's next stage begins
        self._stages: list[dict[int, np.ndarray]] = [{} for _ in self._stage]

    def note_step(self) -> None:
        if len(moved := (self._field >= self._next).nonzero()[0]):
            self._close(moved)

    def finish(self, slot: int) -> Stages:
        """Call this after a slot's last step, before any `note_step`."""
        self._close(np.array([slot]))
        self._next[slot] = np.iinfo(self._next.dtype).max
        return self._stages[slot]

    def _close(self, slots: np.ndarray) -> None:
        totals = self._totals_now()[slots]
        for slot, gained in zip(slots.tolist(), totals - self._totals[slots], strict=True):
            self._stages[slot][int(self._stage[slot])] = gained
        self._totals[slots], self._stage[slots] = totals, self._field[slots] // self._width
        self._next[slots] = (self._stage[slots] + 1) * self._width

    def _totals_now(self) -> np.ndarray:
        games = self._core.batch.games
        return np.array([games[name] for name in ("score", *self._core.game.counters)], np.int64).T
