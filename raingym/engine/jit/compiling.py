"""Compiling one kernel with Numba. Only a start that does not find it in the cache imports this."""

from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock

from raingym.engine.jit import HAS_OWN_PIPELINE
from raingym.engine.jit.failures import explained
from raingym.engine.jit.frozen_source import FrozenFunction
from raingym.engine.jit.function_copies import copy_of
from raingym.engine.jit.lazy_numba import OPTIONS, tell_numba
from raingym.engine.jit.runtime_checks import with_checks

if HAS_OWN_PIPELINE:
    from raingym.engine.jit.pipeline import KernelPipeline, RulePipeline
else:
    KernelPipeline = RulePipeline = None  # type: ignore[assignment, misc]  # Numba's own, which compiles more slowly

_dispatchers: list[Any] = []  # each owns its machine code


@global_compiler_lock  # also guards Numba's settings, which are global
def compile_kernel(frozen: FrozenFunction, name: str, arguments: tuple[Any, ...], checked: bool) -> Any:
    if numba.config.DISABLE_JIT:
        raise ValueError("The games only run compiled, so NUMBA_DISABLE_JIT must not be set")
    tell_numba()
    of_rules, of_kernel, of_helpers = (
        {"pipeline_class": with_checks(pipeline) if checked else pipeline}
        for pipeline in (RulePipeline, KernelPipeline, None)
    )
    bounds = numba.config.BOUNDSCHECK
    try:
        numba.config.BOUNDSCHECK = bounds or None  # 0 would overrule a checked rule
        with explained():
            copy = copy_of(frozen, name, OPTIONS | of_rules, of_helpers if checked else {})
            dispatcher = numba.njit(nogil=True, **OPTIONS, **of_kernel)(copy)
            dispatcher.compile(arguments)
    finally:
        numba.config.BOUNDSCHECK = bounds
    _dispatchers.append(dispatcher)
    return dispatcher.overloads[arguments]
