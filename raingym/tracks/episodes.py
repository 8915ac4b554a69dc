"""`replay.folder`'s paths, and a submission's too: `run.json/7` is the path of a run's seventh test episode.

In a file of many runs, `runs.json/Flood-v0-3` is the run of that id and seed, and its episodes are below that.
"""

import contextlib
import functools
from collections.abc import Iterable
from pathlib import Path

from raingym import schema
from raingym.checks import brief, unknown
from raingym.evaluation.protocol import EPISODES
from raingym.file_format import FormatError
from raingym.replay import folder
from raingym.replay.replay import Replay
from raingym.runs import file
from raingym.runs.run import Run
from raingym.tracks import verify

NUMBERS = [str(number + 1) for number in range(EPISODES)]


def find(paths: Iterable[Path]) -> list[Path]:
    """`folder.find`, with each results file or run among them replaced by its episodes."""
    found = []
    for path in paths:
        if stored := _results_file(path):
            runs, numbers = _chosen(stored, path)
            found += [stored / label / number for label in runs for number in numbers]
        else:
            found += folder.find([path])
    return found


def load(path: Path) -> Replay:
    """The replay at one of the paths that `find` gives. Raise FormatError if it goes otherwise than it was stored."""
    if not (stored := _results_file(path)):
        return folder.load(path)
    return _replays(stored, path.parent, stored.stat().st_mtime_ns)[NUMBERS.index(path.name)]


def peek(path: Path) -> None:
    """Raise FormatError if the path is of no replay, without compiling a game. `find` has seen to a submission's."""
    if not _results_file(path):
        folder.peek(path)


@functools.lru_cache(maxsize=1)  # a run's episodes are played as one batch
def _replays(stored: Path, run_path: Path, modified: int) -> list[Replay]:
    (run,) = _chosen(stored, run_path)[0].values()
    with schema.checking(run_path):
        return verify.playback_of(run, verify.track_of(run)).replays(run.name)


def _results_file(path: Path) -> Path | None:
    """The results file that this path is, or leads into."""
    for each in (path, *path.parents[:2]):
        if each.suffix.lower() == ".json" and each.is_file():
            return None if _runs(each, each.stat().st_mtime_ns) is None else each
    return None


@functools.lru_cache(maxsize=1)  # a file's episodes are loaded one after another
def _runs(path: Path, modified: int) -> list[Run] | None:
    kind = None
    with contextlib.suppress(FormatError, OSError):  # which `folder` then tells of
        kind = file.format_of(schema.read(path, verify.MAX_BYTES))
    return verify.read([path], []) if kind in (file.MANY, file.ONE) else None


def _chosen(stored: Path, path: Path) -> tuple[dict[str, Run], list[str]]:
    """The runs that the path names, by their labels, and the numbers of their episodes."""
    runs = [run for run in _runs(stored, stored.stat().st_mtime_ns) or () if run.actions]
    if not runs:
        raise FormatError(f"{stored} holds no episodes to play: only the runs of a track store their actions")
    labelled = {f"{run.id}-{run.seed}" if len(runs) > 1 else "": run for run in runs}
    if len(labelled) < len(runs):
        raise FormatError(f"{stored} holds more than one submission. Open the file of one run, or of one submission")
    words = list(path.relative_to(stored).parts)
    if words and len(runs) > 1:
        if (label := words.pop(0)) not in labelled:
            raise FormatError(unknown(f"run in {stored}", label, labelled))
        labelled = {label: labelled[label]}
    if (number := "/".join(words)) and number not in NUMBERS:
        raise FormatError(f"A run has the episodes 1 to {EPISODES}, and no {brief(number)}")
    return labelled, [number] if number else NUMBERS
