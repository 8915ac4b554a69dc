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
from collections.abc import Iterator, Sequence
from pathlib import Path

from raingym import interrupts
from raingym.checks import brief

AnyPath = str | os.PathLike[str]

DRAFT_SUFFIX = ".unfinished"
WINDOWS = os.name == "nt"
UNSUPPORTED = (errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EXDEV)  # by the file system
PATIENCE = 5.0  # seconds that Windows is given to let go of a file
LOCK_SECONDS = 10.0  # a turn takes far less, so a lock that is held for this long is that of a process that was killed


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
    _try_publishing(folder, known_as=folder)
    return folder


@contextlib.contextmanager
def taking_turns(lock: Path) -> Iterator[None]:
    """Keep other writers and stop signals waiting for a moment. The lock is a file, since NFS may lack flock."""
    import filelock  # it loads asyncio, which an env does without

    turn = filelock.SoftFileLock(lock, LOCK_SECONDS)
    with interrupts.held():
        try:
            held = turn.acquire()
        except filelock.Timeout:
            lock.unlink(missing_ok=True)
            held = turn.acquire()
        with held:
            yield


def write_atomically(path: AnyPath, data: bytes, *, replace: bool = True) -> None:
    """`publish` a file that holds `data`."""
    with publish(path, replace=replace, try_first=False) as draft:
        draft.write_bytes(data)


@contextlib.contextmanager
def publish(path: AnyPath, *, replace: bool = True, try_first: bool = True) -> Iterator[Path]:
    """Give a free path at which to make a file or a folder, which becomes `path` if the block ends well.

    With `replace=False`, whatever has that name stays and FileExistsError is raised, so of two writers exactly one
    wins. A folder is always published so. Nothing but the draft is ever removed. With `try_first`, a place where
    nothing can be published is refused before the block does its work.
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
    if try_first:
        _try_publishing(target.parent, known_as=given)
    with _draft_in(target.parent, known_as=given) as draft:
        yield draft
        flush(draft)
        _move_patiently(draft, target, replace and draft.is_file())


@contextlib.contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """A hidden, empty folder, which is removed afterwards with whatever it then holds."""
    with _draft_in(parent, known_as=parent) as draft:
        draft.mkdir()
        yield draft


def move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Move each file to its new path, in order. If one cannot be moved, those before it go back."""
    with contextlib.ExitStack() as undo:
        for source, target in moves:
            _move_patiently(source, target, replace=True)
            undo.callback(os.replace, target, source)
        undo.pop_all()


def _try_publishing(folder: Path, known_as: Path) -> None:
    """os.access misses Windows's lists and a bucket's limits, and tempfile spins on the former."""
    with _draft_in(folder, known_as) as draft, _draft_in(folder, known_as) as moved:
        draft.touch()
        _move_patiently(draft, moved, replace=True)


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


def flush(draft: Path) -> None:
    """Without this, a power cut could keep the new name and lose the contents."""
    for path in draft.rglob("*") if draft.is_dir() else [draft]:
        if not path.is_dir():
            try:
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            except OSError as problem:
                if problem.errno not in (errno.EINVAL, *UNSUPPORTED):
                    raise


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
        except OSError as problem:
            if problem.errno not in UNSUPPORTED:
                raise
            advice = "This file system cannot rename files, which raingym needs. Write to a local disk, and then copy"
            raise OSError(problem.errno, advice) from None


def _move_to_free_name(draft: Path, target: Path) -> None:
    try:
        if WINDOWS:
            return os.rename(draft, target)  # there it never replaces anything
        if draft.is_dir():
            return _move_folder(draft, target)
        try:
            os.link(draft, target)
        except OSError:  # FAT and many mounted cloud drives have no links, so there the name is claimed first
            target.touch(exist_ok=False)
            os.replace(draft, target)
    except OSError as problem:
        if problem.errno in (errno.EEXIST, errno.ENOTEMPTY):
            raise _taken(draft) from None
        raise


def _move_folder(draft: Path, target: Path) -> None:
    """Mounted buckets and overlays may not rename a folder. There the name is claimed, and the files follow it."""
    with contextlib.suppress(OSError):
        return os.rename(draft, target)  # which never replaces anything but an empty folder
    with interrupts.held():
        target.mkdir()
        try:
            for path in sorted(draft.rglob("*")):
                moved = target / path.relative_to(draft)
                if path.is_dir():
                    moved.mkdir()
                else:
                    os.rename(path, moved)
        except OSError:
            shutil.rmtree(target, ignore_errors=True)
            raise


def _taken(path: Path) -> FileExistsError:
    return FileExistsError(errno.EEXIST, "This name is taken, and what has it is left alone", str(path))
