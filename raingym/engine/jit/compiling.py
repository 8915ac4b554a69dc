"""Compiling one kernel with Numba. Only a start that does not find it in the cache imports this.

Numba keeps a function's machine code for the life of the process, with the constants and helpers that it first saw.
So it is given only fresh copies of frozen functions, which nobody can edit. Kernels that reach the same source share
its copies.
"""

import builtins
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic, overload, register_jitable

from raingym.engine.jit import HAS_OWN_PIPELINE
from raingym.engine.jit.failures import explained
from raingym.engine.jit.frozen_source import FrozenFunction, FrozenModule, like
from raingym.engine.jit.lazy_numba import OPTIONS, tell_numba
from raingym.engine.jit.runtime_checks import with_checks

if HAS_OWN_PIPELINE:
    from raingym.engine.jit.pipeline import KernelPipeline, RulePipeline
else:
    KernelPipeline = RulePipeline = None  # type: ignore[assignment, misc]  # Numba's own, which compiles more slowly

_dispatchers: list[Any] = []  # each owns its machine code
_copies: dict[tuple[str, bool], Any] = {}


@global_compiler_lock  # also guards Numba's settings, which are global
def compile_kernel(frozen: FrozenFunction, name: str, arguments: tuple[Any, ...], checked: bool) -> Any:
    if numba.config.DISABLE_JIT:
        raise ValueError("The games only run compiled, so NUMBA_DISABLE_JIT must not be set")
    tell_numba()
    copier, copy, bounds = _Copier(checked), _empty_copy(frozen, name), numba.config.BOUNDSCHECK
    try:
        numba.config.BOUNDSCHECK = bounds or None  # 0 would overrule a checked rule
        with explained():
            copier.fill(copy, frozen)
            _copies.update(copier.made)  # only now, since Ctrl-C may leave one unfinished
            dispatcher = numba.njit(nogil=True, **OPTIONS, **copier.options_for(KernelPipeline))(copy)
            dispatcher.compile(arguments)
    finally:
        numba.config.BOUNDSCHECK = bounds
    _dispatchers.append(dispatcher)
    return dispatcher.overloads[arguments]


class _Copier:
    def __init__(self, checked: bool) -> None:
        self.made: dict[tuple[str, bool], Any] = {}
        self._checked = checked

    def options_for(self, pipeline: type | None = None) -> dict[str, type | None]:
        return {"pipeline_class": with_checks(pipeline) if self._checked else pipeline}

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
        key = digest, self._checked
        if key in _copies or key in self.made:
            return _copies.get(key) or self.made[key]
        copy = _empty_copy(frozen, f"{digest}.{frozen.code.co_name}")
        options = dict(frozen.options)
        signatures = options.pop("signatures", ())
        decorated = self.made[key] = self._decorator(frozen.kind, options)(copy)  # before it is filled: it may recurse
        self.fill(copy, frozen)
        for implementation, own in frozen.overloads:
            overload(copy, jit_options=own | self.options_for(), strict=False)(self._function(implementation))
        for signature in signatures:
            (decorated.compile if frozen.kind == "njit" else decorated.add)(signature)
        if signatures:
            decorated.disable_compile()
        return decorated

    def _decorator(self, kind: str, options: dict[str, Any]) -> Callable[[Any], Any]:
        """A function that was made for Numba in another way than as a rule keeps its own options."""
        if kind == "rule":
            return register_jitable(**OPTIONS, **options, **self.options_for(RulePipeline))
        if kind == "njit":
            return numba.jit(**options | self.options_for())
        if kind == "vectorize":
            return numba.vectorize(**options)
        return intrinsic if kind == "intrinsic" else lambda function: function


def _empty_copy(frozen: FrozenFunction, name: str) -> FunctionType:
    """It belongs to this module, since Numba looks up a function's module, which a notebook's may lack."""
    cells = tuple(CellType() for _ in frozen.closure)
    copy = FunctionType(frozen.code, {"__name__": __name__, "__builtins__": builtins}, closure=cells)
    copy.__qualname__ = name
    return copy
