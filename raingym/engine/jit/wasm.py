"""A kernel as a WebAssembly module, made with llvmlite alone.

LLVM's object file for `wasm32` is already a valid module, so no linker is needed. It imports its memory and its stack
pointer, and its constants lie at the start of that memory. Numba's instructions assume 64-bit pointers and these have
32 bits, which is harmless since records hold no pointers.
"""

import io
import re
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

import numpy as np
from llvmlite import binding as llvm

from raingym.engine.jit import build, cache
from raingym.engine.jit.frozen_source import FrozenFunction, digest_of, digest_of_modules
from raingym.engine.jit.pointers import message_in

EXPORT = "run"
INT, WORD, FLOAT = map(np.dtype, (np.int32, np.int64, np.float32))  # in JavaScript, a WORD is a BigInt

_TRIPLE = "wasm32-unknown-unknown"
_FEATURES = "+simd128,+bulk-memory,+nontrapping-fptoint,+sign-ext"
_HOST_ATTRIBUTES = re.compile(r'"(target-cpu|target-features|tune-cpu|probe-stack)"="[^"]*"')
_EMPTY_ASSEMBLY = re.compile(r'(?:tail )?call i64 asm "", "=r,0"\(i64 [^)]*?(\S+)\).*')  # see `simd._next_block`
_PICKLE = re.compile(r'^(@(?!\S*sha1)\S*pickledata[^"\n]*c")([^"]*)', re.MULTILINE)
_OWN_SOURCE = digest_of_modules(__package__, "wasm")
_IMPORT_SECTION, _FUNCTION, _TABLE, _MEMORY = 2, 0, 1, 2


class Module(NamedTuple):
    code: bytes
    pages: int  # of 64 KiB, that its constants take up
    functions: tuple[str, ...]  # those that it imports, such as `sin`


def module_of(frozen: FrozenFunction, arrays: tuple[Any, ...], numbers: tuple[Any, ...], checked: bool) -> Module:
    """Compile a function, or load it from the cache. It takes these types of array, and then these types of number.

    The module exports it as `EXPORT`, which takes only the numbers: the arrays are empty, and just carry their dtypes.
    That returns the function's result, or for an exception, -1 less the address of its message, which ends with a 0.
    """
    name = f"wasm_{digest_of((build.name_of(frozen, (*arrays, *numbers), checked), _OWN_SOURCE))}"
    code = cache.read(name)
    if code is None:
        cache.write(name, code := _compile(build.compiled(frozen, (*arrays, *numbers), checked), len(numbers)))
    return _read_imports(code)


def _compile(result: Any, numbers: int) -> bytes:
    text = _EMPTY_ASSEMBLY.sub(r"add i64 \1, 0", _HOST_ATTRIBUTES.sub("", result.library.get_llvm_str()))
    module = llvm.parse_assembly(_PICKLE.sub(_as_message, text) + _wrapper(result, numbers))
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


def _as_message(constant: re.Match[str]) -> str:
    """An exception's message in place of its pickle, at the same length. It names a rule's file without its folder."""
    pickled = unquote_to_bytes(constant[2].replace("%", "%25").replace("\\\\", "%5C").replace("\\", "%"))
    message = re.sub(r"^.*[/\\](?=.*, line \d+: )", "", message_in(pickled)).encode()
    return constant[1] + "".join(f"\\{byte:02X}" for byte in message[: len(pickled) - 1].ljust(len(pickled), b"\0"))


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
  br i1 %raised, label %explain, label %done
done:
  ret i32 %value
explain:
  %held = load ptr, ptr %exception
  %message = load i32, ptr %held
  %answer = sub i32 -1, %message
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
