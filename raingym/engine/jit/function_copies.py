"""Fresh functions made from frozen ones, which are all that Numba is given to compile.

Numba keeps a function's machine code for the life of the process, with the constants and helpers that it first saw.
Nobody can edit a copy, so what Numba keeps of it stays true. Kernels that reach the same source share its copies.
"""

import builtins
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
from numba.extending import intrinsic, overload, register_jitable

from raingym.engine.jit.frozen_source import FrozenFunction, FrozenModule, like

Options = dict[str, Any]

_copies: dict[tuple[Any, ...], Any] = {}


def copy_of(frozen: FrozenFunction, name: str, rule_options: Options, other_options: Options) -> FunctionType:
    """A plain function of this `name`. The rules that it reaches are compiled with the first options.

    Functions that were made for Numba in another way keep their own options, with the `other_options` added.
    """
    copier = _Copier(rule_options, other_options)
    copy = _empty_copy(frozen, name)
    copier.fill(copy, frozen)
    _copies.update(copier.made)  # only now, since Ctrl-C may leave one unfinished
    return copy


class _Copier:
    def __init__(self, rule_options: Options, other_options: Options) -> None:
        self.made: dict[tuple[Any, ...], Any] = {}
        self._rule_options, self._other_options = rule_options, other_options

    def fill(self, copy: FunctionType, frozen: FrozenFunction) -> None:
        copy.__globals__.update(self._values(frozen.globals))
        copy.__defaults__ = self._value(frozen.defaults) or None
        copy.__kwdefaults__ = self._values(frozen.keyword_defaults) or None
        for cell, value in zip(copy.__closure__ or (), frozen.closure, strict=True):
            cell.cell_contents = self._value(value)

    def _values(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self._value(value) for name, value in values.items()}

    def _value(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return like(value, map(self._value, value))
        if isinstance(value, FrozenModule):
            module = ModuleType(value.name)
            vars(module).update(self._values(value.attributes))
            return module
        return self._function(value) if isinstance(value, FrozenFunction) else value

    def _function(self, frozen: FrozenFunction) -> Any:
        if frozen.kind == "opaque":
            return frozen.original
        digest = frozen.fingerprint(with_lines=True)  # so that an error names the line where the function now stands
        key = (digest, *self._rule_options.values())
        if key in _copies or key in self.made:
            return _copies.get(key) or self.made[key]
        copy = _empty_copy(frozen, f"{digest}.{frozen.code.co_name}")
        options = dict(frozen.options)
        signatures = options.pop("signatures", ())
        decorated = self.made[key] = self._decorator(frozen.kind, options)(copy)  # before it is filled: it may recurse
        self.fill(copy, frozen)
        for implementation, own in frozen.overloads:
            overload(copy, jit_options=own | self._other_options, strict=False)(self._function(implementation))
        for signature in signatures:
            (decorated.compile if frozen.kind == "njit" else decorated.add)(signature)
        if signatures:
            decorated.disable_compile()
        return decorated

    def _decorator(self, kind: str, options: Options) -> Callable[[Any], Any]:
        if kind == "rule":
            return register_jitable(**self._rule_options | options)
        if kind == "njit":
            return numba.jit(**options | self._other_options)
        if kind == "vectorize":
            return numba.vectorize(**options)
        return intrinsic if kind == "intrinsic" else lambda function: function


def _empty_copy(frozen: FrozenFunction, name: str) -> FunctionType:
    """It belongs to this module, since Numba looks up a function's module, which a notebook's may lack."""
    cells = tuple(CellType() for _ in frozen.closure)
    copy = FunctionType(frozen.code, {"__name__": __name__, "__builtins__": builtins}, closure=cells)
    copy.__qualname__ = name
    return copy
