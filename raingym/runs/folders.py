"""Finding the runs in a folder of anyone's files, and whatever should be a run there and is not."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from raingym import schema
from raingym.checks import brief
from raingym.file_format import FormatError
from raingym.runs import file
from raingym.runs.file import MANY, ONE, format_of, place_of
from raingym.runs.migration import name_of
from raingym.runs.run import MAX_NAME, Origin, Run, composed

PLAN, RESULT, FAILURE = "run.json", "result.json", "failure.txt"  # in the folder of a training run
MAX_REASON = 500  # characters


class Unfinished(NamedTuple):
    """A training run that was begun and has no result."""

    name: str
    id: str
    seed: int
    track_name: str | None
    reason: str


class Found(NamedTuple):
    runs: list[tuple[Path, Run]]  # each with its file
    unfinished: list[Unfinished]
    skipped: list[str]  # for each file that may hold runs, why it could not be read


def read(path: Path) -> Found:
    """All that is in a file, or in or below a folder."""
    if path.is_dir():
        return _in_folder(path)
    found = Found([(path, run) for run in file.read(path)], [], [])
    if path.name == "results.json" and all(run.origin is Origin.SWEEP for _, run in found.runs):
        for plan in sorted(path.parent.glob(f"runs/*/{PLAN}")):  # a sweep's copy has only the runs that finished
            found.unfinished.extend(_unfinished(plan, _document(plan, path.parent, found.skipped)))
    return found


def _in_folder(folder: Path) -> Found:
    found, by_file = Found([], [], []), {}
    for path in json_files(folder):
        document = _document(path, folder, found.skipped)
        found.unfinished.extend(_unfinished(path, document))
        if runs := _runs(path, document):
            by_file[path] = runs
    if not by_file and not found.unfinished:
        raise FileNotFoundError(f"{folder} holds no results files. {' '.join(found.skipped[:1])}".strip())
    # A sweep's results.json is a copy of its runs/*/result.json, and may be older than they are.
    own = {(path.parent.parent, *place_of(runs[0])) for path, runs in by_file.items() if path.name == RESULT}
    for path, runs in by_file.items():
        kept = (run for run in runs if run.origin is Origin.OWN or (path.parent / "runs", *place_of(run)) not in own)
        found.runs.extend((path, run) for run in kept)
    return found


def _document(path: Path, folder: Path, skipped: list[str]) -> Any:
    """A damaged file is an error only if it is plainly ours. A report is shared, so it names no folder above."""
    name = path.relative_to(folder).as_posix()
    try:
        return schema.read(path, file.MAX_BYTES)
    except FormatError as problem:
        with path.open("rb") as damaged:
            if ONE.encode() in damaged.read(200).replace(b"\0", b""):
                raise
        skipped.append(str(problem).replace(str(path), name))
    except OSError as problem:
        skipped.append(f"{name} could not be read: {problem.strerror}")
    return None


def _runs(path: Path, document: Any) -> list[Run]:
    kind = format_of(document)
    if kind == ONE and path.name != RESULT and any(path.with_name(name).exists() for name in (RESULT, PLAN)):
        return []  # an extended run keeps its earlier results under other names
    if kind in (MANY, ONE):
        return file.runs_in(path, document)
    if isinstance(document, dict) and "version" in document:
        runs = document["runs"] if isinstance(document.get("runs"), list) else [document]
        if any(isinstance(run, dict) and {"id", "seed", "report"} <= run.keys() for run in runs):
            raise FormatError(f"{path} is damaged: it holds runs, but its format is {brief(kind)} and not {MANY!r}")
    return []


def _unfinished(path: Path, plan: Any) -> Iterator[Unfinished]:
    """The run that a document plans, if it is a plan and has no result beside it."""
    if format_of(plan) != "raingym run" or path.with_name(RESULT).exists():
        return
    reason = "it was stopped, or is still running"
    if (failure := path.with_name(FAILURE)).is_file():
        reason = schema.as_line(" ".join(failure.read_text("utf-8", errors="replace").split())[:MAX_REASON])
    with schema.checking(path):
        name = composed(schema.line("name", name_of(plan)))[:MAX_NAME]
        env_id = schema.line("id", plan["id"])[:MAX_NAME]
        track = schema.or_none(schema.line)("track", plan["recipe"].get("track"))
        seed = schema.whole(0)("seed", plan["seed"])
    yield Unfinished(name, env_id, seed, track, reason)


def is_found_in_folders(path: Path) -> bool:
    return path.suffix.lower() == ".json" and not path.name.startswith(".")


def json_files(folder: Path) -> Iterator[Path]:
    """Hidden files and folders hold drafts and editors' copies. A link is followed, and each folder is read once."""

    def fail(problem: OSError) -> None:
        raise problem

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(files))
        yield from (path for path in paths if is_found_in_folders(path) and (path.is_file() or not path.exists()))
