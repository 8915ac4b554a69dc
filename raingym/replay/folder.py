"""Folders of replay files."""

import errno
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from raingym.container import FormatError
from raingym.replay.file import FORMAT, SUFFIX, unpack
from raingym.replay.replay import Replay


class Folder:
    """Numbers each id's replays in the order that they come. It overwrites nothing, even beside other processes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        if self.path.exists() and not self.path.is_dir():
            raise NotADirectoryError(errno.ENOTDIR, "Replays go into a folder, and this is a file", str(path))
        self.path.mkdir(parents=True, exist_ok=True)
        if not os.access(self.path, os.W_OK | os.X_OK):  # better now than after the episode
            raise PermissionError(errno.EACCES, "Cannot write replays into this folder", str(path))
        self.paths: list[Path] = []
        self._numbers: Counter[str] = Counter()

    def add(self, replay: Replay) -> None:
        path = self._reserve(replay.id)
        try:
            replay.save(path)
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        self.paths.append(path)

    def _reserve(self, env_id: str) -> Path:
        self.path.mkdir(parents=True, exist_ok=True)
        while True:
            path = self.path / f"{env_id}-{self._numbers[env_id]:06d}{SUFFIX}"
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                self._numbers[env_id] += 1
            else:
                return path


def find(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """These files, with each folder among them replaced by its replays in order of name."""
    found = []
    for path in (Path(each).expanduser() for each in paths):
        inside = [path]
        if path.is_dir():  # a leading dot marks what is not a replay, such as the "._" files of macOS
            inside = sorted(each for each in path.iterdir() if each.suffix.lower() == SUFFIX and each.name[0] != ".")
        if not inside:
            raise ValueError(f"The folder {path} has no {SUFFIX} files")
        found += inside
    return found


def peek(path: Path) -> Replay:
    """A file's replay, unverified, so that no game is compiled. It verifies itself before it is played."""
    return Replay(**unpack(FORMAT.read(path)))


def load(path: Path) -> Replay:
    """`Replay.load`, with the file's name in any complaint."""
    try:
        return Replay.load(path)
    except FormatError as problem:
        raise FormatError(f"{path}: {problem}") from None
