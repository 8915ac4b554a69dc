"""A checkpoint is a zip file of the learner's members and our own, so one move replaces all of it at once."""

import contextlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from raingym.file_format import FormatError
from raingym.files import write_atomically
from raingym.policies.agents import RUN_POLICY
from raingym.policies.network import Network
from raingym.runs.run import CLOCKS, POINT, SECONDS, STEPS, Point
from raingym.schema import list_of, table
from raingym_agents.training.learners.base import Learner
from raingym_agents.training.recipes.plan import Plan
from raingym_agents.training.runs import run_files

PLAN, PROGRESS = "raingym_plan.json", "raingym_progress.json"


@dataclass
class Progress:
    """What a run has done so far, over all its sittings."""

    steps: int = 0
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    curve: list[Point] = field(default_factory=list)  # the validation scores
    rows: list[dict[str, float]] = field(default_factory=list)  # of progress.csv


def save(folder: Path, learner: Learner, progress: Progress) -> None:
    """Write the checkpoint, and then any policy file that goes with it."""
    plan, data = learner.plan, io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        learner.save(archive)
        archive.writestr(PLAN, json.dumps(asdict(plan)))
        archive.writestr(PROGRESS, json.dumps({**vars(progress), "curve": [each.to_dict() for each in progress.curve]}))
    write_atomically(folder / plan.spec.checkpoint, data.getvalue())
    if isinstance(policy := learner.policy(), Network):
        about = {"name": plan.algo, "keywords": plan.scoring_keywords, "id": plan.id, "seed": plan.seed}
        write_atomically(folder / RUN_POLICY, replace(policy, about={**about, "steps": progress.steps}).to_bytes())


def read_progress(folder: Path, plan: Plan) -> Progress:
    """How far the checkpoint has come, if there is one. It must be of this run, whatever run.json now says."""
    if not (path := folder / plan.spec.checkpoint).exists():
        return Progress()
    with _opened(path) as archive:
        if damaged := archive.testzip():
            raise ValueError(f"{damaged} fails its checksum")
        if PLAN in archive.namelist():  # the first release's have none
            own = run_files.plan_of(json.loads(archive.read(PLAN)))
            if changed := own.with_values(steps=plan.recipe["steps"]).differences(plan):
                raise ValueError(f"it was trained with {changed}")
        return Progress(**_PROGRESS("it", json.loads(archive.read(PROGRESS))))


def restore(folder: Path, learner: Learner, progress: Progress) -> None:
    """Bring a new learner to where its checkpoint is, if there is one."""
    if (path := folder / learner.plan.spec.checkpoint).exists():
        learner.steps = progress.steps
        if learner.trial:
            learner.trial.spend(progress.steps)
        with _opened(path) as archive:
            learner.load(archive)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError) as problem:
        raise FormatError(
            f"{path} is damaged, or is not of the run in its {run_files.RUN}: {problem}. "
            "Move it away to start this run again"
        ) from None


def _checked_row(name: str, row: Any) -> dict[str, float]:
    """Rows go into a CSV file, where text could be taken for a formula."""
    if not all(key[:1].isalpha() and isinstance(value, int | float) for key, value in dict(row).items()):
        raise ValueError("its log holds something other than named numbers")
    return row


_CURVE = list_of(lambda name, point: Point(**POINT(name, point)))
_PROGRESS = table({"steps": STEPS, **dict.fromkeys(CLOCKS, SECONDS), "curve": _CURVE, "rows": list_of(_checked_row)})
