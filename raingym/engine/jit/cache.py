"""The folders that hold compiled kernels between processes.

Numba's cache, left alone, misses edits to helper files, trusts damaged files, and lets processes overwrite each
other's entries. So each kernel gets a folder named for all that went into it. The folder is filled under another
name, sealed with a checksum and renamed into place, and nothing is loaded from a folder whose seal does not match.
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
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from raingym.files import as_path, publish, writable_folder

SEAL = "seal"
KEEP_UNUSED = 30 * 24 * 3600  # seconds


@contextlib.contextmanager
def folder_for(name: str) -> Iterator[Path | None]:
    """The folder to compile the kernel `name` into, or load it from. None where nothing can be written."""
    root = _root()
    if root is None:
        _announce()
        yield None
        return
    folder = root / name
    if _is_intact(folder):
        with contextlib.suppress(OSError):
            os.utime(folder)
        yield folder
        return
    _announce()
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=root) as bin_:
        if not _is_intact(folder):  # still, since another process may just have published it
            folder.rename(Path(bin_, "damaged"))
    with contextlib.ExitStack() as publishing:
        try:
            draft = publishing.enter_context(publish(folder, replace=False))
        except FileExistsError:  # just published by another process, or damaged and impossible to move
            draft = None
        if draft is None:
            yield folder if _is_intact(folder) else None
            return
        yield draft
        with contextlib.suppress(OSError), publishing.pop_all():  # another process got there first, or the disk is full
            (draft / SEAL).write_bytes(_checksum(draft))
            _prune(root)


@functools.cache
def _announce() -> None:
    """Tell a person at a terminal why nothing happens for a while. It is said once, and not again by each worker."""
    if sys.stderr and sys.stderr.isatty() and multiprocessing.parent_process() is None:
        print("raingym: compiling the game for this machine, which takes a few seconds the first time", file=sys.stderr)


def _root() -> Path | None:
    """The first place that can be written."""
    for find in (_chosen_root, _user_root, _temporary_root):
        with contextlib.suppress(OSError, KeyError, RuntimeError):
            return writable_folder(find() / "raingym-kernels")
    return None


def _chosen_root() -> Path:
    if chosen := os.environ.get("RAINGYM_CACHE") or os.environ.get("NUMBA_CACHE_DIR"):
        return as_path(chosen).absolute()
    raise KeyError("RAINGYM_CACHE")


def _user_root() -> Path:
    return platformdirs.user_cache_path()


def _temporary_root() -> Path:
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    root = Path(tempfile.gettempdir(), f"raingym-{user}")
    root.mkdir(mode=0o700, exist_ok=True)
    status = root.lstat()
    # The cache holds machine code, so in a shared place nobody else may have been able to write it.
    if hasattr(os, "getuid") and (status.st_uid != user or status.st_mode & 0o077):
        raise PermissionError(f"{root} is not private")
    return root


def _checksum(folder: Path) -> bytes:
    digest = hashlib.sha256()
    for path in sorted([*folder.rglob("*.nb[ic]"), *folder.glob("*.wasm")]):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.digest()


def _is_intact(folder: Path) -> bool:
    try:
        return (folder / SEAL).read_bytes() == _checksum(folder)
    except OSError:
        return False


def _prune(root: Path) -> None:
    for folder in root.iterdir():
        if time.time() - folder.stat().st_mtime > KEEP_UNUSED:
            shutil.rmtree(folder, ignore_errors=True)
