"""Minari's storage, at a path of our choosing, written so that neither a full disk nor Ctrl-C can crash HDF5."""

import contextlib
import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium
import minari
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import NAMESPACE_METADATA_FILENAME

from raingym import interrupts
from raingym.files import writable_folder, write_atomically

MAIN_FILE = "main_data.hdf5"


def make_namespaces(name: str, home: Path) -> None:
    """Minari's own function fails if two processes call it at once, and on Windows if namespaces are nested."""
    writable_folder(home.parent)
    for folder in home.parents[: name.count("/")]:
        with contextlib.suppress(FileExistsError):
            write_atomically(folder / NAMESPACE_METADATA_FILENAME, b"{}", replace=False)


def create(folder: Path, name: str, env: gymnasium.Env) -> MinariStorage:
    """What `minari.create_dataset_from_buffers` makes of no episodes and these spaces, but in `folder`."""
    folder.mkdir()
    spaces = env.observation_space, env.action_space
    storage = MinariStorage.new(folder / "data", *spaces, data_format="hdf5", jpeg_encoding=False)
    storage.update_metadata({"dataset_id": name, "minari_version": minari.__version__})
    return storage


@contextlib.contextmanager
def guarded(storage: MinariStorage) -> Iterator[tuple[io.FileIO, Callable[[], None]]]:
    """The file to give h5py, and a function that raises whatever has been put off.

    Python would raise Ctrl-C inside HDF5, or in one of h5py's finalizers, where it is dropped.
    """
    with interrupts.held() as let_through, _UnfailingFile(storage.data_path / MAIN_FILE) as file:

        def raise_pending() -> None:
            let_through()
            if file.problem:
                raise file.problem

        yield file, raise_pending
        raise_pending()


class _UnfailingFile(io.FileIO):
    """HDF5 crashes the process when a write fails. So from the first that does, writes go to memory instead."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "r+")
        self.problem: OSError | None = None
        self._unwritten: list[tuple[int, bytes]] = []

    def write(self, data: Any) -> int:
        at, rest = self.tell(), memoryview(data)
        with self._noting_problems():
            while rest and not self.problem:
                rest = rest[super().write(rest) :]
        if self.problem:
            self._unwritten.append((at, bytes(data)))
        return len(data)

    def readinto(self, buffer: Any) -> int:
        at, view = self.tell(), memoryview(buffer)
        super().readinto(view)
        for start, data in self._unwritten:
            low, high = max(start, at), min(start + len(data), at + len(view))
            if low < high:
                view[low - at : high - at] = data[low - start : high - start]
        return len(view)

    def truncate(self, size: int | None = None) -> int:
        with self._noting_problems():
            super().truncate(size)
        return size or 0

    @contextlib.contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except OSError as problem:
            self.problem = self.problem or problem
