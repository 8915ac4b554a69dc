"""progress.csv and the TensorBoard log, in forms that carry on cleanly after a resume."""

import contextlib
import csv
import importlib.util
import io
import math
import time
from pathlib import Path

from raingym.files import InUseError, write_atomically
from raingym_agents.training.learners.base import Metrics
from raingym_agents.training.runs.checkpoints import Progress

CSV, TENSORBOARD = "progress.csv", "tensorboard"
WRITE_SECONDS = 1.0  # of training between two writes of the CSV file, which is written whole


class Logs:
    """Adds rows to those that a checkpoint has kept. There is a TensorBoard log where that package is installed."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        self._path, self._rows, self._written_at = folder / CSV, progress.rows, -math.inf
        self._board = _Board(folder / TENSORBOARD, progress.steps) if importlib.util.find_spec("tensorboard") else None

    def add(self, steps: int, metrics: Metrics) -> None:
        row = {name: float(value) for name, value in metrics.items()}
        self._rows.append({"steps": steps, **row})
        if self._board:
            self._board.add(steps, row)
        if time.monotonic() - self._written_at >= WRITE_SECONDS:
            self._write()

    def close(self) -> None:
        if self._board:
            self._board.writer.close()
        self._write()

    def _write(self) -> None:
        text, columns = io.StringIO(), dict.fromkeys(key for each in self._rows for key in each)
        writer = csv.DictWriter(text, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(self._rows)
        with contextlib.suppress(InUseError):  # a spreadsheet has it open; the next write brings it up to date
            write_atomically(self._path, text.getvalue().encode())
        self._written_at = time.monotonic()


class _Board:
    """TensorBoard's own writer, which needs no torch."""

    def __init__(self, folder: Path, steps_done: int) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        self.writer, self._event = EventFileWriter(str(folder), max_queue_size=1000, flush_secs=1), Event
        if steps_done:  # TensorBoard then forgets what a killed sitting logged after its checkpoint
            self.writer.add_event(Event(step=steps_done + 1, session_log={"status": "START"}))

    def add(self, steps: int, row: Metrics) -> None:
        values = [{"tag": name, "simple_value": value} for name, value in row.items()]
        self.writer.add_event(self._event(wall_time=time.time(), step=steps, summary={"value": values}))
