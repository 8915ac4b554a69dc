"""How plain Python functions become machine code: rules are inlined into kernels, and kernels are cached on disk."""

import contextlib
import enum
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from raingym.engine.jit import NUMBA_VERSION, cache, errors
from raingym.engine.jit.frozen_source import FrozenSource, digest_of, digest_of_modules
from raingym.engine.jit.function_copies import copy_of

if NUMBA_VERSION <= (0, 68):  # the newest that `pipeline` was tested on
    from raingym.engine.jit.pipeline import KernelPipeline, RulePipeline
else:
    KernelPipeline = RulePipeline = None  # type: ignore[assignment, misc]  # Numba's own, which compiles more slowly

Function = TypeVar("Function", bound=Callable[..., Any])

INDEX = types.int64
_OPTIONS = {"_nrt": False, "error_model": "numpy"}  # no allocation, no reference counts, no test before a division
RULE_OPTIONS = {**_OPTIONS, "forceinline": True, "no_cfunc_wrapper": True, "pipeline_class": RulePipeline}

# The modules that decide how code is compiled, in ways that a fingerprint cannot follow.
_LOW_LEVEL = digest_of_modules(__package__, "blend", "build", "function_copies", "memory", "pipeline", "simd")
_RUNTIME_CHECKS = digest_of_modules(__package__, "runtime_checks")
# Numba files an entry under its source's path, contents, line and closure. The fingerprint decides instead, so all
# kernels are filed as an empty function in a source that never changes.
_ANCHOR = compile("", numba.__file__, "exec")

_dispatchers: dict[str, Any] = {}  # by the kernel's name
_addresses: dict[Callable[..., Any], int] = {}


class Checks(enum.Enum):
    """What a kernel checks as it runs."""

    NONE = enum.auto()
    INDICES = enum.auto()  # one that is out of bounds raises IndexError
    ALL = enum.auto()  # those of `runtime_checks` too, which raise RuleMistakeError


def array(element: Any, dimensions: int = 1) -> Any:
    """The type of a kernel's argument: a C-contiguous array of a NumPy dtype or of a Numba type."""
    if not isinstance(element, types.Type):
        element = numba.from_dtype(np.dtype(element))
    return types.Array(element, dimensions, "C")


def kernel(
    function: Callable[..., Any], *arguments: Any, source: FrozenSource | None = None, checks: Checks = Checks.NONE
) -> Callable[..., Any]:
    """Compile `function` for these argument types, or load it from the cache. Keep the result, since this is slow.

    The result runs without the GIL, and checks no types, which saves a microsecond a call: callers must pass exactly
    what they declared. It runs the code and constants that `source` has frozen, and otherwise those of this moment.
    """
    with global_compiler_lock:
        source = source or FrozenSource()
        name = _name_of(function, arguments, source, checks)
        if name not in _dispatchers:
            _dispatchers[name] = dispatcher(function, arguments, source=source, checks=checks)
        (result,) = _dispatchers[name].overloads.values()
        _addresses[result.entry_point] = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
        return result.entry_point


def address_of(kernel: Callable[..., Any]) -> int:
    """The address of a kernel's machine code, which has Numba's calling convention."""
    return _addresses[kernel]


@global_compiler_lock  # also guards Numba's settings, which are global
def dispatcher(
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    cached: bool = True,
    *,
    source: FrozenSource | None = None,
    checks: Checks = Checks.NONE,
) -> Any:
    """The Numba object behind a kernel. One that is not `cached` can show its assembly."""
    if numba.config.DISABLE_JIT:
        raise ValueError("The games only run compiled, so NUMBA_DISABLE_JIT must not be set")
    source = source or FrozenSource()
    name, is_checked = _name_of(function, arguments, source, checks), _checks_indices(checks)

    def options(pipeline: Any, **own: Any) -> dict[str, Any]:
        if checks is Checks.ALL:
            from raingym.engine.jit.runtime_checks import with_checks

            own["pipeline_class"] = with_checks(pipeline)
        return own | {"boundscheck": True} if is_checked else own

    # NUMBA_BOUNDSCHECK=0 would overrule the option.
    with _numba_setting("BOUNDSCHECK", numba.config.BOUNDSCHECK or None), errors.explained():
        copy = copy_of(source.freeze(function), name, options(RulePipeline, **RULE_OPTIONS), options(None))
        own = options(KernelPipeline, nogil=True, no_cfunc_wrapper=True, pipeline_class=KernelPipeline, **_OPTIONS)
        if cached:
            with contextlib.suppress(OSError), cache.folder_for(name) as folder:  # the disk may be full
                return _compile(numba.njit(**own)(copy), arguments, folder)
        return _compile(numba.njit(**own)(copy), arguments, None)


def _compile(compiled: Any, arguments: tuple[Any, ...], folder: Path | None) -> Any:
    if folder is not None:
        function, compiled.py_func = compiled.py_func, FunctionType(_ANCHOR, {})
        compiled.py_func.__qualname__ = "kernel"
        with _numba_setting("CACHE_DIR", str(folder)):
            compiled.enable_caching()
        compiled.py_func = function
    compiled.compile(arguments)
    compiled.disable_compile()
    return compiled


def _name_of(function: Callable[..., Any], arguments: tuple[Any, ...], source: FrozenSource, checks: Checks) -> str:
    """A name for all that goes into a kernel, both for its folder and for its symbol."""
    numba.config.reload_config()  # as Numba does when it starts to compile
    frozen = source.freeze(function)
    code = (frozen.fingerprint(with_lines=True), _RUNTIME_CHECKS) if checks is Checks.ALL else frozen.fingerprint()
    versions = (sys.version, numba.__version__, numba.__file__, np.__version__, _LOW_LEVEL)
    target = (cpu_target.target_context.codegen().magic_tuple(), numba.config.OPT, _checks_indices(checks))
    return f"{function.__name__}_{digest_of((code, _spelled_out(arguments), versions, target))}"


def _checks_indices(checks: Checks) -> bool:
    return checks is not Checks.NONE or bool(numba.config.BOUNDSCHECK)


def _spelled_out(kind: Any) -> Any:
    """Numba's own name for a named tuple's type leaves out the names of the fields."""
    is_tuple = isinstance(kind, tuple | types.BaseTuple)
    return (getattr(kind, "fields", None), [_spelled_out(each) for each in kind], str(kind)) if is_tuple else str(kind)


@contextlib.contextmanager
def _numba_setting(name: str, value: Any) -> Iterator[None]:
    before = getattr(numba.config, name)
    setattr(numba.config, name, value)
    try:
        yield
    finally:
        setattr(numba.config, name, before)
