"""XLA's foreign function interface, as its C header declares it, and a handler of ours registered with it."""

import atexit
import contextlib
import ctypes
import functools
import re
import threading
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import jax
import numba
import numpy as np

from raingym.engine.compiler import rule
from raingym.engine.jit.pointers import call_c_at, try_kernel_at, view

_INVALID_ARGUMENT = 3
_LOCK_MICROSECONDS = 2_000_000
_structures: dict[str, type[ctypes.Structure]] = {}
_handlers: dict[str, Any] = {}  # XLA keeps only their addresses
_registering = threading.Lock()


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
    code = re.sub(r"//.*", "", header).replace("InternalExtension", "Extension_Base")  # its name in later versions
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


def _error(message: str) -> Any:
    return Error(Error.errc.offset + Error.errc.size, None, message.encode(), _INVALID_ARGUMENT)


def _python_api(name: str, result: Any, *arguments: Any) -> Any:
    """A function of Python's C interface that needs no GIL."""
    return ctypes.CFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


# A thread that calls into Python while Python exits is stopped for good, and XLA would then wait for it for ever. So a
# handler holds this lock while Python words its error, and at exit we take the lock and keep it.
_python_lock = _python_api("PyThread_allocate_lock", c_int64)()
_acquire = _python_api("PyThread_acquire_lock_timed", c_int, c_int64, c_int64, c_int)
_release = _python_api("PyThread_release_lock", None, c_int64)
atexit.register(_acquire, _python_lock, 10 * _LOCK_MICROSECONDS, 0)
_UNEXPLAINED = _error("raingym was given a wrong action, setting or state, and Python was not free to say which")


@rule
def word_at(address: int, offset: int) -> int:
    return view(address, offset, 1, np.int64)[0]


@ctypes.CFUNCTYPE(None, c_int64)
def _give_version(extension: int) -> None:
    wanted = Question.from_address(extension).metadata.contents.api_version
    wanted.major_version, wanted.minor_version = _version()


def register(name: str, kernel: int, plan: Any, explain: Callable[[int, int], str]) -> None:
    """Have XLA call the kernel at this address with its call frame and `plan`, where a program calls `name`.

    The kernel returns 0, or else a code, which `explain(frame, code)` turns into the message of a JAX error.
    """
    _version()
    with _registering:
        if name not in _handlers:
            _handlers[name] = handler, _ = _new_handler(kernel, plan, explain)
            jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(handler.ctypes), platform="cpu")


def _new_handler(kernel: int, plan: Any, explain: Callable[[int, int], str]) -> tuple[Any, Any]:
    """The C function for XLA, and the callback that it needs."""
    extension_at, api_at, create_at = Frame.extension_start.offset, Frame.api.offset, Api.XLA_FFI_Error_Create.offset
    unexplained = ctypes.addressof(_UNEXPLAINED)

    @ctypes.CFUNCTYPE(c_int64, c_int64, c_int64)
    def explained(frame: int, code: int) -> int:
        error = _UNEXPLAINED
        with contextlib.suppress(BaseException):  # ctypes would swallow it, and XLA would play on
            error = _error(explain(frame, code))
        return Frame.from_address(frame).api.contents.XLA_FFI_Error_Create(error)

    @numba.cfunc("int64(int64)")
    def handler(frame: int) -> int:
        extension = word_at(frame, extension_at)
        if extension:  # XLA is only asking for our version
            _give_version(extension)
            return 0
        code = try_kernel_at(kernel, (frame, plan))
        if not code:
            return 0
        if not _acquire(_python_lock, _LOCK_MICROSECONDS, 0):
            return call_c_at(word_at(word_at(frame, api_at), create_at), unexplained)
        error = explained(frame, code)
        _release(_python_lock)
        return error

    return handler, explained
