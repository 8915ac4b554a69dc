"""A digest of what a function would compile to: its code, and every function and constant that the code reaches.

It is taken from the live objects, not from files. So it sees helpers wherever they are defined and values that a rule
closes over, and it is blind to comments, docstrings and where the package is installed.
"""

import enum
import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.typing.templates import builtin_registry

_LIBRARIES = ("numba", "llvmlite", "numpy")  # their versions stand for their code
_PLAIN = (int, float, complex, str, bytes, type(None), slice, np.generic, np.dtype)


def fingerprint(*values: Any) -> str:
    return hashlib.sha256(repr(list(_Walk().parts(values, ()))).encode()).hexdigest()[:20]


class _Walk:
    def __init__(self) -> None:
        self._seen: dict[tuple[Any, ...], int] = {}
        self._templates = {id(function): getattr(kind, "templates", ()) for function, kind in builtin_registry.globals}

    def parts(self, value: Any, names: tuple[str, ...]) -> Iterator[Any]:
        """`names` are all that the code which refers to `value` could ask a module for."""
        if _is_from_library(type(value)) and hasattr(value, "__wrapped__"):  # by `numba.njit` or the like
            yield getattr(value, "targetoptions", {}).get("fastmath")
            value = value.__wrapped__
        if isinstance(value, _PLAIN):
            yield repr(value)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        elif isinstance(value, tuple):
            yield len(value), getattr(value, "_fields", None)
            for item in value:
                yield from self.parts(item, names)
        elif isinstance(value, frozenset):
            yield sorted(map(repr, value))
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_names, value.co_varnames, value.co_argcount
            yield from self.parts(value.co_consts, names)
        elif isinstance(value, enum.Enum):
            yield repr(value)
        elif isinstance(value, enum.EnumType):
            yield repr(list(value))
        elif isinstance(value, FunctionType | ModuleType) and not _is_from_library(value):
            yield from self._once(value, names if isinstance(value, ModuleType) else ())
        else:
            yield getattr(value, "__name__", type(value).__name__), getattr(value, "_fields", None)

    def _once(self, value: FunctionType | ModuleType, names: tuple[str, ...]) -> Iterator[Any]:
        key = (value, names)
        if key in self._seen:
            yield self._seen[key]
            return
        self._seen[key] = len(self._seen)
        if isinstance(value, ModuleType):
            yield from self._named(vars(value), names)
            return
        names = tuple(_names_in(value.__code__))
        closed_over = tuple(cell.cell_contents for cell in value.__closure__ or ())
        # What Numba compiles in its place, if it has been overloaded.
        stand_ins = tuple(getattr(each, "_overload_func", each.generic) for each in self._templates.get(id(value), ()))
        constants = tuple(None if each is value.__doc__ else each for each in value.__code__.co_consts)
        code = value.__code__.replace(co_consts=constants)
        # The module's name counts, since Numba imports it when it loads a kernel.
        yield from self.parts((value.__module__, code, value.__defaults__, closed_over, stand_ins), names)
        yield from self._named(value.__globals__, names)

    def _named(self, space: dict[str, Any], names: tuple[str, ...]) -> Iterator[Any]:
        return self.parts(tuple((name, space[name]) for name in dict.fromkeys(names) if name in space), names)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_from_library(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return str(module).partition(".")[0] in _LIBRARIES
