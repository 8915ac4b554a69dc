"""The guard on a trial's envs: it counts their steps, and keeps them to the trial's own episodes."""

import os
from collections.abc import Iterable
from typing import NoReturn, Self

import numpy as np

from raingym.checks import counted
from raingym.engine.seeds import FROM_STREAM
from raingym.evaluation.protocol import TEST_SEEDS, VALIDATION_SEEDS

ONE_PROCESS = (
    "A trial counts its steps in one process, so it and its envs cannot be pickled or used in a subprocess. "
    "Start each trial in the process that trains it, and use trial.make_vec(n), which is faster than subprocess envs"
)


class BudgetError(RuntimeError):
    """A step would pass a trial's budget. It is raised before the step is taken."""


class Budget:
    """Each batch takes its steps from `steps_left` itself, since a call would slow a small batch."""

    def __init__(self, steps: int, episode_seeds: range) -> None:
        self.steps_left, self.episode_seeds = steps, episode_seeds
        self._steps, self._why_closed = steps, ""
        if hasattr(os, "register_at_fork"):  # a child has a copy of the count, whose steps the parent would never see
            os.register_at_fork(after_in_child=lambda: self.close(ONE_PROCESS))

    @property
    def steps_taken(self) -> int:
        return self._steps - self.steps_left

    def spend(self, steps: int) -> None:
        if self.steps_left < steps:
            self.refuse_steps(steps)
        self.steps_left -= steps

    def close(self, reason: str) -> None:
        """Allow no more steps, and keep the count of those taken."""
        self._steps, self.steps_left, self._why_closed = self.steps_taken, 0, reason

    def require_open(self) -> None:
        if self._why_closed:
            raise BudgetError(self._why_closed)

    def refuse_steps(self, steps: int) -> NoReturn:
        self.require_open()
        raise BudgetError(
            f"This needs {counted(steps, 'step')}, and the trial has {self.steps_left:,} of its {self._steps:,} left. "
            "Round your training down to whole rollouts, or stop it by trial.steps_left"
        )

    def check(self, episodes: np.ndarray | None, seeds: np.ndarray | None, changes: Iterable[str]) -> None:
        for name in changes:
            raise ValueError(f"A track fixes how the game is played, so a trial's env cannot be given {name}")
        for given in (episodes, seeds):
            for kind, kept in (("test", TEST_SEEDS), ("validation", VALIDATION_SEEDS)):
                if given is not None and _are_in(given, kept).any():
                    raise ValueError(
                        f"A trial's envs never play the {kind} seeds. trial.check(policy) plays validation episodes, "
                        "and trial.finish(name, policy) plays the test episodes"
                    )
        if episodes is not None:
            for seed in episodes[(episodes != FROM_STREAM) & ~_are_in(episodes, self.episode_seeds)]:
                raise ValueError(f"Episode {seed} is not this trial's. Its own are those of trial.episode_seeds")

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError(ONE_PROCESS)


def _are_in(seeds: np.ndarray, within: range) -> np.ndarray:
    return (seeds >= within.start) & (seeds < within.stop)
