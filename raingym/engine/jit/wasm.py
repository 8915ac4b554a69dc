"""A kernel as a WebAssembly module, made with llvmlite alone.

LLVM's object file for `wasm32` is already a valid module, so no linker is needed. It imports its memory and its stack
pointer, and its constants lie at the start of that memory. Numba's instructions assume 64-bit pointers and these have
32 bits, which is harmless as long as no pointer is stored. Records hold none.
"""

import contextlib
import io
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import binding as llvm
from numba.core import types
from numba.core.compiler_lock import global_compiler_lock

from raingym.engine.jit import build, cache
from raingym.engine.jit.frozen_source import FrozenSource, digest_of, digest_of_modules

EXPORT = "run"
INT, WORD, FLOAT = types.int32, types.int64, types.float32  # in JavaScript, a WORD is a BigInt

_TRIPLE = "wasm32-unknown-unknown"
_FEATURES = "+simd128,+bulk-memory,+nontrapping-fptoint,+sign-ext"
_HOST_ATTRIBUTES = re.compile(r'"(target-cpu|target-features|tune-cpu|probe-stack)"="[^"]*"')
_EMPTY_ASSEMBLY = re.compile(r'(?:tail )?call i64 asm "", "=r,0"\(i64 [^)]*?(\S+)\).*')  # see `simd._next_block`
_OWN_SOURCE = digest_of_modules(__package__, "wasm")
_IMPORT_SECTION, _FUNCTION, _TABLE, _MEMORY = 2, 0, 1, 2


class Module(NamedTuple):
    code: bytes
    pages: int  # of 64 KiB, that its constants take up
    functions: tuple[str, ...]  # those that it imports, such as `sin`


@global_compiler_lock
def module_of(
    function: Callable[..., int], arrays: tuple[Any, ...], numbers: tuple[Any, ...], source: FrozenSource
) -> Module:
    """Compile `function`, or load it from the cache. It takes these types of array, and then these types of number.

    The module exports it as `EXPORT`, which takes only the numbers: the arrays are empty, and just carry their dtypes.
    That returns the function's result, or -1 if the function raised an exception.
    """
    kernel_name = build._name_of(function, (*arrays, *numbers), source, build.Checks.NONE)
    code = None
    with contextlib.suppress(OSError), cache.folder_for(f"wasm_{digest_of((kernel_name, _OWN_SOURCE))}") as folder:
        if folder is not None and (path := folder / "module.wasm").exists():
            code = path.read_bytes()
        elif folder is not None:
            folder.mkdir()
            path.write_bytes(code := _compile(function, arrays, numbers, source))  # the disk may be full
    return _read_imports(code or _compile(function, arrays, numbers, source))


def _compile(
    function: Callable[..., int], arrays: tuple[Any, ...], numbers: tuple[Any, ...], source: FrozenSource
) -> bytes:
    (result,) = build.dispatcher(function, (*arrays, *numbers), cached=False, source=source).overloads.values()
    text = _EMPTY_ASSEMBLY.sub(r"add i64 \1, 0", _HOST_ATTRIBUTES.sub("", result.library.get_llvm_str()))
    module = llvm.parse_assembly(text + _wrapper(result, len(numbers)))
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(_TRIPLE).create_target_machine(
        features=_FEATURES, reloc="static", codemodel="default"
    )
    module.triple, module.data_layout = _TRIPLE, str(machine.target_data)
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name != EXPORT and not symbol.name.startswith("llvm."):
            symbol.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=1)  # it is optimised already; this drops what is unused
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)


def _wrapper(result: Any, count: int) -> str:
    """The exported function. Numba's own takes places for a result and an exception, and then each array's parts."""
    name = result.fndesc.llvm_func_name
    kinds = [str(each.type) for each in result.library.get_function(name).arguments][2:]
    arrays = ", ".join(f"{kind} zeroinitializer" for kind in kinds[:-count])
    numbers = ", ".join(f"{kind} %n{place}" for place, kind in enumerate(kinds[-count:]))
    return f"""
define i32 @{EXPORT}({numbers}) "wasm-export-name"="{EXPORT}" {{
  %result = alloca i64
  %exception = alloca i64
  %status = call i32 @"{name}"(ptr %result, ptr %exception, {arrays}, {numbers})
  %value = load i32, ptr %result
  %raised = icmp ne i32 %status, 0
  %answer = select i1 %raised, i32 -1, i32 %value
  ret i32 %answer
}}
"""


def _read_imports(code: bytes) -> Module:
    stream, pages, functions = io.BytesIO(code[8:]), 0, []

    def number() -> int:
        byte = stream.read(1)[0]
        return byte if byte < 128 else byte - 128 + (number() << 7)

    while (number(), size := number())[0] != _IMPORT_SECTION:
        stream.read(size)
    for _ in range(number()):
        _, name, kind = stream.read(number()), stream.read(number()).decode(), number()
        fields = [number() for _ in range({_FUNCTION: 1, _TABLE: 3}.get(kind, 2))]
        if kind == _FUNCTION:
            functions.append(name)
        elif kind == _MEMORY:
            pages = fields[1]
    return Module(code, pages, tuple(functions))
