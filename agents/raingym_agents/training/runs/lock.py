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
TURN_SECONDS = 120.0  # the patience of a process that needs a folder for a moment's work


@contextlib.contextmanager
def only_process(folder: Path, patience: float = 0) -> Iterator[Callable[[], None]]:
    """Hold a folder, or raise OSError if another process has it for `patience` seconds more.

    It gives a function that raises OSError if the folder has since been taken over.
    """
    if not _has_locks(folder):
        with contextlib.closing(_Heartbeat(folder, patience)) as heartbeat:
            yield heartbeat.require_held
        return
    try:
        held = filelock.FileLock(folder / LOCK).acquire(timeout=patience)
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

    def __init__(self, folder: Path, patience: float) -> None:
        self._path, self._owner = folder / HEARTBEAT, f"{secrets.token_hex(8)} {socket.gethostname()} "
        self._closed, self._is_lost = threading.Event(), False
        self._wait_for_silence(time.monotonic() + patience)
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

    def _wait_for_silence(self, deadline: float) -> None:
        told = f"This file system has no locks. Waiting {SILENCE_SECONDS:g} s to see if this run is still being trained"
        heard, heard_at = self._read(), time.monotonic()
        if heard:
            warnings.warn(told, stacklevel=1)
        while (text := self._read()) and time.monotonic() < heard_at + SILENCE_SECONDS:
            if text != heard:
                heard, heard_at = text, time.monotonic()
                if heard_at >= deadline:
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


def _in_use(folder: Path) -> OSError:
    return OSError(f"Another process is at work in {folder}")
