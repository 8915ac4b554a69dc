"""Numba is imported only when something must be compiled, since that takes longer than all the rest of a warm start.

Until then, rules and intrinsics are plain functions, and what Numba must be told about them waits here.
"""

import functools
import importlib
import importlib.machinery
import importlib.util
import sys
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

# For every rule and kernel: no allocation, no reference counts, and no test before a division.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

_waiting: list[Callable[[], object]] = []
_telling = threading.RLock()


class LazyModule:
    """A module that is imported when one of its names is first used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # tools such as doctest and pickle probe for these
            raise AttributeError(name)
        return getattr(importlib.import_module(self._name), name)


numba, types, cgutils, extending, templates = map(
    LazyModule, ("numba", "numba.core.types", "numba.core.cgutils", "numba.extending", "numba.core.typing.templates")
)


def is_loaded() -> bool:
    return "numba" in sys.modules


def tell_numba(*registrations: Callable[[], object]) -> None:
    """Make these registrations, and all that are waiting, if Numba has been imported. Otherwise they wait too."""
    with _telling:
        _waiting.extend(registrations)
        while _waiting and is_loaded():
            _waiting[0]()
            del _waiting[0]  # only now, since Ctrl-C may stop it


def part_of_numba(name: str) -> ModuleType:
    """One of Numba's modules that needs none of the others, such as its C helpers."""
    package = None if is_loaded() else importlib.util.find_spec("numba")
    spec = package and importlib.machinery.PathFinder.find_spec(f"numba.{name}", package.submodule_search_locations)
    if not spec or not spec.loader:
        return importlib.import_module(f"numba.{name}")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    sys.modules.pop(spec.name, None)  # an extension puts itself there, and Numba would then not import it properly
    return module


@functools.cache
def numba_version() -> str:
    return sys.modules["numba"].__version__ if is_loaded() else part_of_numba("_version").get_versions()["version"]
