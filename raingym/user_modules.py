"""The code that a user names, as `module:name` or `file.py:name`. The working folder is searched for modules."""

import contextlib
import hashlib
import importlib
import os
import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from raingym.checks import unknown
from raingym.files import as_path

MODULE = r"[^\W\d]\w*(?:\.\w+)*"
FILE_PLACE = re.compile(rf"(.+\.py)(?::({MODULE}))?", re.IGNORECASE | re.DOTALL)
USUAL_NAME = "policy"  # of the agent in a file
imported: list[str] = []  # a worker process imports these too
_from_files: list[str] = []  # the names that files have been imported under
_beside_file: list[str] = []  # the modules that the last of those files imported from its own folder


def is_place(text: object) -> bool:
    """Whether this has the form `module:name`, `file.py` or `file.py:name`."""
    return isinstance(text, str) and bool(re.fullmatch(f"{MODULE}:{MODULE}", text) or FILE_PLACE.fullmatch(text))


def import_module(name: str) -> ModuleType:
    """Import as `python -m` would, with the working folder first. Any failure is an ImportError that says where."""
    name = name.removesuffix(".py")
    if name not in sys.modules and os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    with _importing(name):
        module = importlib.import_module(name)
    if name not in (*imported, "raingym"):
        imported.append(name)
    return module


def import_file(given: str) -> ModuleType:
    """Run a file afresh, under a name of its own, so that two called agent.py, or one called random.py, do not clash.

    It finds the modules beside it, and not those that were beside the file before it.
    """
    path = as_path(given).absolute()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {given!r}")
    while _beside_file:
        sys.modules.pop(_beside_file.pop(), None)
    name = f"file_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
    folder, known = str(path.parent), set(sys.modules)
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    _from_files.append(name)
    sys.path.insert(0, folder)
    try:
        with _importing(given):
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
    finally:
        sys.path.remove(folder)
        if folder not in sys.path:
            sys.path.append(folder)  # for its later imports, where another student's file cannot hide a library
        new = sys.modules.keys() - known - {name}
        _beside_file.extend(each for each in new if any(Path(home).parent == path.parent for home in _paths_of(each)))
    return module


def _paths_of(name: str) -> list[str]:
    """The file, or the package's folders, of the top module in a loaded module's name."""
    known = getattr(sys.modules.get(name.partition(".")[0]), "__dict__", {})
    return list(known.get("__path__") or filter(None, [known.get("__file__")]))


@contextlib.contextmanager
def _importing(name: str) -> Iterator[None]:
    try:
        with contextlib.redirect_stdout(sys.stderr):  # what it prints must not spoil a command's JSON
            yield
    except (Exception, SystemExit) as problem:  # a script may parse the command line, and exit
        if (
            isinstance(problem, ModuleNotFoundError)
            and not name.endswith(".py")
            and f"{name}.".startswith(f"{problem.name}.")
        ):
            raise ModuleNotFoundError(f"There is no module {name} in {os.getcwd()}, and none is installed") from None
        frames = [frame for frame in traceback.extract_tb(problem.__traceback__) if frame.name == "<module>"]
        where = f" at line {frames[0].lineno} of {frames[0].filename}" if frames else ""
        raise ImportError(f"Importing {name} failed{where}: {type(problem).__name__}: {problem}") from problem


def raised_in(problem: BaseException) -> str | None:
    """The last line of a user's module that an exception passed through, in words."""
    files = {getattr(sys.modules.get(name), "__file__", None) for name in (*imported, *_from_files)}
    frames = [frame for frame in traceback.extract_tb(problem.__traceback__) if frame.filename in files]
    return f"line {frames[-1].lineno} of {frames[-1].filename}" if frames else None


def load(place: str) -> Any:
    """What a place names. The name may have dots."""
    found: Any
    if in_file := FILE_PLACE.fullmatch(place):
        module, names = in_file[1], in_file[2] or USUAL_NAME
        found = import_file(module)
    else:
        module, _, names = place.partition(":")
        found = import_module(module)
    for name in names.split("."):
        if not hasattr(found, name):
            raise ValueError(unknown(f"name in {module}", name, (each for each in dir(found) if each[0] != "_")))
        found = getattr(found, name)
    return found


def paths_in_working_folder() -> list[str]:
    """The files and packages that have been imported from there, which a worker on another machine lacks."""
    paths: list[str] = []
    for name in list(sys.modules) if imported or _from_files else ():
        if "." not in name and name not in ("raingym", "__main__", "__mp_main__"):
            paths += _paths_of(name)
    return sorted({path for path in paths if Path(path).parent == Path.cwd()})
