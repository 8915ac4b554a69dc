"""The results file and a run's result.json. docs/results.md describes the format."""

import errno
import json
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from raingym import schema
from raingym.checks import brief, counted
from raingym.file_format import FormatError
from raingym.files import write_atomically
from raingym.runs.run import Run

MANY, ONE = "raingym results", "raingym result"  # the formats of our file, and of a training run's result.json
VERSIONS = {MANY: 3, ONE: 2}
MAX_BYTES = 2**28
PUBLISHED = resources.files("raingym") / "reports" / "published.json"  # written by tools/publish_baselines.py
PUBLISHED_TRACKS = resources.files("raingym") / "reports" / "published_tracks.json"  # the scoreboard's runs


def write(path: Path, runs: Sequence[Run], replace: bool = True) -> None:
    """One run a line, so that version control shows which runs have changed."""
    lines = ",\n".join(json.dumps(run.to_dict(), separators=(",", ":")) for run in runs)
    data = f'{{"format": "{MANY}", "version": {VERSIONS[MANY]}, "runs": [\n{lines}\n]}}\n'.encode()
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} would pass the limit of {MAX_BYTES // 2**20} MiB. Save the runs in several files")
    write_atomically(path, data, replace=replace)


def write_without_loss(path: Path, runs: Sequence[Run]) -> None:
    """`write`, unless the file is someone else's or holds a run that is not among these."""
    if not path.is_file() or not path.stat().st_size:
        return write(path, runs, replace=path.exists() or path.is_symlink())  # so that one of two new writers is told
    advice = "Choose another name, or pass overwrite=True"
    try:
        document = schema.read(path, MAX_BYTES)
        stored = runs_in(path, document) if format_of(document) == MANY else None
    except FormatError:
        stored = None
    if stored is None:
        problem = "This is not a results file that raingym can read, so it is left alone"
        raise FileExistsError(errno.EEXIST, f"{problem}. {advice}", str(path))
    successors: dict[tuple[str, str, int], list[Run]] = {}
    for run in runs:
        successors.setdefault(place_of(run), []).append(run)
    if lost := [old for old in stored if not any(_covers(new, old) for new in successors.get(place_of(old), ()))]:
        first = f"seed {lost[0].seed} of {lost[0].name} on {lost[0].id}"
        problem = f"Saving here would lose {counted(len(lost), 'stored run')}, such as {first}"
        raise FileExistsError(errno.EEXIST, f"{problem}. {advice}", str(path))
    return write(path, runs)


def _covers(new: Run, old: Run) -> bool:
    """Whether `new` says all that `old` measured. An exact repeat has other clocks, and loses nothing."""

    def measured(run: Run) -> list[object]:
        reports = run.report, *filter(None, map(run.also.get, old.also))
        scores = [(each.seeds, each.returns, each.settings) for each in reports]
        curve = [(point.steps, point.mean_return) for point in run.curve]
        return [scores, curve, run.steps, run.config, run.recipe, run.track, run.actions, run.notes, run.extra]

    return all(not before or before == now for before, now in zip(measured(old), measured(new), strict=True))


def write_result(path: Path, run: Run) -> None:
    """A training run's result.json."""
    document = {"format": ONE, "version": VERSIONS[ONE], **run.checked().to_dict()}
    write_atomically(path, json.dumps(document, indent=1).encode() + b"\n")


def read_result(path: Path) -> Run:
    document = schema.read(path, MAX_BYTES)
    if format_of(document) != ONE:
        raise FormatError(f"{path} is not a {ONE} file")
    return runs_in(path, document)[0]


def read(path: Path, max_bytes: int = MAX_BYTES) -> list[Run]:
    """The runs in a results file, or in a training run's result.json."""
    document = schema.read(path, max_bytes)
    if format_of(document) not in (MANY, ONE):
        raise FormatError(f"{path} is not a raingym results file. Results.save and raingym benchmark write those")
    return runs_in(path, document)


def format_of(document: object) -> object:
    return document.get("format") if isinstance(document, dict) else None


def place_of(run: Run) -> tuple[str, str, int]:
    return run.name, run.id, run.seed


def runs_in(path: Path, document: dict[str, Any]) -> list[Run]:
    kind = document.pop("format")
    schema.pop_version(path, document, VERSIONS[kind])
    stored = [document] if kind == ONE else document.get("runs")
    if not isinstance(stored, list) or not stored:
        raise FormatError(f"{path} cannot be used: it holds no list of runs, but {brief(stored)}")
    runs = []
    for number, run in enumerate(stored, 1):
        with schema.checking(path if kind == ONE else f"Run {number} in {path}"):
            runs.append(Run.from_dict(run))
    return runs
