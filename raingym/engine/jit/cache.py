"""The files that hold compiled kernels between processes.

Each is named for all that went into its kernel, is written atomically, and begins with a checksum of the rest. Numba's
own cache would miss edits to helper files and trust damaged files, and it cannot be read without importing Numba.
"""

import contextlib
import functools
import getpass
import hashlib
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import platformdirs

from raingym.files import as_path, writable_folder, write_atomically

KEEP_UNUSED = 30 * 24 * 3600  # seconds
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def read(name: str) -> bytes | None:
    """What was written under this name, if it is still whole."""
    if (root := _root()) is None:
        return None
    try:
        stored = (root / name).read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(root / name)
    checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return data if checksum == hashlib.sha256(data).digest() else None


def write(name: str, data: bytes) -> None:
    """Where the disk is full, or nothing can be written, the next process compiles it again."""
    if (root := _root()) is not None:
        with contextlib.suppress(OSError):
            write_atomically(root / name, hashlib.sha256(data).digest() + data)
            _prune(root)


@functools.cache
def announce_compiling() -> None:
    """Tell a person at a terminal why nothing happens for a while. It is said once, and not again by each worker."""
    if sys.stderr and sys.stderr.isatty() and multiprocessing.parent_process() is None:
        print("raingym: compiling the game for this machine, which takes a few seconds the first time", file=sys.stderr)


def _root() -> Path | None:
    """The first place that can be written."""
    for find in (_chosen_root, platformdirs.user_cache_path, _temporary_root):
        with contextlib.suppress(OSError, KeyError, RuntimeError):
            return writable_folder(find() / "raingym-kernels")
    return None


def _chosen_root() -> Path:
    if chosen := os.environ.get("RAINGYM_CACHE") or os.environ.get("NUMBA_CACHE_DIR"):
        return as_path(chosen).absolute()
    raise KeyError("RAINGYM_CACHE")


def _temporary_root() -> Path:
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    root = Path(tempfile.gettempdir(), f"raingym-{user}")
    root.mkdir(mode=0o700, exist_ok=True)
    status = root.lstat()
    # The cache holds machine code, so in a shared place nobody else may have been able to write it.
    if hasattr(os, "getuid") and (status.st_uid != user or status.st_mode & 0o077):
        raise PermissionError(f"{root} is not private")
    return root


def _prune(root: Path) -> None:
    for path in root.iterdir():
        if time.time() - path.stat().st_mtime > KEEP_UNUSED:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
