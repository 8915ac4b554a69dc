"""Paths as people type them, and files and folders that appear whole or not at all.

Everything is written under a hidden name beside its place, `.<random>.unfinished`, and then moved there in one step.
Only a process that is killed outright leaves such a draft behind. Nothing reads it, and it is safe to delete.
"""

import contextlib
import errno
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from raingym.checks import brief

AnyPath = str | os.PathLike[str]

DRAFT_SUFFIX = ".unfinished"
WINDOWS = os.name == "nt"
PATIENCE = 5.0  # seconds that Windows is given to let go of a file


class InUseError(PermissionError):
    """Another program holds the file open, and on Windows that forbids replacing it."""


def as_path(path: AnyPath) -> Path:
    """A path that came from a user, with a leading `~` read as a shell reads it."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise TypeError(f"A path must be a str or a pathlib.Path, not {brief(path)}")
    return Path(os.path.expanduser(os.fsdecode(path)))


def writable_folder(path: AnyPath) -> Path:
    """Make a folder if need be, and find out now, before any work is done, whether it can be written."""
    folder = as_path(path)
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, "This is a file, where a folder is needed", str(folder))
    folder.mkdir(parents=True, exist_ok=True)
    with _draft_in(folder, known_as=folder) as draft:  # os.access misses Windows's lists, and tempfile spins on them
        draft.touch()
    return folder


def write_atomically(path: AnyPath, data: bytes, *, replace: bool = True) -> None:
    """`publish` a file that holds `data`."""
    with publish(path, replace=replace) as draft:
        draft.write_bytes(data)


@contextlib.contextmanager
def publish(path: AnyPath, *, replace: bool = True) -> Iterator[Path]:
    """Give a free path at which to make a file or a folder, which becomes `path` if the block ends well.

    With `replace=False`, whatever has that name stays and FileExistsError is raised, so of two writers exactly one
    wins. A folder is always published so. Nothing but the draft is ever removed.
    """
    given = as_path(path)
    if os.path.lexists(given):
        if not replace:
            raise _taken(given)
        if given.is_dir():
            raise IsADirectoryError(errno.EISDIR, "This is a folder, where a file's name is needed", str(given))
        if given.exists() and not given.is_file():
            raise OSError(errno.EINVAL, "This is a device or a pipe, and only a file can be replaced", str(given))
    target = Path(os.path.realpath(given))  # a link stays a link
    with _draft_in(target.parent, known_as=given) as draft:
        yield draft
        _flush(draft)
        _move_patiently(draft, target, replace and draft.is_file())


@contextlib.contextmanager
def _draft_in(folder: Path, known_as: Path) -> Iterator[Path]:
    """A name that nobody else has, and that is removed afterwards. Errors speak of `known_as` instead."""
    draft = folder / f".{secrets.token_hex(6)}{DRAFT_SUFFIX}"
    try:
        yield draft
    except OSError as problem:
        if problem.errno is None or (problem.filename is not None and draft.name not in str(problem.filename)):
            raise
        raise type(problem)(problem.errno, problem.strerror, str(known_as)) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with contextlib.suppress(OSError):
            draft.unlink()


def _flush(draft: Path) -> None:
    """Without this, a power cut could keep the new name and lose the contents."""
    for path in draft.rglob("*") if draft.is_dir() else [draft]:
        if not path.is_dir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())


def _move_patiently(draft: Path, target: Path, replace: bool) -> None:
    """Windows refuses while a reader, such as a virus scanner, has either of them open."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return os.replace(draft, target) if replace else _move_to_free_name(draft, target)
        except PermissionError:
            if not WINDOWS:
                raise
            if time.monotonic() > deadline:
                raise InUseError(errno.EACCES, "Another program has this file open, or it is read-only") from None
            time.sleep(0.02)


def _move_to_free_name(draft: Path, target: Path) -> None:
    try:
        if WINDOWS or draft.is_dir():
            os.rename(draft, target)  # these never replace anything but an empty folder
            return
        try:
            os.link(draft, target)
        except OSError:  # FAT and many mounted cloud drives have no links, so there the name is claimed first
            target.touch(exist_ok=False)
            os.replace(draft, target)
    except OSError as problem:
        if problem.errno in (errno.EEXIST, errno.ENOTEMPTY):
            raise _taken(draft) from None
        raise


def _taken(path: Path) -> FileExistsError:
    return FileExistsError(errno.EEXIST, "This name is taken, and what has it is left alone", str(path))
