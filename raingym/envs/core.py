"""The core of one id, and its steps. The envs and the simulator are thin classes over it."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from raingym.engine.batch import Actions, Outputs, new_results
from raingym.engine.entry import NO_FLOATS, NO_INTS
from raingym.engine.loop import EPISODE_SEED, IS_SUCCESS, SCORE, TERMINATED, TRUNCATED
from raingym.engine.records import take
from raingym.envs.actions import write_axes
from raingym.envs.base_core import BaseCore, Indices, Share, Stepped
from raingym.envs.observations.dicts import Observations, rows_of
from raingym.envs.snapshot import State
from raingym.envs.task import Task

_WHOLE_NUMBERS = (int, np.integer)


class Core(Task, BaseCore):
    """It is its own only task. In a small batch, each call that a step makes counts."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.closed = self.reuses = False
        self.results = new_results(1)  # of the last `step_one`

    @property
    def tasks(self) -> Sequence[Task]:
        return (self,)

    @property
    def steps(self) -> np.ndarray:
        return self.batch.steps

    def shares(self, slots: np.ndarray) -> list[Share]:
        return [(self, slots, slots if slots is self.everyone else np.arange(len(slots)))]

    def locate(self, slot: int) -> tuple[Task, int]:
        return self, slot

    def get_state(self, indices: Indices) -> State:
        self.batch.require_reset("get_state")
        return State(self.game, take(self.batch.games, self.select(indices)))

    def frames(self, action: Any) -> Iterator[np.ndarray]:
        """The entity table after each frame that the first slot would play for this action. Nothing is changed."""
        return self.batch.frames(0, self.actions(action, ()))

    def step(self, actions: Any) -> Stepped:
        """Step the whole batch."""
        if self.closed:
            self.require_open("step")
        checked = self.actions(actions, (self.size,))
        results, seen, out, terminated, truncated, score, seed, won = self._room if self.reuses else self._new_room()
        ended = self.batch.step(checked, results, out) if out else self.play(checked, results, seen)
        info = {"score": score, "episode_seed": seed, "is_success": won}
        if self.more_info:
            info.update(self.info_of(self.batch.games, self.more_info))
        return seen, results[0], terminated, truncated, info, ended

    def step_one(self, action: Any) -> tuple[Observations, bool]:
        """Step a batch of one slot, and return its observation and whether it has ended. The rest is in `results`."""
        choices, steering, row, out, first = self._room_for_one
        checked = None
        if isinstance(action, _WHOLE_NUMBERS):
            checked = choices.get(action)
        elif steering and write_axes(action, row):
            checked = steering
        elif type(action) is np.ndarray and not action.ndim and action.dtype.kind == "i":
            checked = choices.get(action.item())  # Stable-Baselines3's `predict` gives such arrays
        checked = checked or self.actions(action, ())
        if first is None:
            observations = self.observer.empty(1)
            ended = self.play(checked, self.results, observations)
            return rows_of(observations, 0), ended > 0
        ended = self.batch.step(checked, self.results, out)
        if self.stack:
            self.stack.push()
        return first.copy(), ended > 0

    @functools.cached_property
    def _room_for_one(self) -> tuple[dict[Any, Actions], Actions | None, memoryview, Outputs, np.ndarray | None]:
        """Each discrete action, a continuous one and its row, the entry's outputs, and a direct step's observation."""
        count, axes = 0 if self.continuous else len(self.action_names), np.empty((1, len(self.game.axes)), np.float32)
        choices = {action: (np.array([action], np.int64), NO_FLOATS, 1) for action in range(count)}
        steering = (NO_INTS, axes, 1) if self.continuous and not self.shared_spaces else None
        frames, out = self.observer.new(1)
        if self.stack and self.is_direct:
            frames, out = self.stack.frames, self.observer.types.outputs(self.stack.incoming)
        return choices, steering, axes[0].data, out, frames[0] if self.is_direct else None

    def _new_room(self) -> tuple[Any, ...]:
        """The arrays that a step fills, and their parts. `out` is None unless the entry can write the observations."""
        _, flags, numbers = results = new_results(self.size)
        is_plain = self.is_direct and not self.stack
        seen, out = self.observer.new(self.size) if is_plain else (self.observer.empty(self.size), None)
        terminated, truncated, won = flags[TERMINATED], flags[TRUNCATED], flags[IS_SUCCESS]
        return results, seen, out, terminated, truncated, numbers[SCORE], numbers[EPISODE_SEED], won

    _room = functools.cached_property(_new_room)
