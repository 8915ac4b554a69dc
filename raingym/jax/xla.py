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
from typing import Any, NamedTuple

import jax
import numpy as np

from raingym.engine.compiler import rule
from raingym.engine.jit.build import address_of, kernel, type_of
from raingym.engine.jit.machine_code import as_c_function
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
_EXTENSION_AT, _API_AT, _CREATE_AT = Frame.extension_start.offset, Frame.api.offset, Api.XLA_FFI_Error_Create.offset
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


def _address(function: Any) -> int:
    return ctypes.cast(function, c_void_p).value or 0


# A thread that calls into Python while Python exits is stopped for good, and XLA would then wait for it for ever. So a
# handler holds this lock while Python words its error, and at exit we take the lock and keep it.
_python_lock = ctypes.CFUNCTYPE(c_int64)(("PyThread_allocate_lock", ctypes.pythonapi))()
_acquire = ctypes.CFUNCTYPE(c_int, c_int64, c_int64, c_int)(("PyThread_acquire_lock_timed", ctypes.pythonapi))
atexit.register(_acquire, _python_lock, 10 * _LOCK_MICROSECONDS, 0)
_UNEXPLAINED = _error("raingym was given a wrong action, setting or state, and Python was not free to say which")


@rule
def word_at(address: int, offset: int) -> int:
    return view(address, offset, 1, np.int64)[0]


@ctypes.CFUNCTYPE(None, c_int64)
def _give_version(extension: int) -> None:
    wanted = Question.from_address(extension).metadata.contents.api_version
    wanted.major_version, wanted.minor_version = _version()


class _Python(NamedTuple):
    """The addresses of what a handler needs from Python, and how long it waits for the lock."""

    give_version: int
    explained: int
    unexplained: int
    acquire: int
    release: int
    lock: int
    microseconds: int


def answer(frame: int, handler: int, plan: Any, python: _Python) -> int:
    """The kernel behind the function that XLA calls. It returns 0, or an error of XLA's."""
    extension = word_at(frame, _EXTENSION_AT)
    if extension:  # XLA is only asking for our version
        call_c_at(python.give_version, extension)
        return 0
    code = try_kernel_at(handler, (frame, plan))
    if not code:
        return 0
    if not np.int32(call_c_at(python.acquire, python.lock, python.microseconds, 0)):
        return call_c_at(word_at(word_at(frame, _API_AT), _CREATE_AT), python.unexplained)
    error = call_c_at(python.explained, frame, code)
    call_c_at(python.release, python.lock)
    return error


def register(name: str, handle: Callable[..., int], plan: Any, explain: Callable[[int, int], str]) -> None:
    """Have XLA call this function, as a kernel, with its call frame and `plan`, where a program calls `name`.

    It returns 0, or else a code, which `explain(frame, code)` turns into the message of a JAX error.
    """

    @ctypes.CFUNCTYPE(c_int64, c_int64, c_int64)
    def explained(frame: int, code: int) -> int:
        error = _UNEXPLAINED
        with contextlib.suppress(BaseException):  # ctypes would swallow it, and XLA would play on
            error = _error(explain(frame, code))
        return Frame.from_address(frame).api.contents.XLA_FFI_Error_Create(error)

    _version()
    with _registering:
        if name not in _handlers:
            errors = _address(explained), ctypes.addressof(_UNEXPLAINED)
            locking = _address(_acquire), _address(ctypes.pythonapi.PyThread_release_lock), _python_lock
            python = _Python(_address(_give_version), *errors, *locking, _LOCK_MICROSECONDS)
            constants = _compiled(handle, type_of((0, plan))), plan, python
            address, code = as_c_function(_compiled(answer, type_of((0, *constants))), *constants)
            _handlers[name] = code, explained
            jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(c_void_p(address)), platform="cpu")


@functools.cache
def _compiled(function: Callable[..., int], arguments: tuple[Any, ...]) -> int:
    return address_of(kernel(function, *arguments))
