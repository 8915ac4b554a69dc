"""The user's files that a run has read, so that a sweep can tell when one of them has since been edited."""

import contextlib
import hashlib
import json
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import raingym
import raingym_agents
from raingym.files import write_atomically

SOURCES = "sources.json"  # in a run's folder
_NOT_THE_USERS = ("__main__", "__mp_main__", "raingym_cli")  # modules
_NOT_DATA = (".", "__pycache__", "raingym-kernels")  # how the names begin of what programs keep for themselves
_SYSTEM = ("/etc", "/proc", "/sys")


class Sources(NamedTuple):
    """What scoring a run took."""

    files: dict[str, str | None]  # the SHA-256 of each, by its path from the working folder if it is within that
    seconds: float

    def edited(self) -> list[str]:
        """Those that now differ, or are gone."""
        return [path for path, digest in self.files.items() if _digest(path) != digest]

    def write(self, folder: Path) -> None:
        write_atomically(folder / SOURCES, json.dumps(self._asdict(), indent=1).encode())


def read(folder: Path) -> Sources | None:
    """None if the run does not say."""
    with contextlib.suppress(FileNotFoundError, ValueError, TypeError):
        files, seconds = Sources(**json.loads((folder / SOURCES).read_bytes()))
        return Sources(dict(files), float(seconds))
    return None


class Watch:
    """Notes each of the user's files as it is first used. A process cannot stop it, so this is for a worker's.

    They are the modules from outside Python's own folders and ours. If there are `homes`, they are also any data that
    is read or looked for, unless the process wrote it. A home is the user's even if it lies in a hidden folder.
    """

    def __init__(self, homes: Sequence[Path], outputs: Path) -> None:
        self.files: dict[str, str | None] = {}
        self._here = Path.cwd()  # an agent may leave it
        self._homes, self._written = [folder.absolute() for folder in homes], set[str]()
        libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
        others = [*libraries, *raingym.__path__, *raingym_agents.__path__, str(outputs), *_SYSTEM]
        self._others = tuple(os.path.join(os.path.abspath(folder), "") for folder in others)
        for name, module in list(sys.modules.items()):
            path = getattr(module, "__dict__", {}).get("__file__")
            if path and name.partition(".")[0] not in _NOT_THE_USERS:
                self._note(path, is_code=True)
        sys.addaudithook(self._hear)

    def add(self, path: str | Path) -> None:
        if (name := str(seen_from(self._here, path))) not in self.files:
            self.files[name] = None  # since reading it comes back here
            self.files[name] = _digest(path)

    def _hear(self, event: str, details: tuple) -> None:
        if event == "exec":
            self._note(getattr(details[0], "co_filename", ""), is_code=True)
        elif event == "open" and not isinstance(details[0], int):
            path = os.path.abspath(os.fsdecode(details[0]))
            if details[2] & (os.O_WRONLY | os.O_RDWR):
                self._written.add(path)
            elif path not in self._written:
                self._note(path, is_code=False)

    def _note(self, path: str, is_code: bool) -> None:
        is_ours = (path := os.path.abspath(path)).startswith(self._others)
        if not is_ours and (os.path.isfile(path) if is_code else self._is_data(Path(path))):
            self.add(path)

    def _is_data(self, path: Path) -> bool:
        is_no_file = not path.is_file() and (path.exists() or str(path) in sys.path)  # Python looks for a zip there
        if not self._homes or path.suffix == ".pyc" or is_no_file:
            return False
        ways = [path, *(path.relative_to(home) for home in self._homes if path.is_relative_to(home))]
        return any(not any(part.startswith(_NOT_DATA) for part in way.parts) for way in ways)


def seen_from(folder: Path, path: str | Path) -> Path:
    """The path from the folder if it is within that, and otherwise from the root."""
    absolute = Path(os.path.abspath(path))
    return absolute.relative_to(folder) if absolute.is_relative_to(folder) else absolute


def of_paths(paths: Iterable[str]) -> Sources:
    """These modules and packages, as they are now."""
    files = (file for path in map(Path, paths) for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path]))
    return Sources({os.path.relpath(file): _digest(file) for file in files}, 0)


def _digest(path: str | Path) -> str | None:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None
