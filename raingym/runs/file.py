"""The results file and a run's result.json. docs/results.md describes the format."""

import errno
import json
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from raingym import schema
from raingym.checks import brief, counted
from raingym.file_format import FormatError
from raingym.files import write_atomically
from raingym.runs.run import MAX_NAME, Place, Run, composed
from raingym.schema import line, list_of, or_none, table, whole

MANY, ONE = "raingym results", "raingym result"  # the formats of our file, and of a training run's result.json
VERSIONS = {MANY: 3, ONE: 2}
MAX_BYTES = 2**28
PUBLISHED = resources.files("raingym") / "reports" / "published.json"  # written by tools/publish_baselines.py
PUBLISHED_TRACKS = resources.files("raingym") / "reports" / "published_tracks.json"  # the scoreboard's runs


class Unfinished(NamedTuple):
    """A training run that was begun and has no result."""

    name: str
    id: str
    seed: int
    track: str | None
    reason: str

    @property
    def place(self) -> Place:
        return self.name, self.id, self.seed

    @staticmethod
    def from_dict(source: str, given: object) -> "Unfinished":
        keys = {"name": line, "id": line, "seed": whole(0), "track": or_none(line), "reason": line}
        run = Unfinished(**table(keys)(source, given))
        return run._replace(name=composed(run.name)[:MAX_NAME], id=run.id[:MAX_NAME])


class Contents(NamedTuple):
    """Some runs, and all that should be among them and is not."""

    runs: Sequence[Run] = ()
    unfinished: Sequence[Unfinished] = ()
    skipped: Sequence[str] = ()  # for each file that may hold runs, why it could not be read


def write(path: Path, contents: Contents, replace: bool = True) -> None:
    """One run a line, so that version control shows which runs have changed."""
    lines = ",\n".join(json.dumps(run.to_dict(), separators=(",", ":")) for run in contents.runs)
    gaps = {"unfinished": [run._asdict() for run in contents.unfinished], "skipped": contents.skipped}
    ending = "".join(f',\n"{key}": {json.dumps(each)}' for key, each in gaps.items() if each)
    data = f'{{"format": "{MANY}", "version": {VERSIONS[MANY]}, "runs": [\n{lines}\n]{ending}}}\n'.encode()
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} would pass the limit of {MAX_BYTES // 2**20} MiB. Save the runs in several files")
    write_atomically(path, data, replace=replace)


def write_without_loss(path: Path, new: Contents) -> None:
    """`write`, unless the file is someone else's or holds a run that is not among these."""
    if path.is_file() and path.stat().st_size and (loss := _loss(path, new)):
        raise FileExistsError(errno.EEXIST, f"{loss}. Choose another name, or pass overwrite=True", str(path))
    write(path, new, replace=path.exists() or path.is_symlink())  # so that one of two new writers is told


def _loss(path: Path, new: Contents) -> str | None:
    try:
        stored = read_contents(path, [MANY])
    except FormatError:
        return "This is not a results file that raingym can read, so it is left alone"
    successors: dict[Place, list[Run]] = {run.place: [] for run in new.unfinished}
    for run in new.runs:
        successors.setdefault(run.place, []).append(run)
    lost = [old.place for old in stored.runs if not any(_covers(run, old) for run in successors.get(old.place, ()))]
    lost += [old.place for old in stored.unfinished if old.place not in successors]
    if not lost:
        return None
    name, env_id, seed = lost[0]
    return f"Saving here would lose {counted(len(lost), 'stored run')}, such as seed {seed} of {name} on {env_id}"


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
    return read_contents(path, [ONE]).runs[0]


def read(path: Path, max_bytes: int = MAX_BYTES) -> list[Run]:
    """The runs in a results file, or in a training run's result.json."""
    return list(read_contents(path, max_bytes=max_bytes).runs)


def read_contents(path: Path, formats: Sequence[str] = (MANY, ONE), max_bytes: int = MAX_BYTES) -> Contents:
    document = schema.read(path, max_bytes)
    if format_of(document) not in formats:
        advice = ". Results.save and raingym benchmark write those" if MANY in formats else ""
        raise FormatError(f"{path} is not a {formats[0]} file{advice}")
    return contents_of(path, document)


def format_of(document: object) -> object:
    return document.get("format") if isinstance(document, dict) else None


def contents_of(path: Path, document: dict[str, Any]) -> Contents:
    kind = document.pop("format")
    schema.pop_version(path, document, VERSIONS[kind])
    if kind == ONE:
        return Contents([_run(path, document)])
    with schema.checking(path):
        if not isinstance(stored := document.get("runs"), list) or not stored:
            raise ValueError(f"it holds no list of runs, but {brief(stored)}")
        unfinished = list_of(Unfinished.from_dict)("unfinished", document.get("unfinished", []))
        skipped = list_of(line)("skipped", document.get("skipped", []))
    return Contents([_run(f"Run {number} in {path}", run) for number, run in enumerate(stored, 1)], unfinished, skipped)


def _run(source: object, stored: object) -> Run:
    with schema.checking(source):
        return Run.from_dict(stored)
