"""A run's folder: making it, finding it, and its plan and result."""

import contextlib
import dataclasses
import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from raingym import games, schema
from raingym.checks import require_extra
from raingym.evaluation.rules import fingerprint
from raingym.file_format import FormatError
from raingym.files import DRAFT_SUFFIX, writable_folder, write_atomically
from raingym.runs import file, folders
from raingym.runs.provenance import provenance
from raingym.runs.run import MAX_NAME, Run
from raingym_agents.training.learners.spec import QUICK
from raingym_agents.training.learners.table import LEARNERS
from raingym_agents.training.recipes import planning
from raingym_agents.training.recipes.plan import Plan

MAX_BYTES = 2**24
RUNS = Path("runs")
FORMAT, VERSION = "raingym run", 1  # of run.json
RUN, RESULT, FAILURE = folders.PLAN, folders.RESULT, folders.FAILURE  # the first is written before the first step


def _read(folder: Path) -> dict[str, Any]:
    """run.json, with only its kind and version checked."""
    document = schema.read(path := folder / RUN, MAX_BYTES)
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise FormatError(f"{path} is not a {FORMAT} file")
    schema.pop_version(path, document, VERSION)
    return document


def plan_of(document: dict[str, Any]) -> Plan:
    return planning.stored(*(document[field.name] for field in dataclasses.fields(Plan)))


def read_plan(folder: Path) -> Plan:
    if not (folder / RUN).is_file():
        raise FileNotFoundError(f"{folder} is not the folder of a run: it has no {RUN}")
    document = _read(folder)
    with schema.checking(folder / RUN):
        return plan_of(document)


def write_plan(folder: Path, plan: Plan, replace: bool = True) -> None:
    about = {"format": FORMAT, "version": VERSION, "name": plan.agent, "rules": fingerprint(plan.id)}
    document = {**about, **dataclasses.asdict(plan), **provenance(*plan.requires)}
    write_atomically(folder / RUN, json.dumps(document, indent=1).encode() + b"\n", replace=replace)


def game_has_changed(folder: Path, plan: Plan) -> bool:
    """Whether the game plays otherwise than when the run began. A run of the first release does not say."""
    return _read(folder).get("rules") not in (None, fingerprint(plan.id))


def read_result(folder: Path) -> Run | None:
    """A finished run's result. None if it has not finished."""
    if not (path := folder / RESULT).exists():
        return None
    run, plan = file.read_result(path), read_plan(folder)
    algo = plan.algo if run.algo == plan.algo[-MAX_NAME:] else run.algo  # a result keeps the end of a long path
    with schema.checking(path):
        its_plan = planning.stored(run.id, algo, run.seed, run.recipe)
    if changed := its_plan.differences(plan):
        raise FormatError(f"{path} is not of the run in its {RUN}: it has {changed}")
    return run


def write_result(folder: Path, run: Run) -> None:
    file.write_result(folder / RESULT, run)
    (folder / FAILURE).unlink(missing_ok=True)


def numbered(name: str) -> Iterator[str]:
    return itertools.chain([name], (f"{name}-{count}" for count in itertools.count(2)))


def start_run(plan: Plan, folder: Path | None = None) -> Path:
    """Make a run's folder: `folder` if that is new or empty, and by default the first free name under runs/."""
    names = numbered(plan.name)
    while folder is None:
        path = writable_folder(RUNS) / next(names)
        with contextlib.suppress(FileExistsError):
            path.mkdir()
            folder = path
    folder = writable_folder(folder)
    if all(entry.name.endswith(DRAFT_SUFFIX) for entry in folder.iterdir()):
        with contextlib.suppress(FileExistsError):  # another command has taken the folder just now
            write_plan(folder, plan, replace=False)
            return folder
    hint = "Add --resume to carry on with its run, or choose" if (folder / RUN).exists() else "Choose"
    raise FileExistsError(f"{folder} is not empty, and a run never overwrites anything. {hint} another --out")


def claim(plan: Plan, folder: Path) -> None:
    """See that the folder is this run's. It may be new."""
    if not (folder / RUN).exists():
        start_run(plan, folder)
    elif changed := read_plan(folder).differences(plan):
        raise ValueError(f"{folder} holds a run with {changed}. Choose another folder")


def latest_run(env_id: str | None, algo: str | None, seed: int | None, budget: str | None = None) -> Path:
    """The newest run under runs/ that matches whatever is given. An unfinished one comes first."""
    env_id, learner = env_id and games.load(env_id).id, algo and algo.lower()
    names = [name for name, spec in LEARNERS.items() if learner in (None, name, spec.algorithm)]

    def matches(folder: Path) -> bool:
        try:
            run = _read(folder)
            with schema.checking(folder / RUN):
                its_budget = run["recipe"].get("budget", QUICK)
        except FormatError:  # only its name can tell now, and resuming it will say what is wrong
            return folder.name.startswith(env_id or "")
        pairs = (env_id, run.get("id")), (seed, run.get("seed")), (budget, its_budget)
        return run.get("algo") in names and all(asked in (None, its) for asked, its in pairs)

    found = [path.parent for path in RUNS.glob(f"*/{RUN}") if matches(path.parent)]
    if not found:
        raise FileNotFoundError(f"There is no such run in {RUNS}/ to resume. If it is elsewhere, give its folder")
    return max(found, key=lambda folder: (not (folder / RESULT).exists(), (folder / RUN).stat().st_mtime_ns))


def require_libraries(plans: Iterable[Plan]) -> None:
    """Say how to install what these runs need, before any of them begins."""
    for algo, packages in {plan.algo: plan.requires for plan in plans}.items():
        require_extra(f"Training with {algo}", "train", *(name.replace("-", "_") for name in packages))
