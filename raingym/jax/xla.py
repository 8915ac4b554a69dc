"""XLA's foreign function interface, as its C header declares it, and a handler of ours registered with it."""

import ctypes
import functools
import re
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import jax
import numba

from raingym.engine.jit.pointers import try_kernel_at

_INVALID_ARGUMENT = 3
_structures: dict[str, type[ctypes.Structure]] = {}
_handlers: dict[str, Any] = {}  # XLA keeps only their addresses


def _structure(name: str, **fields: Any) -> Any:
    """The first fields of the header's `XLA_FFI_<name>`, as far as we read or write it."""
    _structures[name] = type(name, (ctypes.Structure,), {"_fields_": list(fields.items())})
    return _structures[name]


_START: dict[str, Any] = {"struct_size": c_size_t, "extension_start": c_void_p}
Version = _structure("Api_Version", **_START, major_version=c_int, minor_version=c_int)
Extension = _structure("Extension_Base", struct_size=c_size_t, type=c_int, next=c_void_p)
Metadata = _structure("Metadata", struct_size=c_size_t, api_version=Version)
Question = _structure("Metadata_Extension", extension_base=Extension, metadata=POINTER(Metadata))
Error = _structure("Error_Create_Args", **_START, message=c_char_p, errc=c_int)
_CREATE_ERROR = ctypes.CFUNCTYPE(c_void_p, POINTER(Error))
Api = _structure("Api", **_START, api_version=Version, internal_api=c_void_p, XLA_FFI_Error_Create=_CREATE_ERROR)
Buffer = _structure("Buffer", **_START, dtype=c_int, data=c_void_p, rank=c_int64, dims=POINTER(c_int64))
Args = _structure("Args", **_START, size=c_int64, types=c_void_p, args=POINTER(POINTER(Buffer)))
Rets = _structure("Rets", **_START, size=c_int64, types=c_void_p, rets=c_void_p)
Frame = _structure("CallFrame", **_START, api=POINTER(Api), ctx=c_void_p, stage=c_int, args=Args, rets=Rets)
_WHOLE = ("Api_Version", "Extension_Base", "Args", "Rets", "Error_Create_Args")  # others may gain fields at their ends


def check_header(header: str) -> tuple[int, int]:
    """The version of the interface that this header declares, if it lays out its structures as we do."""
    code = re.sub(r"//.*", "", header)
    for name, structure in _structures.items():
        body = re.search(rf"struct XLA_FFI_{name} {{(.*?)}}", code, re.DOTALL)
        declared = re.findall(r"(\w+)\)?;", body[1] if body else "")
        ours = [field[0] for field in structure._fields_]
        if ours != (declared if name in _WHOLE else declared[: len(ours)]):
            raise ImportError(
                f"jax {jax.__version__} lays out XLA_FFI_{name} in a way that this raingym does not know. "
                "Upgrade raingym, or install a version of jax that its documentation lists"
            )
    major, minor = (int(number) for number in re.findall(r"#define XLA_FFI_API_M(?:AJ|IN)OR (\d+)", code))
    return major, minor


@functools.cache
def _version() -> tuple[int, int]:
    return check_header(Path(jax.ffi.include_dir(), "xla", "ffi", "api", "c_api.h").read_text("utf-8"))


def register(name: str, kernel: int, plan: Any, explain: Callable[[int, int], str]) -> None:
    """Have XLA call the kernel at this address with its call frame and `plan`, where a program calls `name`.

    The kernel returns 0, or else a code, which `explain(frame, code)` turns into the message of a JAX error. It must
    do no work, and return some code, when the frame has an extension: that is XLA asking for our version.
    """
    if name in _handlers:
        return
    version = _version()

    @ctypes.CFUNCTYPE(c_int64, c_int64, c_int64)
    def answer(address: int, code: int) -> int:
        frame = Frame.from_address(address)
        if frame.extension_start:
            wanted = Question.from_address(frame.extension_start).metadata.contents.api_version
            wanted.major_version, wanted.minor_version = version
            return 0
        message = "raingym was interrupted while it reported an error"
        try:
            message = explain(address, code)
        finally:  # ctypes would swallow an exception, and XLA would play on
            error = Error(Error.errc.offset + Error.errc.size, None, message.encode(), _INVALID_ARGUMENT)
            return frame.api.contents.XLA_FFI_Error_Create(error)  # noqa: B012

    @numba.cfunc("int64(int64)")
    def handler(frame: int) -> int:
        code = try_kernel_at(kernel, (frame, plan))
        return answer(frame, code) if code else 0

    _handlers[name] = handler, answer
    jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(handler.ctypes), platform="cpu")
