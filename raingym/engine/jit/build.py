"""How plain Python functions become machine code: rules are inlined into kernels, and kernels are cached on disk."""

import contextlib
import sys
import types as python_types
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from raingym.engine.jit import NUMBA_VERSION, cache, errors
from raingym.engine.jit.fingerprint import fingerprint

if NUMBA_VERSION <= (0, 68):  # the newest that `pipeline` was tested on
    from raingym.engine.jit.pipeline import KernelPipeline, RulePipeline
else:
    KernelPipeline = RulePipeline = None  # type: ignore[assignment, misc]  # Numba's own, which compiles more slowly

Function = TypeVar("Function", bound=Callable[..., Any])

INDEX = types.int64
_OPTIONS = {"_nrt": False, "error_model": "numpy"}  # no allocation, no reference counts, no test before a division
RULE_OPTIONS = {**_OPTIONS, "forceinline": True, "no_cfunc_wrapper": True, "pipeline_class": RulePipeline}

# The files that emit LLVM's instructions themselves, in ways that a fingerprint cannot follow.
_LOW_LEVEL_FILES = ("blend", "build", "memory", "pipeline", "simd")
_LOW_LEVEL = fingerprint(*(Path(__file__).with_stem(name).read_bytes() for name in _LOW_LEVEL_FILES))
# Numba files an entry under its source's path, contents and line. The fingerprint decides instead, so all kernels are
# filed under one source that never changes.
_ANCHOR = numba.__file__

_kernels: dict[tuple[Any, ...], Callable[..., Any]] = {}


def array(element: Any, dimensions: int = 1) -> Any:
    """The type of a kernel's argument: a C-contiguous array of a NumPy dtype or of a Numba type."""
    if not isinstance(element, types.Type):
        element = numba.from_dtype(np.dtype(element))
    return types.Array(element, dimensions, "C")


def kernel(function: Callable[..., Any], *arguments: Any, uses: Iterable[Any] = ()) -> Callable[..., Any]:
    """Compile `function` for these argument types, or load it from the cache. The result runs without the GIL.

    The result checks no types, which saves a microsecond a call: callers must pass exactly what they declared.
    It is compiled again after a change to any code or constant that `function`, or a function that it `uses`, reaches.
    """
    key = (function, *arguments)
    if key not in _kernels:
        with global_compiler_lock:  # also guards Numba's cache setting, which is global
            _kernels[key] = dispatcher(function, arguments, uses).overloads[arguments].entry_point
    return _kernels[key]


def dispatcher(
    function: Callable[..., Any], arguments: tuple[Any, ...], uses: Iterable[Any] = (), cached: bool = True
) -> Any:
    """The Numba object behind a kernel. One that is not `cached` can show its assembly."""
    if numba.config.DISABLE_JIT:
        raise ValueError("The games only run compiled, so NUMBA_DISABLE_JIT must not be set")
    versions = (sys.version, numba.__version__, _ANCHOR, np.__version__, numba.config.BOUNDSCHECK, numba.config.OPT)
    cpu = cpu_target.target_context.codegen().magic_tuple()
    renamed = _renamed(function, fingerprint(function, *uses, repr(arguments), _LOW_LEVEL, versions, cpu))
    if cached:
        with contextlib.suppress(OSError), cache.folder_for(renamed.__name__) as folder:  # the disk may be full
            return _compile(renamed, arguments, folder)
    return _compile(renamed, arguments, None)


def _compile(function: Callable[..., Any], arguments: tuple[Any, ...], folder: Path | None) -> Any:
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, pipeline_class=KernelPipeline, **_OPTIONS)(function)
    if folder is not None:
        code, users_folder = function.__code__, numba.config.CACHE_DIR
        function.__code__, numba.config.CACHE_DIR = code.replace(co_filename=_ANCHOR, co_firstlineno=1), str(folder)
        try:
            compiled.enable_caching()
        finally:
            function.__code__, numba.config.CACHE_DIR = code, users_folder
    with errors.explained():
        compiled.compile(arguments)
    compiled.disable_compile()
    return compiled


def _renamed(function: Callable[..., Any], digest: str) -> Callable[..., Any]:
    """A copy named for its contents, or code cached by different processes could share a symbol once loaded."""
    name = f"{function.__name__}_{digest}"
    copy = python_types.FunctionType(
        function.__code__, function.__globals__, name, function.__defaults__, function.__closure__
    )
    copy.__qualname__ = name
    return copy
