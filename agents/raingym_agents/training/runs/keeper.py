"""The bookkeeping between one update and the next: clocks, validation, logs, checkpoints and requests to stop."""

import contextlib
import csv
import importlib.util
import io
import math
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import raingym
from raingym.files import InUseError, write_atomically
from raingym.interrupts import on_stop
from raingym.runs.run import Point
from raingym_agents.training.learners.base import Learner, Metrics
from raingym_agents.training.runs import checkpoints
from raingym_agents.training.runs.checkpoints import Progress

LOG_ROWS = 100  # in a whole run
WRITE_SECONDS = 1.0  # of training between two writes of progress.csv, which is written whole
LAST_SAVE_TRIES = 120  # each of which waits for some seconds

Watcher = Callable[[Progress], None]


class Stopped(KeyboardInterrupt):
    """A signal ended the run, and its checkpoint is up to date."""


class Keeper:
    """One sitting of a run. Its clocks start when it is made, and carry on from those of `progress`."""

    def __init__(self, folder: Path, progress: Progress, *watchers: Watcher) -> None:
        self._folder, self._progress, self._watchers = folder, progress, watchers
        self._cpu_origin = time.process_time() - progress.cpu_seconds
        self._wall_origin = time.monotonic() - progress.wall_seconds
        self._metrics: Metrics = {}
        self._is_stopping = False

    def train(self, learner: Learner) -> None:
        """Have it learn to the end of its plan, and leave a checkpoint of that."""
        self._learner, self._logs = learner, _Logs(self._folder, self._progress)
        with contextlib.closing(self._logs), on_stop(self._ask_to_stop):
            self._note_progress(is_final=False)
            self._saved_at = time.monotonic()
            learner.learn(learner.recipe["steps"], self._after_update)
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
        if time.monotonic() - self._saved_at >= self._learner.recipe["checkpoint_seconds"]:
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
        progress, recipe = self._progress, self._learner.recipe
        before, progress.steps = progress.steps, self._learner.steps
        progress.cpu_seconds = round(time.process_time() - self._cpu_origin, 3)
        progress.wall_seconds = round(time.monotonic() - self._wall_origin, 3)

        def due(times: int) -> bool:
            return is_final or before * times // recipe["steps"] < progress.steps * times // recipe["steps"]

        row = {**self._metrics, "time/cpu_seconds": progress.cpu_seconds, "time/wall_seconds": progress.wall_seconds}
        is_logged = bool(progress.rows) and progress.rows[-1]["steps"] == progress.steps
        needs_point = not progress.curve or (due(recipe["evaluations"]) and progress.curve[-1].steps < progress.steps)
        if recipe["evaluations"] and needs_point:
            row = {"validation/mean_return": self._validate(), **row}
            if is_logged:
                progress.rows.pop()  # the last update's row, which comes again with its score
            self._logs.add(progress.steps, row)
        elif due(LOG_ROWS) and not is_logged:
            self._logs.add(progress.steps, row)
        for watcher in self._watchers:
            watcher(progress)

    def _validate(self) -> float:
        """Score the policy on episodes that no run trains on. The test seeds are played once, when it is over."""
        progress, plan = self._progress, self._learner.plan
        seeds = raingym.VALIDATION_SEEDS[: plan.recipe["evaluation_episodes"]]
        policy = self._learner.validation_policy()
        score = raingym.evaluate(policy, plan.id, seeds=seeds, batched=True, **plan.scoring_keywords).mean_return
        progress.curve.append(Point(progress.steps, score, progress.cpu_seconds, progress.wall_seconds))
        return score


class _Logs:
    """progress.csv, and TensorBoard's log where that is installed. They carry on from the rows of a checkpoint."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        self._path, self._rows, self._written_at, self._board = folder / "progress.csv", progress.rows, -math.inf, None
        if importlib.util.find_spec("tensorboard"):  # whose own writer needs no torch
            from tensorboard.compat.proto.event_pb2 import Event
            from tensorboard.summary.writer.event_file_writer import EventFileWriter

            self._event = Event
            self._board = EventFileWriter(str(folder / "tensorboard"), max_queue_size=1000, flush_secs=1)
            if progress.steps:  # TensorBoard then forgets what a killed sitting logged after its checkpoint
                self._board.add_event(Event(step=progress.steps + 1, session_log={"status": "START"}))

    def add(self, steps: int, metrics: Metrics) -> None:
        row = {name: float(value) for name, value in metrics.items()}
        self._rows.append({"steps": steps, **row})
        if self._board:
            values = [{"tag": name, "simple_value": value} for name, value in row.items()]
            self._board.add_event(self._event(wall_time=time.time(), step=steps, summary={"value": values}))
        if time.monotonic() - self._written_at >= WRITE_SECONDS:
            self._write()

    def close(self) -> None:
        if self._board:
            self._board.close()
        self._write()

    def _write(self) -> None:
        text, columns = io.StringIO(), dict.fromkeys(key for each in self._rows for key in each)
        writer = csv.DictWriter(text, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(self._rows)
        with contextlib.suppress(InUseError):  # a spreadsheet has it open; the next write brings it up to date
            write_atomically(self._path, text.getvalue().encode())
        self._written_at = time.monotonic()
