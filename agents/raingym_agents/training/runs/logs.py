"""progress.csv and the TensorBoard log, in forms that carry on cleanly after a resume."""

import contextlib
import csv
import io
import numbers
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter
from torch.utils.tensorboard import SummaryWriter

from raingym.files import InUseError, write_atomically
from raingym_agents.training.runs.checkpoints import Progress

CSV, TENSORBOARD = "progress.csv", "tensorboard"


class Logs(KVWriter):
    """Stable-Baselines3's own CSV writer starts its file afresh. This one keeps the rows up to the checkpoint."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        self._path, self._rows = folder / CSV, progress.rows
        self._board = SummaryWriter(
            str(folder / TENSORBOARD), purge_step=progress.steps + 1 if progress.steps else None
        )

    def write(self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        row = {key: float(value) for key, value in key_values.items() if isinstance(value, numbers.Real)}
        for key, value in row.items():
            self._board.add_scalar(key, value, step)
        self._board.flush()
        self._rows.append({"steps": step, **row})
        text, columns = io.StringIO(), dict.fromkeys(key for each in self._rows for key in each)
        writer = csv.DictWriter(text, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(self._rows)
        with contextlib.suppress(InUseError):  # a spreadsheet has it open; the next write brings it up to date
            write_atomically(self._path, text.getvalue().encode())

    def close(self) -> None:
        self._board.close()
