"""The JSON files of runs and sweeps, and the folder of a run."""

import contextlib
import dataclasses
import itertools
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from raingym import games, schema
from raingym.file_format import FormatError
from raingym.files import DRAFT_SUFFIX, writable_folder, write_atomically
from raingym.policies.sb3.files import require_training
from raingym.runs.provenance import provenance as measured_on
from raingym_agents.training.recipes import algos, planning
from raingym_agents.training.recipes.plan import Plan
from raingym_agents.training.runs import results
from raingym_agents.training.runs.results import Result

VERSION = 1  # of all these files
MAX_BYTES = 2**28
RUNS = Path("runs")
RUN, RESULT = "run.json", "result.json"  # written before the first step, and after the last
NEEDED = ("stable_baselines3", "torch", "tensorboard")  # to train


def write(path: Path, kind: str, contents: dict[str, Any], indent: int | None = 1, replace: bool = True) -> None:
    document = {"format": f"raingym {kind}", "version": VERSION, **contents}
    write_atomically(path, json.dumps(document, indent=indent).encode() + b"\n", replace=replace)


def read(path: Path, kind: str) -> dict[str, Any]:
    """A file's contents, with only its kind and version checked."""
    document = schema.read(path, MAX_BYTES)
    if not isinstance(document, dict) or document.pop("format", None) != f"raingym {kind}":
        raise FormatError(f"{path} is not a raingym {kind} file")
    schema.pop_version(path, document, VERSION)
    return document


def plan_of(document: dict[str, Any]) -> Plan:
    return planning.stored(*(document[field.name] for field in dataclasses.fields(Plan)))


def read_plan(folder: Path) -> Plan:
    if not (folder / RUN).is_file():
        raise FileNotFoundError(f"{folder} is not the folder of a run: it has no {RUN}")
    document = read(folder / RUN, "run")
    with schema.checking(folder / RUN):
        return plan_of(document)


def write_plan(folder: Path, plan: Plan, replace: bool = True) -> None:
    write(folder / RUN, "run", {**dataclasses.asdict(plan), **_provenance(plan)}, replace=replace)


def read_result(folder: Path) -> Result | None:
    """A finished run's result. None if it has not finished."""
    if not (folder / RESULT).exists():
        return None
    document = read(folder / RESULT, "result")
    with schema.checking(folder / RESULT):
        result = results.checked(document)
    if (folder / RUN).exists() and (changed := results.plan_of(result).differences(read_plan(folder))):
        raise FormatError(f"{folder / RESULT} is not of the run in its {RUN}: it has {'; '.join(changed)}")
    return result


def write_result(folder: Path, plan: Plan, outcome: dict[str, Any]) -> Result:
    result = {**dataclasses.asdict(plan), **_provenance(plan), **outcome}
    write(folder / RESULT, "result", result)
    return result


def start_run(plan: Plan, folder: Path | None = None) -> Path:
    """Make a run's folder: `folder` if that is new or empty, and by default the first free name under runs/."""
    if folder is None:
        writable_folder(RUNS)
        for count in itertools.count(1):
            folder = RUNS / (plan.name + f"-{count}" * (count > 1))
            with contextlib.suppress(FileExistsError):
                folder.mkdir()
                break
    assert folder is not None
    folder = writable_folder(folder)
    if all(entry.name.endswith(DRAFT_SUFFIX) for entry in folder.iterdir()):
        with contextlib.suppress(FileExistsError):  # another command has taken the folder just now
            write_plan(folder, plan, replace=False)
            return folder
    hint = "Add --resume to carry on with its run, or choose" if (folder / RUN).exists() else "Choose"
    raise FileExistsError(f"{folder} is not empty, and a run never overwrites anything. {hint} another --out")


def latest_run(env_id: str | None, algo: str | None, seed: int | None, budget: str | None = None) -> Path:
    """The newest run under runs/ that matches whatever is given. An unfinished one comes first."""
    env_id, learner = env_id and games.load(env_id).id, algo and algo.lower()
    budget = None if budget is None else algos.budget_named(budget)
    names = [name for name in algos.by_name() if learner in (None, name, algos.named(name).learner)]

    def matches(folder: Path) -> bool:
        try:
            run = read(folder / RUN, "run")
            with schema.checking(folder / RUN):
                its_budget = run["recipe"].get("budget", "quick")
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
    if any((not plan.is_scripted and bool(plan.parts.spec.builds_on)) for plan in plans):
        require_training("Training with ppo-masked or ppo-lstm", ("sb3_contrib",))


def _provenance(plan: Plan) -> dict[str, Any]:
    if plan.is_scripted:  # it runs without the train extra
        return measured_on()
    return measured_on(
        "stable-baselines3", "torch", *["sb3-contrib"] * (not plan.is_scripted and bool(plan.parts.spec.builds_on))
    )
