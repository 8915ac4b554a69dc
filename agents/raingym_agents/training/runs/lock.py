"""One process at a time trains a run, on file systems with locks and on those without."""

import contextlib
import errno
import secrets
import socket
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from raingym.files import write_atomically

LOCK, HEARTBEAT = ".lock", ".heartbeat"
BEAT_SECONDS = 2.0  # a cloud bucket takes at most one write a second to a file
SILENCE_SECONDS = 10.0  # a heartbeat that stands still for this long is that of a process that was killed
TURN_SECONDS = 120.0


class HeldError(OSError):
    """Another process has the folder."""


@contextlib.contextmanager
def in_turn(folder: Path) -> Iterator[None]:
    """Hold a folder for a moment's work, after waiting for any other process that is doing the same."""
    deadline = time.monotonic() + TURN_SECONDS
    with contextlib.ExitStack() as held:
        while True:
            try:
                held.enter_context(only_process(folder))
                break
            except HeldError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)
        yield


@contextlib.contextmanager
def only_process(folder: Path) -> Iterator[Callable[[], None]]:
    """Hold the run, or raise OSError. It gives a function that raises OSError if the run has since been taken over."""
    if not _has_locks(folder):
        with contextlib.closing(_Heartbeat(folder)) as heartbeat:
            yield heartbeat.require_held
        return
    try:
        held = filelock.FileLock(folder / LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise _in_use(folder) from None
    with held:
        yield lambda: None


def _has_locks(folder: Path) -> bool:
    """NFS without its lock service, and some Lustre mounts, have none. filelock's own stand-in outlives a kill."""
    if sys.platform == "win32":
        return True
    import fcntl

    with tempfile.TemporaryFile(prefix=".", dir=folder) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


class _Heartbeat:
    """A file that a thread keeps rewriting with new text. Machines' clocks may differ, so only a change counts."""

    def __init__(self, folder: Path) -> None:
        self._path, self._owner = folder / HEARTBEAT, f"{secrets.token_hex(8)} {socket.gethostname()} "
        self._closed, self._is_lost = threading.Event(), False
        self._wait_for_silence()
        self._beat(0)
        self._thread = threading.Thread(target=self._keep_beating, daemon=True)
        self._thread.start()

    def require_held(self) -> None:
        """Two that start at once may both find silence, and so may one that starts while this is suspended."""
        text = self._read()
        self._is_lost = self._is_lost or (bool(text) and not text.startswith(self._owner))
        if self._is_lost:
            raise _in_use(self._path.parent)

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        with contextlib.suppress(OSError):
            self.require_held()
            self._path.unlink()

    def _wait_for_silence(self) -> None:
        if not (first := self._read()):
            return
        told = f"This file system has no locks. Waiting {SILENCE_SECONDS:g} s to see if this run is still being trained"
        warnings.warn(told, stacklevel=1)
        deadline = time.monotonic() + SILENCE_SECONDS
        while (text := self._read()) and time.monotonic() < deadline:
            if text != first:
                raise _in_use(self._path.parent)
            time.sleep(BEAT_SECONDS / 4)

    def _keep_beating(self) -> None:
        count = 0
        while not self._closed.wait(BEAT_SECONDS):
            with contextlib.suppress(OSError):  # the trainer itself will find a full disk, or that it has lost the run
                self.require_held()
                self._beat(count := count + 1)

    def _beat(self, count: int) -> None:
        write_atomically(self._path, f"{self._owner}{count}".encode())

    def _read(self) -> str:
        try:
            return self._path.read_text("utf-8", errors="replace")
        except FileNotFoundError:
            return ""
        except OSError as problem:
            if problem.errno != errno.ESTALE:
                raise
            return self._read()  # on NFS, it was replaced just now


def _in_use(folder: Path) -> HeldError:
    return HeldError(f"Another process is at work in {folder}")
