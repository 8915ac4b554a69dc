"""Finding the runs in a folder of anyone's files, and whatever should be a run there and is not."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from raingym import schema
from raingym.checks import brief
from raingym.file_format import FormatError
from raingym.runs import file
from raingym.runs.file import MANY, ONE, Contents, Unfinished, format_of
from raingym.runs.migration import name_of
from raingym.runs.run import Origin

PLAN, RESULT, FAILURE = "run.json", "result.json", "failure.txt"  # in the folder of a training run
MAX_REASON = 500  # characters


def read(path: Path) -> dict[Path, Contents]:
    """What each file holds. A folder's own entry comes first, with all that should be a run there and is not."""
    unfinished: list[Unfinished] = []
    skipped: list[str] = []
    if not path.is_dir():
        stored = file.read_contents(path)
        if path.name == "results.json" and all(run.origin is Origin.SWEEP for run in stored.runs):
            for plan in sorted(path.parent.glob(f"runs/*/{PLAN}")):  # which may have been begun after it was written
                unfinished += _unfinished(plan, _document(plan, path.parent, skipped))
        return {path.parent / "runs": Contents([], unfinished, skipped), path: stored}
    found = {}
    for each in json_files(path):
        document = _document(each, path, skipped)
        unfinished += _unfinished(each, document)
        if _holds_runs(each, document):
            found[each] = file.contents_of(each, document)
    if not found and not unfinished:
        raise FileNotFoundError(f"{path} holds no results files. {' '.join(skipped[:1])}".strip())
    return {path: Contents([], unfinished, skipped), **_without_copies(found)}


def _without_copies(found: dict[Path, Contents]) -> dict[Path, Contents]:
    """A sweep's results.json is a copy of its runs/*/result.json, and may be older than they are."""
    originals = {(path.parent.parent, held.runs[0].place) for path, held in found.items() if path.name == RESULT}
    kept = {}
    for path, (runs, unfinished, skipped) in found.items():
        rest = [run for run in runs if run.origin is Origin.OWN or (path.parent / "runs", run.place) not in originals]
        kept[path] = Contents(rest, unfinished, skipped if rest else ())  # or else its runs/ has just been read again
    return kept


def _document(path: Path, folder: Path, skipped: list[str]) -> Any:
    """A damaged file is an error only if it is plainly ours. A report is shared, so it names no folder above."""
    name = path.relative_to(folder).as_posix()
    try:
        return schema.read(path, file.MAX_BYTES)
    except FormatError as problem:
        with path.open("rb") as damaged:
            if ONE.encode() in damaged.read(200).replace(b"\0", b""):
                raise
        skipped.append(schema.as_line(str(problem).replace(str(path), name)))
    except OSError as problem:
        skipped.append(schema.as_line(f"{name} could not be read: {problem.strerror}"))
    return None


def _holds_runs(path: Path, document: Any) -> bool:
    kind = format_of(document)
    if kind == ONE:  # an extended run keeps its earlier results under other names
        return path.name == RESULT or not any(path.with_name(name).exists() for name in (RESULT, PLAN))
    if kind != MANY and isinstance(document, dict) and "version" in document:
        runs = document["runs"] if isinstance(document.get("runs"), list) else [document]
        if any(isinstance(run, dict) and {"id", "seed", "report"} <= run.keys() for run in runs):
            raise FormatError(f"{path} is damaged: it holds runs, but its format is {brief(kind)} and not {MANY!r}")
    return kind == MANY


def _unfinished(path: Path, plan: Any) -> Iterator[Unfinished]:
    """The run that a document plans, if it is a plan and has no result beside it."""
    if format_of(plan) != "raingym run" or path.with_name(RESULT).exists():
        return
    reason = "it was stopped, or is still running"
    if (failure := path.with_name(FAILURE)).is_file():
        reason = schema.as_line(" ".join(failure.read_text("utf-8", errors="replace").split())[:MAX_REASON])
    with schema.checking(path):
        known = {"name": name_of(plan), "id": plan["id"], "seed": plan["seed"], "track": plan["recipe"].get("track")}
        yield Unfinished.from_dict("it", known | {"reason": reason})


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
