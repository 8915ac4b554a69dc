"""The JSON files of runs and sweeps, and the folder of a run."""

import dataclasses
import itertools
import json
from pathlib import Path
from typing import Any

from raingym import games
from raingym.benchmark.provenance import provenance as measured_on
from raingym.container import FormatError
from raingym.files import write_atomically
from raingym_agents.training.recipes import Plan

VERSION = 1  # of all these files
MAX_BYTES = 2**28
RUNS = Path("runs")
RUN, RESULT = "run.json", "result.json"  # written before the first step, and after the last
NEEDED = ("stable_baselines3", "torch", "tensorboard")  # to train


def write(path: Path, kind: str, contents: dict[str, Any], indent: int | None = 1) -> None:
    document = {"format": f"raingym {kind}", "version": VERSION, **contents}
    write_atomically(path, json.dumps(document, indent=indent).encode() + b"\n")


def read(path: Path, kind: str, required: tuple[str, ...]) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise FormatError(f"{path} is over the limit of {MAX_BYTES // 2**20} MiB")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as problem:
        raise FormatError(f"{path} is damaged, or is not JSON: {problem}") from None
    if not isinstance(document, dict) or document.pop("format", None) != f"raingym {kind}":
        raise FormatError(f"{path} is not a raingym {kind} file")
    if (version := document.pop("version", None)) != VERSION:
        raise FormatError(f"{path} has format version {version}, and this release reads {VERSION}. Upgrade raingym")
    if missing := [key for key in required if key not in document]:
        raise FormatError(f"{path} is damaged: it has no {missing[0]!r}")
    return document


def plan_of(document: dict[str, Any]) -> Plan:
    return Plan(*(document[field.name] for field in dataclasses.fields(Plan)))


def read_plan(folder: Path) -> Plan:
    if not (folder / RUN).is_file():
        raise FileNotFoundError(f"{folder} is not the folder of a run: it has no {RUN}")
    return plan_of(read(folder / RUN, "run", ("id", "algo", "seed", "recipe")))


def write_plan(folder: Path, plan: Plan) -> None:
    write(folder / RUN, "run", {**dataclasses.asdict(plan), **provenance()})


def read_result(folder: Path) -> dict[str, Any] | None:
    """A finished run's result. None if it has not finished."""
    path = folder / RESULT
    return read(path, "result", ("id", "algo", "seed", "recipe", "report", "curve")) if path.exists() else None


def start_run(plan: Plan, folder: Path | None = None) -> Path:
    """Make a run's folder: `folder` if that is new or empty, and by default the first free name under runs/."""
    if folder is None:
        RUNS.mkdir(exist_ok=True)
        for count in itertools.count(1):
            folder = RUNS / (plan.name + f"-{count}" * (count > 1))
            try:
                folder.mkdir()
                break
            except FileExistsError:
                continue
    assert folder is not None
    folder.mkdir(parents=True, exist_ok=True)
    if any(not entry.name.endswith(".unfinished") for entry in folder.iterdir()):
        hint = "Add --resume to carry on with its run, or choose" if (folder / RUN).exists() else "Choose"
        raise FileExistsError(f"{folder} is not empty, and a run never overwrites anything. {hint} another --out")
    write_plan(folder, plan)
    return folder


def latest_run(env_id: str | None, algo: str | None, seed: int | None) -> Path:
    """The newest run under runs/ that matches whatever is given. An unfinished one comes first."""
    name = "-".join([games.load(env_id).id if env_id else "*", f"{algo.lower()}*" if algo else "*", "seed*"])
    found = [path.parent for path in RUNS.glob(f"{name}/{RUN}")]
    found = [folder for folder in found if seed is None or read_plan(folder).seed == seed]
    if not found:
        raise FileNotFoundError(f"There is no such run in {RUNS}/ to resume. If it is elsewhere, give its folder")
    return max(found, key=lambda folder: (not (folder / RESULT).exists(), (folder / RUN).stat().st_mtime_ns))


def provenance() -> dict[str, Any]:
    return measured_on("stable-baselines3", "torch")
