"""Functions as they stand at one moment: their code, and every function and constant that the code reaches.

A notebook may edit any of those later. So kernels are named for what is frozen here, and are compiled from it alone.
It is taken from the live objects, not from files. So it sees helpers wherever they are defined and values that a rule
closes over, and it is blind to comments, docstrings and where the package is installed.
"""

import dis
import enum
import functools
import hashlib
import importlib.util
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from raingym.engine.jit.intrinsics import IS_BUILT_IN
from raingym.engine.jit.lazy_numba import LazyModule, is_loaded, templates

IS_INLINED = "_raingym_is_inlined"  # the attribute that marks a rule

_LIBRARIES = ("numba", "llvmlite", "numpy")  # their versions stand for their code
_PLAIN = (int, float, complex, str, bytes, type(None), slice, np.dtype, enum.Enum)
_CONSTANTS = (int, float, complex, tuple, np.generic, np.ndarray)
_dispatchers, _ufuncs = LazyModule("numba.core.dispatcher"), LazyModule("numba.np.ufunc.dufunc")


@dataclass(frozen=True)
class FrozenModule:
    name: str
    attributes: dict[str, Any]  # only those that are used


@dataclass(eq=False)
class FrozenFunction:
    """The values in it are frozen too."""

    original: Any
    function: FunctionType  # the `original`, or what that wraps
    code: CodeType
    kind: str = "plain"  # or "rule", "njit", "vectorize", "intrinsic", or "opaque" for one that cannot be copied
    options: dict[str, Any] = field(default_factory=dict)
    defaults: tuple[Any, ...] = ()
    keyword_defaults: dict[str, Any] = field(default_factory=dict)
    closure: tuple[Any, ...] = ()
    globals: dict[str, Any] = field(default_factory=dict)
    overloads: tuple[Any, ...] = ()  # what Numba compiles in its place: each a function, and its options

    def fingerprint(self, with_lines: bool = False) -> str:
        """A digest of all that it reaches. `with_lines`, the digest also says where each function was written."""
        reached, numbers, parts = [self], {self: 0}, []
        for each in reached:
            digest, callees = each._own_digest
            for callee in callees:
                if callee not in numbers:
                    numbers[callee] = len(reached)
                    reached.append(callee)
            lines = with_lines and (each.code.co_filename, each.code.co_firstlineno, each.code.co_linetable)
            parts.append((digest, [numbers[callee] for callee in callees], lines))
        return digest_of(parts)

    @functools.cached_property
    def _own_digest(self) -> tuple[str, list["FrozenFunction"]]:
        constants = tuple(None if each is self.function.__doc__ else each for each in self.code.co_consts)
        values = (self.defaults, self.keyword_defaults, self.closure, self.globals, self.overloads)
        parts = list(_parts((self.code.replace(co_consts=constants), self.kind, self.options, values)))
        callees = [part for part in parts if isinstance(part, FrozenFunction)]
        return digest_of(["call" if isinstance(part, FrozenFunction) else part for part in parts]), callees


class FrozenSource:
    """Freezes each function when it first meets it, and notices later edits."""

    def __init__(self) -> None:
        self._frozen: dict[int, FrozenFunction] = {}
        self._watched: dict[tuple[Any, ...], tuple[Callable[[], Any], Any]] = {}  # how to read a value, and what it was
        self._arrays: dict[int, tuple[Any, Any]] = {}  # each with its copy

    def freeze(self, function: Any) -> FrozenFunction:
        known = dict(self._frozen)
        try:
            return self._function(function)
        except BaseException:  # such as Ctrl-C, which must leave no function half frozen
            self._frozen = known
            raise

    def redirect(self, function: Any, target: FrozenFunction) -> None:
        """Whatever is frozen from now on calls `target` where its code calls `function`."""
        self._frozen[id(function)] = target

    def is_edited(self) -> bool:
        watched, arrays = list(self._watched.values()), list(self._arrays.values())  # another thread may add to them
        return any(read() is not value for read, value in watched) or any(
            (now.shape, now.dtype, _bytes_of(now)) != (was.shape, was.dtype, _bytes_of(was)) for now, was in arrays
        )

    def _watch(self, read: Callable[..., Any], *arguments: Any) -> Any:
        value = read(*arguments)
        self._watched[read, id(value), *map(id, arguments)] = functools.partial(read, *arguments), value
        return value

    def _value(self, value: Any, names: tuple[str, ...], is_passed_on: bool = True) -> Any:
        """`names` are the attributes that the code reads. If it passes a module on, others may read any constant."""
        if isinstance(value, np.ndarray | np.void):
            if id(value) not in self._arrays:
                self._arrays[id(value)] = value, value.copy("K")
            return self._arrays[id(value)][1]
        if isinstance(value, tuple):
            return like(value, (self._value(item, names) for item in value))
        if isinstance(value, ModuleType) and not _is_from_library(value):
            space = vars(value)
            used = [name for name, each in space.items() if is_passed_on and isinstance(each, _CONSTANTS)] + [*names]
            attributes = {}
            for name in dict.fromkeys(used):
                if (each := self._watch(space.get, name)) is not None or name in space:
                    attributes[name] = self._value(each, tuple(n for n in names if n != name), is_passed_on=False)
            return FrozenModule(value.__name__, attributes)
        function = _unwrapped(value)
        is_source = isinstance(function, FunctionType) and not _is_from_library(function)
        return self._function(value) if is_source and not hasattr(function, IS_BUILT_IN) else value

    def _function(self, original: Any) -> FrozenFunction:
        if id(original) in self._frozen:
            return self._frozen[id(original)]
        function = _unwrapped(original)
        frozen = FrozenFunction(original, function, self._watch(getattr, function, "__code__"))
        self._frozen[id(original)] = frozen
        self._classify(frozen)
        names, global_names, passed_on = _names_in(frozen.code)
        frozen.defaults = self._value(self._watch(getattr, function, "__defaults__") or (), names)
        frozen.keyword_defaults = {
            key: self._value(each, names) for key, each in (function.__kwdefaults__ or {}).items()
        }
        cells = zip(frozen.code.co_freevars, function.__closure__ or (), strict=True)
        frozen.closure = tuple(self._value(self._watch(_contents, cell), names, n in passed_on) for n, cell in cells)
        for name in global_names:
            if (value := self._watch(function.__globals__.get, name)) is not None or name in function.__globals__:
                frozen.globals[name] = self._value(value, names, name in passed_on)
        return frozen

    def _classify(self, frozen: FrozenFunction) -> None:
        original = frozen.original
        if is_loaded() and isinstance(original, _dispatchers.Dispatcher):
            signatures = () if original._can_compile else tuple(original.nopython_signatures)
            frozen.kind, frozen.options = "njit", {**original.targetoptions, "locals": dict(original.locals)}
            frozen.options["signatures"] = signatures
        elif is_loaded() and isinstance(original, _ufuncs.DUFunc):
            signatures = tuple(original._dispatcher.overloads) if original._frozen else ()
            frozen.kind, frozen.options = "vectorize", {**original._dispatcher.targetoptions, "signatures": signatures}
        elif original is not frozen.function:
            frozen.kind = "intrinsic" if type(original).__name__ == "_Intrinsic" else "opaque"
        elif (is_inlined := self._watch(getattr, original, IS_INLINED, None)) is not None:
            frozen.kind, frozen.options = "rule", {"forceinline": is_inlined}
        elif is_loaded():
            kinds = [kind for each, kind in templates.builtin_registry.globals if each is original]
            found = [template for kind in kinds for template in getattr(kind, "templates", ())]
            frozen.kind = "plain" if all(hasattr(each, "_overload_func") for each in found) else "opaque"
            frozen.overloads = tuple(
                (self._function(getattr(each, "_overload_func", each.generic)), getattr(each, "_jit_options", {}))
                for each in found
            )


def like(model: tuple[Any, ...], items: Any) -> tuple[Any, ...]:
    """A tuple of these items, which is a named tuple if the `model` is."""
    return getattr(type(model), "_make", tuple)(items)


def digest_of(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:20]


def digest_of_modules(package: Any, *names: str) -> str:
    """A digest of their bytecode. A zip or a frozen program has that, and may have no source files."""
    specs: list[Any] = [importlib.util.find_spec(f"{package}.{name}") for name in names]
    return digest_of(list(_parts([spec.loader.get_code(spec.name) for spec in specs])))


def _parts(value: Any, inside: tuple[int, ...] = ()) -> Iterator[Any]:
    """What tells a frozen value from any other, as plain values and frozen functions."""
    if isinstance(value, FrozenFunction):
        yield value
    elif isinstance(value, np.ndarray | np.generic):
        yield value.dtype, value.shape, type(value).__name__, hashlib.sha256(_bytes_of(value)).hexdigest()
    elif isinstance(value, _PLAIN):
        yield repr(value)
    elif isinstance(value, tuple | list | dict):
        yield len(value), getattr(value, "_fields", None)
        if id(value) not in inside:  # a list or a dict may hold itself
            for item in value.items() if isinstance(value, dict) else value:
                yield from _parts(item, (*inside, id(value)))
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, FrozenModule):
        yield from _parts(value.attributes)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames, value.co_argcount
        yield from _parts(value.co_consts)
    elif isinstance(value, enum.EnumType):
        yield repr(value.__members__)
    elif _is_from_library(type(value)) and not isinstance(value, type) and " at 0x" not in repr(value):
        yield repr(value)  # such as a Numba type
    else:
        named = value if hasattr(value, "__name__") else type(value)
        yield getattr(named, "__module__", None), named.__name__, getattr(value, "_fields", None)


def _bytes_of(array: Any) -> bytes:
    """Without the padding between fields, which a copy fills with whatever was in memory."""
    return b"".join(_bytes_of(array[name]) for name in array.dtype.names) if array.dtype.names else array.tobytes()


@functools.cache
def _names_in(code: CodeType) -> tuple[tuple[str, ...], tuple[str, ...], set[str]]:
    """All the names that this code uses, those that are globals, and the variables whose whole value it uses."""
    names, global_names, passed_on = list(code.co_names), [], set()
    for load, following in itertools.pairwise(dis.get_instructions(code)):
        if load.opname == "LOAD_GLOBAL":  # so that `game.x` does not depend on a notebook's own `x`
            global_names.append(load.argval)
        if load.opname in ("LOAD_GLOBAL", "LOAD_DEREF") and following.opname not in ("LOAD_ATTR", "LOAD_METHOD"):
            passed_on.add(load.argval)
    for inner in (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)):
        names, global_names, passed_on = [*names, *inner[0]], [*global_names, *inner[1]], passed_on | inner[2]
    return tuple(dict.fromkeys(names)), tuple(dict.fromkeys(global_names)), passed_on


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # the variable has no value yet
        return None


def _unwrapped(value: Any) -> Any:
    """The function under `numba.njit` or the like."""
    return getattr(value, "__wrapped__", value) if _is_from_library(type(value)) else value


def _is_from_library(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return str(module).partition(".")[0] in _LIBRARIES
