"""The bookkeeping between one update and the next: clocks, validation, logs, checkpoints and requests to stop."""

import contextlib
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import raingym
from raingym.files import InUseError
from raingym.interrupts import on_stop
from raingym.runs.run import Point
from raingym_agents.training.learners.base import Learner, Metrics
from raingym_agents.training.runs import checkpoints
from raingym_agents.training.runs.checkpoints import Progress
from raingym_agents.training.runs.logs import Logs

LOG_ROWS = 100  # in a whole run
LAST_SAVE_TRIES = 120  # each of which waits for some seconds

Watcher = Callable[[Progress], None]


class Stopped(KeyboardInterrupt):
    """A signal ended the run, and its checkpoint is up to date."""


class Keeper:
    """One sitting of a run. Its clocks start when it is made, and carry on from those of `progress`."""

    _learner: Learner
    _logs: Logs

    def __init__(self, folder: Path, progress: Progress, watcher: Watcher) -> None:
        self._folder, self._progress, self._watcher = folder, progress, watcher
        self._cpu_origin = time.process_time() - progress.cpu_seconds
        self._wall_origin = time.monotonic() - progress.wall_seconds
        self._metrics: Metrics = {}
        self._is_stopping = False

    def train(self, learner: Learner) -> None:
        """Have it learn to the end of its plan, and leave a checkpoint of that."""
        self._learner, self._logs = learner, Logs(self._folder, self._progress)
        with contextlib.closing(self._logs), on_stop(self._ask_to_stop):
            self._note_progress(is_final=False)
            self._saved_at = time.monotonic()
            learner.learn(learner.plan.recipe["steps"], self._after_update)
            self._note_progress(is_final=True)
            self._save_last()
        if self._is_stopping:
            raise Stopped

    def _ask_to_stop(self) -> None:
        self._is_stopping = True

    def _after_update(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._note_progress(is_final=False)
        if self._is_stopping:
            self._save_last()
            raise Stopped
        if time.monotonic() - self._saved_at >= self._learner.plan.recipe["checkpoint_seconds"]:
            with contextlib.suppress(InUseError):  # the next one will do
                checkpoints.save(self._folder, self._learner, self._progress)
            self._saved_at = time.monotonic()  # and not before the save, which may take longer than the interval

    def _save_last(self) -> None:
        """No later checkpoint will make up for this one, so it waits for a reader to let go of the file."""
        for _ in range(LAST_SAVE_TRIES):
            try:
                return checkpoints.save(self._folder, self._learner, self._progress)
            except InUseError as problem:
                warnings.warn(f"Waiting to save {problem.filename}. Close whatever has it open", stacklevel=1)
        checkpoints.save(self._folder, self._learner, self._progress)

    def _note_progress(self, is_final: bool) -> None:
        progress, recipe = self._progress, self._learner.plan.recipe
        before, progress.steps = progress.steps, self._learner.steps
        progress.cpu_seconds = round(time.process_time() - self._cpu_origin, 3)
        progress.wall_seconds = round(time.monotonic() - self._wall_origin, 3)

        def due(times: int) -> bool:
            return is_final or before * times // recipe["steps"] < progress.steps * times // recipe["steps"]

        validated = {}
        is_new = not progress.curve or (due(recipe["evaluations"]) and progress.curve[-1].steps < progress.steps)
        if recipe["evaluations"] and is_new:
            validated["validation/mean_return"] = self._validate()
        if progress.rows and progress.rows[-1]["steps"] == progress.steps and validated:
            progress.rows.pop()  # the last update's row, which comes again with its score
        if validated or (due(LOG_ROWS) and not (progress.rows and progress.rows[-1]["steps"] == progress.steps)):
            clocks = {"time/cpu_seconds": progress.cpu_seconds, "time/wall_seconds": progress.wall_seconds}
            self._logs.add(progress.steps, {**validated, **self._metrics, **clocks})
        self._watcher(progress)

    def _validate(self) -> float:
        """Score the policy on episodes that no run trains on. The test seeds are played once, when it is over."""
        progress, plan = self._progress, self._learner.plan
        seeds = raingym.VALIDATION_SEEDS[: plan.recipe["evaluation_episodes"]]
        policy = self._learner.validation_policy()
        score = raingym.evaluate(policy, plan.id, seeds=seeds, batched=True, **plan.policy_keywords).mean_return
        progress.curve.append(Point(progress.steps, score, progress.cpu_seconds, progress.wall_seconds))
        return score
