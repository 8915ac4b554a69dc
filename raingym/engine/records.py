"""Fixed-size NumPy records, declared as classes.

A class lists its fields with their ranges. It gives mypy the names, NumPy the layout, and the snapshot reader the
values that compiled code may be handed. It is never instantiated: rules receive a record with the same attributes.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

CACHE_LINE = 64  # bytes
VECTOR = 32  # bytes in one block of lanes
LANES = VECTOR // 4  # float32 values in one

Shape = int | tuple[int, ...] | None
Array = Any  # indexed by an int or by a block of lanes, which NumPy's own type cannot express


@dataclass(frozen=True)
class Field:
    """One field of a record: its storage, and the values that it may hold."""

    dtype: np.dtype
    low: float
    high: float
    absent: Any = field(default=None, kw_only=True)  # its value in a game that was stored before it was added
    is_cache: bool = field(default=False, kw_only=True)
    is_seldom_used: ClassVar[bool] = False

    @property
    def when_absent(self) -> float:
        return min(max(0, self.low), self.high) if self.absent is None else self.absent


def whole(low: int, high: int, length: Shape = None, *, absent: int | None = None) -> Any:
    """An integer field from `low` to `high`, or an array of `length` of them. A tuple of lengths makes a grid.

    A snapshot from before the field was added, or the array lengthened, loads with the value `absent`. Without one, it
    gets the value in the range that is nearest to 0.
    """
    kind = next((kind for kind in "bhiq" if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max), None)
    if kind is None:
        raise ValueError(f"A whole number has 64 bits and a sign, so it cannot range from {low} to {high}")
    return Field(np.dtype(kind if length is None else (kind, length)), low, high, absent=absent)


def real(low: float, high: float, length: Shape = None, *, absent: float | None = None) -> Any:
    """A float32 field, or an array of them. The arguments are those of `whole`."""
    return Field(np.dtype("f4" if length is None else ("f4", length)), low, high, absent=absent)


def flag(*, absent: bool = False) -> Any:
    """A true-or-false field. Numba cannot hold an array of them in a record."""
    return Field(np.dtype("?"), 0, 1, absent=absent)


def word() -> Any:
    """64 bits with any value: the state of a random stream, or a set of small numbers."""
    return whole(-(2**63), 2**63 - 1)


def cache(declared: Any) -> Any:
    """Mark a field that only saves work. A loaded snapshot has it set to 0, and then the rules' `refresh` runs."""
    return replace(declared, is_cache=True)


def fields_of(declared: type) -> dict[str, Field | type]:
    """The fields in order, inherited ones first. An annotation with no value is a record within the record."""
    return {
        name: vars(base)[name] if name in vars(base) else _evaluated(annotation, base.__module__)
        for base in reversed(declared.__mro__)
        for name, annotation in inspect.get_annotations(base).items()
    }


def dotted_fields(declared: type, prefix: str = "") -> dict[str, Field]:
    """Every field, with those of inner records under the names that `columns` gives them."""
    found: dict[str, Field] = {}
    for name, each in fields_of(declared).items():
        found |= {prefix + name: each} if isinstance(each, Field) else dotted_fields(each, f"{prefix}{name}.")
    return found


def _evaluated(annotation: Any, module: str) -> Any:
    """Under `from __future__ import annotations`, each is text."""
    return eval(annotation, vars(sys.modules[module])) if isinstance(annotation, str) else annotation


@functools.cache
def dtype_of(declared: type, multiple: int = CACHE_LINE) -> np.dtype:
    """The layout: scalars packed together at the front, then the arrays, each aligned for vector instructions.

    Fields that are seldom used come last, so that a step touches as few cache lines as it can.
    """
    fields = fields_of(declared)
    formats = {name: each.dtype if isinstance(each, Field) else dtype_of(each, 8) for name, each in fields.items()}

    def place(name: str) -> tuple[bool, bool, int]:
        return getattr(fields[name], "is_seldom_used", False), bool(formats[name].shape), -formats[name].base.itemsize

    offsets, size = {}, 0
    for name in sorted(formats, key=place):
        dtype = formats[name]
        size = _round_up(size, VECTOR if dtype.shape else min(dtype.itemsize, 8))
        offsets[name] = size
        size += dtype.itemsize
    return np.dtype(
        {
            "names": list(formats),
            "formats": list(formats.values()),
            "offsets": [offsets[name] for name in formats],
            "itemsize": _round_up(size, multiple),
        }
    )


def allocate(dtype: np.dtype, count: int, make: Callable[..., np.ndarray] = np.zeros) -> np.ndarray:
    """`count` records that start on a cache line."""
    size = count * dtype.itemsize
    memory = make(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype)


def as_bytes(records: np.ndarray) -> np.ndarray:
    """A view with one row of bytes for each record. NumPy copies these faster than records, and keeps the padding."""
    return records[:, np.newaxis].view(np.uint8)


def take(records: np.ndarray, indices: Any) -> np.ndarray:
    """A copy of the records at `indices`."""
    return as_bytes(records)[indices].view(records.dtype).reshape(-1)


def columns(records: np.ndarray, prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    """Each field's dotted name, and a view of its values in all the records."""
    for name in records.dtype.names or ():
        if records.dtype[name].names:
            yield from columns(records[name], f"{prefix}{name}.")
        else:
            yield prefix + name, records[name]


def within(values: np.ndarray, declared: Field) -> np.ndarray:
    """Which of the `values` lie in the field's range. NaN does not."""
    if values.dtype == bool:
        values = values.view(np.uint8)
    return (values >= declared.low) & (values <= declared.high)


def _round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple
