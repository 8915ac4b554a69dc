"""What the trainer asks of a learner, and what it gives in return."""

import contextlib
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any
from zipfile import ZipFile

import gymnasium

from raingym_agents.training.recipes.plan import Plan

Metrics = Mapping[str, float]  # for the logs, under names such as "rollout/ep_rew_mean" and "train/value_loss"
AfterUpdate = Callable[[Metrics], None]


class DivergedError(ValueError):
    """A learner's weights are no longer finite. The run stops, and its last checkpoint stays as it was."""


class Learner(ABC):
    """One algorithm. The trainer does all else: the folder, locks, signals, logs, validation and the test."""

    steps: int = 0  # the env steps that it has taken, over all slots and all sittings

    def __init__(self, plan: Plan) -> None:
        """Begin a new run. A learner that is made again from the same plan learns the same."""
        self.plan, self.recipe = plan, plan.recipe
        self.trial = plan.track.start(plan.id, plan.seed) if plan.track else None

    def make_envs(self, num_envs: int, **batch_keywords: Any) -> gymnasium.vector.VectorEnv:
        """A native batch with the run's keywords. On a track, it spends the trial's budget."""
        make = self.trial.make_vec if self.trial else functools.partial(gymnasium.make_vec, self.plan.id)
        return make(num_envs, **batch_keywords | self.plan.training_keywords)

    @staticmethod
    def on_threads(threads: int) -> contextlib.AbstractContextManager[object]:
        """Holds its framework to this many threads. A whole run takes place within it, from `__init__` to the test."""
        return contextlib.nullcontext()

    @abstractmethod
    def learn(self, steps: int, after_update: AfterUpdate) -> None:
        """Learn until one more update would take `self.steps` past `steps`, which is also where schedules end.

        It makes its envs, seeds them from `plan.seeds(self.steps)`, and closes them. It calls `after_update` after
        each update, with `self.steps` up to date. That call may use the other methods, and raises to stop the run.
        """

    @abstractmethod
    def policy(self) -> object:
        """The deterministic policy as it is now, for batches. A `Network` is saved as the run's `model.policy`."""

    def validation_policy(self) -> object:
        """For the learning curve: `policy`, or a quicker copy that differs only in its rounding."""
        return self.policy()

    @abstractmethod
    def save(self, archive: ZipFile) -> None:
        """Add all that `load` needs to a checkpoint. The trainer adds its plan and its progress."""

    @abstractmethod
    def load(self, archive: ZipFile) -> None:
        """Carry on from a checkpoint, whose `steps` the trainer has set. ValueError or KeyError means it is damaged."""
