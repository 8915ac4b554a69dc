"""How plain Python functions become machine code: rules are inlined into kernels, and kernels are cached on disk."""

import functools
import hashlib
import inspect
import sys
import types as python_types
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import register_jitable

from raingym.engine import cache

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba widens `float32 * 0.5` to float64, so rules wrap each constant and each int in this.
f32 = cast(Callable[[float], float], np.float32)

INDEX = types.int64
_OPTIONS = {"_nrt": False, "error_model": "numpy"}  # no allocation, no reference counts, no test before a division
RULE_OPTIONS = {**_OPTIONS, "forceinline": True, "no_cfunc_wrapper": True}

_kernels: dict[tuple[Any, ...], Callable[..., Any]] = {}


def rule(function: Function) -> Function:
    """Let compiled code call `function`. It may allocate nothing and touch no Python object."""
    return _register(function, RULE_OPTIONS)


def rare_rule(function: Function) -> Function:
    """A long `rule` that most frames skip. It need not be copied into each caller, which shortens compiling."""
    return _register(function, {**RULE_OPTIONS, "forceinline": False})


def _register(function: Function, options: dict[str, Any]) -> Function:
    _sources_digest(_folder_of(function))  # now, or an edit after the import would name a kernel of the old code
    return register_jitable(**options)(function)


def array(element: Any, dimensions: int = 1) -> Any:
    """The type of a kernel's argument: a C-contiguous array of a NumPy dtype or of a Numba type."""
    if not isinstance(element, types.Type):
        element = numba.from_dtype(np.dtype(element))
    return types.Array(element, dimensions, "C")


def kernel(function: Callable[..., Any], *arguments: Any, uses: Iterable[Any] = ()) -> Callable[..., Any]:
    """Compile `function` for these argument types, or load it from the cache. The result runs without the GIL.

    The result checks no types, which saves a microsecond a call: callers must pass exactly what they declared.
    An edit in the engine, or in the folder of `function` or of any function that it `uses`, compiles it again.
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
    folders = sorted({_folder_of(each) for each in (rule, function, *uses)})
    ingredients = (
        [(folder, _sources_digest(folder)) for folder in folders],
        (function.__module__, function.__name__, arguments),
        (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK, repr(numba.config.OPT)),
        cpu_target.target_context.codegen().magic_tuple(),
    )
    name = f"{function.__name__}_{hashlib.sha256(repr(ingredients).encode()).hexdigest()[:20]}"
    # A name of its own, or kernels cached by different processes could share a symbol once loaded into one.
    renamed = python_types.FunctionType(function.__code__, function.__globals__, name)
    renamed.__qualname__ = name
    compile_it = functools.partial(numba.njit, [arguments], nogil=True, no_cfunc_wrapper=True, **_OPTIONS)
    if not cached:
        return compile_it()(renamed)
    users_folder = numba.config.CACHE_DIR
    try:
        with cache.folder_for(name) as folder:
            numba.config.CACHE_DIR = str(folder)
            return compile_it(cache=folder is not None)(renamed)
    except OSError:  # the disk filled up, or the cache was removed under us
        return compile_it()(renamed)
    finally:
        numba.config.CACHE_DIR = users_folder


def _folder_of(function: Callable[..., Any]) -> Path:
    return Path(inspect.getfile(function)).resolve().parent


@functools.cache
def _sources_digest(folder: Path) -> str:
    sources = sorted(folder.glob("[!.]*.py"))  # editors keep their lock files under hidden names
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
