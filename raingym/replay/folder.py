"""Folders of replay files. A participant's file serves as one: `ann.json/3` is the path of its third episode."""

import contextlib
import glob
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from raingym.file_format import FormatError
from raingym.files import AnyPath, as_path, writable_folder, write_atomically
from raingym.replay import participant
from raingym.replay.file import FORMAT, SUFFIX, unpack
from raingym.replay.replay import Replay


class Folder:
    """Numbers each id's replays in the order that they come. It overwrites nothing, even beside other processes."""

    def __init__(self, path: AnyPath) -> None:
        self.path = writable_folder(path).absolute()
        self.paths: list[Path] = []
        self._numbers: Counter[str] = Counter()

    def add(self, replay: Replay) -> None:
        data = replay.to_bytes()
        self.path.mkdir(parents=True, exist_ok=True)
        while True:
            path = self.path / f"{replay.id}-{self._numbers[replay.id]:06d}{SUFFIX}"
            try:
                write_atomically(path, data, replace=False)
            except FileExistsError:
                self._numbers[replay.id] += 1
            else:
                return self.paths.append(path)


def find(paths: Iterable[AnyPath]) -> list[Path]:
    """These files, with each folder, pattern or participant's file among them replaced by its replays in order."""
    found = []
    for given in map(as_path, paths):
        matches = [] if os.path.lexists(given) else sorted(glob.glob(str(given)))  # Windows's shells leave `*` to us
        for path in [Path(match) for match in matches] or [given]:
            found += _contents_of(path) if path.is_dir() else _episodes_in(path) or [path]
    return found


def _episodes_in(path: Path) -> list[Path]:
    """JSON of another kind has none. A file that cannot be read stands for itself, so that loading it says why."""
    if path.suffix.lower() != participant.SUFFIX:
        return [path]
    try:
        return [path / str(number + 1) for number in range(participant.count_episodes(path))]
    except (participant.OtherJsonError, IsADirectoryError):
        return []
    except (FormatError, OSError):
        return [path]


def _contents_of(folder: Path) -> list[Path]:
    """Its replays, and then its participants' episodes."""
    inside = files_in(folder) + [each for path in files_in(folder, participant.SUFFIX) for each in _episodes_in(path)]
    if not inside:
        raise ValueError(f"The folder {folder} has no {SUFFIX} files, and no participants' {participant.SUFFIX} files")
    return inside


def files_in(folder: Path, suffix: str = SUFFIX) -> list[Path]:
    inside = []
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() != suffix or path.name[0] == ".":  # such as the "._" files of macOS
            continue
        if path.is_file() and not path.stat().st_size:  # a recording that was killed had only claimed the name
            warnings.warn(f"{path} is empty, and is left out", stacklevel=2)
        else:
            inside.append(path)
    return inside


def peek(path: Path) -> Replay:
    """A file's replay, unverified, so that no game is compiled. Only a participant's episode has to be played."""
    for file, number in ((path.parent, path.name), (path, "1")):  # their whole file stands for its first
        if file.suffix.lower() == participant.SUFFIX and file.is_file():
            return participant.load_episode(file, number)
    with _naming(path):
        return Replay(**unpack(FORMAT.read(path)))


def load(path: Path) -> Replay:
    """`Replay.load`, with the file's name in any complaint."""
    replay = peek(path)
    with _naming(path):
        replay.verify()
    return replay


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except FormatError as problem:
        raise FormatError(f"{path}: {problem}") from None
