"""Finding the runs in a folder of anyone's files, and whatever should be a run there and is not."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from raingym import schema
from raingym.checks import brief
from raingym.file_format import FormatError
from raingym.runs.file import MANY, MAX_BYTES, ONE, format_of, place_of, runs_in
from raingym.runs.migration import name_of
from raingym.runs.run import MAX_NAME, Origin, Run

PLAN, RESULT, FAILURE = "run.json", "result.json", "failure.txt"  # in the folder of a training run
MAX_REASON = 500  # characters


class Unfinished(NamedTuple):
    """A training run that was begun and has no result."""

    name: str
    id: str
    seed: int
    reason: str


class Found(NamedTuple):
    runs: list[tuple[Path, Run]]  # each with its file
    unfinished: list[Unfinished]
    skipped: list[str]  # for each file that may hold runs, why it could not be read


def read(folder: Path) -> Found:
    """All that is in or below a folder."""
    found, by_file = Found([], [], []), {}
    for path in json_files(folder):
        document = _document(path, folder, found.skipped)
        if format_of(document) == "raingym run" and not path.with_name(RESULT).exists():
            found.unfinished.append(_unfinished(path, document))
        elif runs := _runs(path, document):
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
        return schema.read(path, MAX_BYTES)
    except FormatError as problem:
        with path.open("rb") as file:
            if ONE.encode() in file.read(200).replace(b"\0", b""):
                raise
        skipped.append(str(problem).replace(str(path), name))
    except FileNotFoundError:
        skipped.append(f"{name} is a link to nothing, or has just been removed")
    return None


def _runs(path: Path, document: Any) -> list[Run]:
    kind = format_of(document)
    if kind == ONE and path.name != RESULT and any(path.with_name(name).exists() for name in (RESULT, PLAN)):
        return []  # an extended run keeps its earlier results under other names
    if kind in (MANY, ONE):
        return runs_in(path, document)
    if isinstance(document, dict) and "version" in document:
        runs = document["runs"] if isinstance(document.get("runs"), list) else [document]
        if any(isinstance(run, dict) and {"id", "seed", "report"} <= run.keys() for run in runs):
            raise FormatError(f"{path} is damaged: it holds runs, but its format is {brief(kind)} and not {MANY!r}")
    return []


def _unfinished(path: Path, plan: dict[str, Any]) -> Unfinished:
    failure = path.with_name(FAILURE)
    reason = (
        failure.read_text("utf-8", errors="replace") if failure.is_file() else "it was stopped, or is still running"
    )
    with schema.checking(path):
        name, env_id = (
            schema.line(key, each)[:MAX_NAME] for key, each in (("name", name_of(plan)), ("id", plan["id"]))
        )
        return Unfinished(name, env_id, schema.whole(0)("seed", plan["seed"]), " ".join(reason.split())[:MAX_REASON])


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
