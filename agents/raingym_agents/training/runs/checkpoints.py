"""A checkpoint is an ordinary model.zip with our own members added, so one move replaces all of it at once."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from raingym.file_format import FormatError
from raingym.files import write_atomically
from raingym_agents.training.recipes.plan import Plan
from raingym_agents.training.runs import results, run_files

PLAN, PROGRESS, BUFFER = "raingym_plan.json", "raingym_progress.json", "raingym_replay_buffer.npz"
# A resumed run begins new episodes, and picks the class of its buffer from `n_steps` as a new one does.
_LEFT_OUT = ("_last_obs", "_last_original_obs", "_last_lstm_states", "replay_buffer_class", "replay_buffer_kwargs")
_BUFFER_ARRAYS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


@dataclass
class Progress:
    """What a run has done so far, over all its sittings."""

    steps: int = 0
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    curve: list[dict[str, float]] = field(default_factory=list)  # the validation scores
    rows: list[dict[str, float]] = field(default_factory=list)  # of progress.csv


def save(path: Path, model: Any, plan: Plan, progress: Progress, with_buffer: bool) -> None:
    data = io.BytesIO()
    model.save(data, exclude=_LEFT_OUT)
    with zipfile.ZipFile(data, "a") as archive:
        archive.writestr(PLAN, json.dumps(asdict(plan)))
        archive.writestr(PROGRESS, json.dumps(asdict(progress)))
        if with_buffer and (buffer := getattr(model, "replay_buffer", None)) is not None:
            arrays = {name: getattr(buffer, name)[: buffer.size()] for name in _BUFFER_ARRAYS}
            with archive.open(BUFFER, "w", force_zip64=True) as member:
                np.savez(member, position=buffer.pos, **arrays)
    write_atomically(path, data.getvalue())


def read_progress(path: Path, plan: Plan | None = None) -> Progress:
    """With a `plan`, the checkpoint must be of that run: the model keeps its own settings, whatever run.json says."""
    try:
        with zipfile.ZipFile(path) as archive:
            if damaged := archive.testzip():
                raise ValueError(f"{damaged} fails its checksum")
            stored = json.loads(archive.read(PROGRESS))
            progress = Progress(**results.checked_progress(stored), rows=[*map(_checked_row, stored["rows"])])
            own = plan and _trained_with(archive, plan)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError) as problem:
        raise FormatError(f"{path} is damaged ({problem}). Move it away to start this run again") from None
    if plan and own and (changed := own.with_steps(plan.recipe["steps"]).differences(plan)):
        raise FormatError(f"{path} is not of the run in its {run_files.RUN}: it was trained with {'; '.join(changed)}")
    return progress


def _trained_with(archive: zipfile.ZipFile, plan: Plan) -> Plan:
    if PLAN in archive.namelist():
        return run_files.plan_of(json.loads(archive.read(PLAN)))
    attributes = dict(json.loads(archive.read("data")))  # an older checkpoint has only the model's own numbers to go by
    told = {key: attributes[key] for key in plan.recipe if isinstance(attributes.get(key), int | float)}
    return replace(plan, recipe={**plan.recipe, **told})


def _checked_row(row: Any) -> dict[str, float]:
    """Rows go into a CSV file, where text could be taken for a formula."""
    if not all(key[:1].isalpha() and isinstance(value, int | float) for key, value in dict(row).items()):
        raise ValueError("its log holds something other than named numbers")
    return row


def restore_buffer(path: Path, model: Any) -> None:
    """Refill an off-policy model's replay buffer, if the checkpoint holds one."""
    with zipfile.ZipFile(path) as archive:
        if BUFFER not in archive.namelist():
            return
        saved, buffer = np.load(io.BytesIO(archive.read(BUFFER))), model.replay_buffer
    count = len(saved["dones"])
    for name in _BUFFER_ARRAYS:
        getattr(buffer, name)[:count] = saved[name]
    buffer.pos, buffer.full = int(saved["position"]), count == buffer.buffer_size
    if count:  # the episodes under way are dropped, so no n-step return may run on into the new ones
        last = buffer.pos - 1
        buffer.timeouts[last] = np.maximum(buffer.timeouts[last], 1 - buffer.dones[last])
        buffer.dones[last] = 1
