"""A compiled kernel as bytes, and the way back to a function, which needs llvmlite but not Numba."""

import builtins
import ctypes
import functools
import json
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding as llvm

from raingym.engine.jit.lazy_numba import LazyModule, part_of_numba

_ENVIRONMENT = "_ZN08NumbaEnv"  # begins the name of a variable that points to the Python objects that a function uses
_environments = LazyModule("numba.core.environment")


class Loaded(NamedTuple):
    function: Callable[..., Any]
    address: int  # of its machine code, which has Numba's calling convention


def from_result(result: Any) -> Loaded:
    """The kernel that Numba has just compiled."""
    return Loaded(result.entry_point, result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def to_bytes(result: Any) -> bytes | None:
    """A line of JSON with the names of symbols, and then an object file. None if the code holds Python's objects."""
    library, module = result.library, result.library._final_module
    environments = [each.name for each in module.global_variables if each.name.startswith(_ENVIRONMENT)]
    objects = [getattr(_environments.lookup_environment(name), "consts", ()) for name in environments]
    if library.has_dynamic_globals or any(objects):
        return None
    outside = [each.name for each in (*module.functions, *module.global_variables) if each.is_declaration]
    symbols = {
        "function": result.fndesc.llvm_func_name,
        "wrapper": result.fndesc.llvm_cpython_wrapper_name,
        "environments": environments,
        "needs": [name for name in outside if not name.startswith("llvm.")],
    }
    return json.dumps(symbols).encode() + b"\n" + library._get_compiled_object()


def from_bytes(data: bytes) -> Loaded | None:
    """None if it calls something that this process lacks, at which LLVM would abort."""
    header, _, code = data.partition(b"\n")
    symbols, functions = json.loads(header), _prepare()
    engine = _engine_with("")
    if not all(map(llvm.address_of_symbol, symbols["needs"])):
        return None
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    environment = functions.Environment({})
    for address in filter(None, map(engine.get_global_value_address, symbols["environments"])):
        ctypes.c_void_p.from_address(address).value = id(environment)
    wrapper, kept = engine.get_function_address(symbols["wrapper"]), (engine, code)
    function = functions.make_function(sys.modules[__name__], "kernel", "", wrapper, environment, kept)
    return Loaded(function, engine.get_function_address(symbols["function"]))


def as_c_function(kernel: int, *constants: Any) -> tuple[int, object]:
    """The address of a C function of one word, which calls the kernel at this address with it and these arguments.

    The kernel returns an int, and raises nothing. The function lasts as long as the second result is kept.
    """
    _prepare()
    arguments = ", ".join(_as_arguments(constants))
    engine = _engine_with(f"""
        define i64 @bound(i64 %word) {{
          %result = alloca i64
          %exception = alloca ptr
          call i32 inttoptr (i64 {kernel} to ptr)(ptr %result, ptr %exception, i64 %word, {arguments})
          %value = load i64, ptr %result
          ret i64 %value
        }}
    """)
    engine.finalize_object()
    return engine.get_function_address("bound"), (engine, constants)


def _as_arguments(value: Any) -> Iterator[str]:
    """Numba passes each item of a tuple by itself, and each part of an array, of which we need not give the owners."""
    if isinstance(value, np.ndarray):
        value = 0, 0, value.size, value.itemsize, value.ctypes.data, value.shape, value.strides
    if isinstance(value, tuple):
        for item in value:
            yield from _as_arguments(item)
    else:
        yield f"{'i8' if isinstance(value, bool) else 'i64'} {value:d}"


def _engine_with(assembly: str) -> llvm.ExecutionEngine:
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(assembly), machine)


@functools.cache
def _prepare() -> Any:
    """Give LLVM the symbols that Numba would, and return Numba's module that makes Python functions."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    functions = part_of_numba("_dynfunc")
    for name, address in (part_of_numba("_helperlib").c_helpers | functions.c_helpers).items():
        llvm.add_symbol(f"numba_{name}", address)
        if hasattr(math, name) or hasattr(math, name.removesuffix("f")):  # Windows may have several C libraries
            llvm.add_symbol(name, address)
    for name, value in vars(builtins).items():
        if isinstance(value, type) and issubclass(value, BaseException):
            llvm.add_symbol(f"PyExc_{name}", id(value))
    llvm.add_symbol("_Py_NoneStruct", id(None))
    return functions
