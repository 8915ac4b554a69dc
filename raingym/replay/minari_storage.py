"""Minari's storage, at a path of our choosing, written so that neither a full disk nor Ctrl-C can crash HDF5."""

import contextlib
import io
import itertools
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium
import h5py
import minari
import numpy as np
from minari.dataset._storages.hdf5_storage import flatten_dict
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import NAMESPACE_METADATA_FILENAME

from raingym import interrupts
from raingym.envs.core import Core
from raingym.envs.observations.dicts import Observations, for_each
from raingym.envs.observations.frame_stack import Stack
from raingym.files import writable_folder, write_atomically
from raingym.replay.replay import Replay, stretches

MAIN_FILE = "main_data.hdf5"
CHUNK_BYTES = 2**20  # observations are compressed, and held in memory, about this much at a time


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


def add(stored: MinariStorage, number: int, replay: Replay, core: Core) -> None:
    """Write an episode in Minari's layout. `core` has the dataset's view.

    Minari's own writer would hold all of the observations at once, and store them raw or as JPEG. Here they are
    streamed, and compressed without loss.
    """
    replay.verify()
    seen, count, steps = core.observer, len(replay) + 1, []
    at_once, stack = min(max(CHUNK_BYTES // seen.bytes_a_slot(), 1), count), seen.new_stack(1)
    with _guarded(stored) as (target, raise_pending), h5py.File(target, "a", track_order=True) as file:
        group = file.create_group(f"episode_{number}")
        group.attrs.update(id=number, total_steps=len(replay), settings=json.dumps(replay.settings))
        if replay.snapshot is None:
            group.attrs.update(flatten_dict({**replay.options, "episode_seed": replay.episode_seed}, "options"))
        arrays = {
            path: group.create_dataset(
                path, (count, *part.shape[1:]), part.dtype, chunks=part.shape, compression="gzip"
            )
            for path, part in _by_path(seen.empty(at_once)).items()
        }
        for start, stretch in zip(itertools.count(0, at_once), stretches(replay.begin(), replay.actions, at_once)):
            frames = seen.frames(stretch.batch, stretch.slots)
            for path, part in _by_path(for_each(_stacked, stack, frames) if stack else frames).items():
                arrays[path][start : start + len(part)] = part
            info = core.info_of(stretch.batch.games, core.info_names, stretch.slots)
            steps.append({"rewards": stretch.rewards, "terminations": stretch.terminated, **info})
            raise_pending()
        columns = for_each(lambda *parts: np.concatenate(parts), *steps)
        group["rewards"], group["terminations"] = columns.pop("rewards")[1:], columns.pop("terminations")[1:]
        group["truncations"] = np.arange(1, count) == (0 if replay.terminated else len(replay))
        group["actions"] = core.action_set.from_own(replay.actions, replay.continuous)
        for name, values in columns.items():
            group[f"infos/{name}"] = values


def _by_path(observation: Observations) -> dict[str, np.ndarray]:
    """Each array of an observation, by its path in an episode's part of the file."""
    if isinstance(observation, dict):
        return {f"observations/{name}": part for name, part in observation.items()}
    return {"observations": observation}


def _stacked(stack: Stack, frames: np.ndarray) -> np.ndarray:
    """What the stack of one slot holds after each of these frames."""
    stacked = np.empty((len(frames), *stack.frames.shape[1:]), frames.dtype)
    for frame, room in zip(frames, stacked, strict=True):
        stack.incoming[0] = frame
        stack.push_and_copy(room)
    return stacked


@contextlib.contextmanager
def _guarded(storage: MinariStorage) -> Iterator[tuple[io.FileIO, Callable[[], None]]]:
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
