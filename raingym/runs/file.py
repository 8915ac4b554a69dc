"""The results file, and finding such files in folders. docs/results.md describes the format."""

import json
import os
from collections.abc import Callable, Iterator
from importlib import resources
from pathlib import Path
from typing import Any

from raingym import schema
from raingym.checks import brief
from raingym.file_format import FormatError
from raingym.files import write_atomically
from raingym.runs.run_schema import Run, checked_run

VERSION = 2  # in version 1, which only sweeps wrote, a run had no name
MAX_BYTES = 2**28
MANY, ONE = "raingym results", "raingym result"  # the formats of our file, and of a training run's result.json
PUBLISHED = resources.files("raingym.reports") / "published.json"  # written by tools/publish_baselines.py


def write(path: Path, runs: list[Run]) -> None:
    """One run a line, so that version control shows which runs have changed."""
    lines = ",\n".join(json.dumps(run, allow_nan=False) for run in runs)
    data = f'{{"format": "{MANY}", "version": {VERSION}, "runs": [\n{lines}\n]}}\n'.encode()
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} would pass the limit of {MAX_BYTES // 2**20} MiB. Save the runs in several files")
    write_atomically(path, data)


def read(path: Path, check: Callable[[Any], Run] = checked_run) -> list[Run]:
    """The runs in a results file, or in a training run's result.json."""
    document = schema.read(path, MAX_BYTES)
    if _format(document) not in (MANY, ONE):
        raise FormatError(f"{path} is not a raingym results file. Results.save and raingym benchmark write those")
    return _runs(path, document, check)


def read_folder(folder: Path, unreadable: list[str]) -> Iterator[tuple[Path, Run]]:
    """Every run under a folder, with its file. A JSON file that may be anyone's, and is damaged, joins `unreadable`."""
    found: dict[Path, list[Run]] = {}
    for path in _json_files(folder):
        try:
            document = schema.read(path, MAX_BYTES)
        except FormatError as problem:
            with path.open("rb") as file:
                if ONE.encode() in file.read(200).replace(b"\0", b""):
                    raise
            unreadable.append(str(problem))
            continue
        # An extended run keeps its earlier results under other names.
        if _format(document) == MANY or (_format(document) == ONE and path.name == "result.json"):
            found[path] = _runs(path, document, checked_run)
    if not found:
        raise FileNotFoundError(f"{folder} holds no results files. {' '.join(unreadable[:1])}".strip())
    # A sweep's results.json is a copy of its runs/*/result.json, and may be older than they are.
    own = {(path.parent.parent, *_place(runs[0])) for path, runs in found.items() if path.name == "result.json"}
    for path, runs in found.items():
        for run in runs:
            if "recipe" not in run or (path.parent / "runs", *_place(run)) not in own:
                yield path, run


def is_found_in_folders(path: Path) -> bool:
    return path.suffix.lower() == ".json" and not path.name.startswith(".")


def _json_files(folder: Path) -> Iterator[Path]:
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
        yield from (path for path in paths if is_found_in_folders(path) and path.is_file())


def _format(document: Any) -> Any:
    return document.get("format") if isinstance(document, dict) else None


def _place(run: Run) -> tuple[str, str, int]:
    return run["name"], run["id"], run["seed"]


def _runs(path: Path, document: dict[str, Any], check: Callable[[Any], Run]) -> list[Run]:
    is_one = document.pop("format") == ONE
    schema.pop_version(path, document, 1 if is_one else VERSION)
    stored = [document] if is_one else document.get("runs")
    if not isinstance(stored, list) or not stored:
        raise FormatError(f"{path} cannot be used: it holds no list of runs, but {brief(stored)}")
    runs = []
    for number, run in enumerate(stored, 1):
        with schema.checking(path if is_one else f"Run {number} in {path}"):
            runs.append(check(run))
    return runs
