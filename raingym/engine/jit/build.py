"""How plain Python functions become kernels: each is named for all that goes into it, and compiled only if need be."""

import contextlib
import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import llvmlite
import numpy as np
from llvmlite import binding as llvm

from raingym.engine.jit import cache, lazy_numba, machine_code
from raingym.engine.jit.frozen_source import FrozenFunction, FrozenSource, digest_of, digest_of_modules, like
from raingym.engine.jit.lazy_numba import numba, types

INDEX = np.dtype(np.int64)
Kernel = Callable[..., Any]

# The modules that decide how code is compiled, in ways that a fingerprint cannot follow.
_LOW_LEVEL = digest_of_modules(
    __package__,
    *("blend", "build", "checksum", "columns", "compiling", "errors", "float_mode", "intrinsics", "machine_code"),
    *("memory", "pipeline", "pointers", "runtime_checks", "simd"),
)
_TARGET_VARIABLES = ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "NUMBA_ENABLE_AVX", "NUMBA_OPT")

_kernels: dict[str, Kernel] = {}  # by name
_addresses: dict[Kernel, int] = {}
_loading = threading.RLock()


@dataclass(frozen=True)
class ArrayType:
    dtype: np.dtype
    dimensions: int
    layout: str


def array(element: Any, dimensions: int = 1, layout: str = "C") -> ArrayType:
    """The type of a kernel's argument: a C-contiguous array of a NumPy dtype, or with the layout "A", a strided one."""
    return ArrayType(np.dtype(element), dimensions, layout)


def type_of(example: Any) -> Any:
    """The type of a kernel's argument that is like this array, number or tuple of them."""
    if isinstance(example, tuple):
        return like(example, map(type_of, example))
    if isinstance(example, np.ndarray):
        return array(example.dtype, example.ndim)
    return INDEX if type(example) is int else np.dtype(type(example))


def kernel(function: Kernel, *arguments: Any, source: FrozenSource | None = None, checked: bool = False) -> Kernel:
    """Compile `function` for these argument types, or load it from the cache. Keep the result, since this is slow.

    A number's type is its dtype. The result runs without the GIL, and checks no types, which saves a microsecond a
    call: callers must pass exactly what they declared. It runs the code and constants that `source` has frozen, and
    otherwise those of this moment. If it is `checked`, it has the checks of `runtime_checks`.
    """
    with _loading:
        frozen = (source or FrozenSource()).freeze(function)
        name = name_of(frozen, arguments, checked)
        if name not in _kernels:
            stored = cache.read(name)
            loaded = machine_code.from_bytes(stored) if stored else None
            if loaded is None:
                result = compiled(frozen, arguments, checked)
                loaded = machine_code.from_result(result)
                if data := machine_code.to_bytes(result):
                    cache.write(name, data)
            _kernels[name], _addresses[loaded.function] = loaded
        return _kernels[name]


def address_of(kernel: Kernel) -> int:
    """The address of a kernel's machine code, which has Numba's calling convention."""
    return _addresses[kernel]


def compiled(frozen: FrozenFunction, arguments: tuple[Any, ...], checked: bool = False) -> Any:
    """Numba's result of compiling a kernel now, whatever the cache holds."""
    cache.announce_compiling()
    name = name_of(frozen, arguments, checked)
    with _collector_paused():
        from raingym.engine.jit import compiling

        return compiling.compile_kernel(frozen, name, tuple(map(_numba_type, arguments)), checked)


def name_of(frozen: FrozenFunction, arguments: tuple[Any, ...], checked: bool) -> str:
    """A name for all that goes into a kernel, both for its file and for its symbol. A check's error names its line."""
    versions = (sys.version, lazy_numba.numba_version(), llvmlite.__version__, np.__version__, _LOW_LEVEL)
    target = (llvm.get_process_triple(), llvm.get_host_cpu_name(), _cpu_features(), *map(os.getenv, _TARGET_VARIABLES))
    code = (frozen.fingerprint(with_lines=checked), checked, _checks_every_index())
    return f"{frozen.code.co_name.strip('<>')}_{digest_of((code, arguments, versions, target))}"


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes millions of objects, and searching them for garbage would add a tenth to its time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # these two make the new objects old, so they wait for the next full collection
            gc.freeze()
            gc.unfreeze()
        if was_collecting:
            gc.enable()


def _cpu_features() -> str:
    try:
        return llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system, and Numba then uses none
        return ""


def _checks_every_index() -> bool:
    if not lazy_numba.is_loaded():
        return os.getenv("NUMBA_BOUNDSCHECK", "0") != "0"
    numba.config.reload_config()  # as Numba does when it starts to compile
    return bool(numba.config.BOUNDSCHECK)


def _numba_type(kind: Any) -> Any:
    if isinstance(kind, tuple):
        return types.BaseTuple.from_types([_numba_type(each) for each in kind], type(kind))
    if isinstance(kind, ArrayType):
        return types.Array(numba.from_dtype(kind.dtype), kind.dimensions, kind.layout)
    return numba.from_dtype(np.dtype(kind))
