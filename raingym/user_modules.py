"""The modules that a user names, as in `module:name`. They need no packaging, since the working folder is searched."""

import contextlib
import importlib
import os
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from raingym.checks import unknown

MODULE = r"[^\W\d]\w*(?:\.\w+)*"
imported: list[str] = []  # a worker process imports these too


def is_place(text: object) -> bool:
    """Whether this has the form `module:name`."""
    return isinstance(text, str) and re.fullmatch(f"{MODULE}:{MODULE}", text) is not None


def import_module(name: str) -> ModuleType:
    """Import as `python -m` would, with the working folder first. Any failure is an ImportError that says where."""
    name = name.removesuffix(".py")
    if name not in sys.modules and os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        with contextlib.redirect_stdout(sys.stderr):  # what it prints must not spoil a command's JSON
            module = importlib.import_module(name)
    except (Exception, SystemExit) as problem:  # a script may parse the command line, and exit
        if isinstance(problem, ModuleNotFoundError) and f"{name}.".startswith(f"{problem.name}."):
            raise ModuleNotFoundError(f"There is no module {name} in {os.getcwd()}, and none is installed") from None
        frames = [frame for frame in traceback.extract_tb(problem.__traceback__) if frame.name == "<module>"]
        where = f" at line {frames[0].lineno} of {frames[0].filename}" if frames else ""
        raise ImportError(f"Importing {name} failed{where}: {type(problem).__name__}: {problem}") from problem
    if name not in (*imported, "raingym"):
        imported.append(name)
    return module


def load(place: str) -> Any:
    """What `module:name` names. The name may have dots."""
    module, _, names = place.partition(":")
    found: Any = import_module(module)
    for name in names.split("."):
        if not hasattr(found, name):
            raise ValueError(unknown(f"name in {module}", name, (each for each in dir(found) if each[0] != "_")))
        found = getattr(found, name)
    return found


def paths_in_working_folder() -> list[str]:
    """The files and packages that have been imported from there, which a worker on another machine lacks."""
    paths: list[str] = []
    for name, module in list(sys.modules.items()) if imported else ():
        if "." not in name and name not in ("raingym", "__main__", "__mp_main__"):
            known = getattr(module, "__dict__", {})
            paths += known.get("__path__") or filter(None, [known.get("__file__")])
    return sorted({path for path in paths if Path(path).parent == Path.cwd()})
