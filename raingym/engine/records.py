"""Fixed-size NumPy records, declared as classes.

A class lists its fields with their ranges. It gives mypy the names, NumPy the layout, and the snapshot reader the
values that compiled code may be handed. It is never instantiated: rules receive a record with the same attributes.
"""

import functools
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

CACHE_LINE = 64  # bytes
VECTOR = 32  # bytes in one block of lanes

Array = Any  # indexed by an int or by a block of lanes, which NumPy's own type cannot express


@dataclass(frozen=True)
class Field:
    """One field of a record: its storage, and the values that it may hold."""

    dtype: np.dtype
    low: float
    high: float


def whole(low: int, high: int, length: int | None = None) -> Any:
    """An integer field, or an array of them, in the smallest signed type that holds the range."""
    kind = next(kind for kind in "bhiq" if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max)
    return Field(np.dtype(kind if length is None else (kind, length)), low, high)


def real(low: float, high: float, length: int | None = None) -> Any:
    """A float32 field, or an array of them."""
    return Field(np.dtype("f4" if length is None else ("f4", length)), low, high)


def flag() -> Any:
    """A true-or-false field. Numba cannot hold an array of them in a record."""
    return Field(np.dtype("?"), 0, 1)


def word() -> Any:
    """64 bits with any value: the state of a random stream, or a set of small numbers."""
    return whole(-(2**63), 2**63 - 1)


def fields_of(declared: type) -> dict[str, Field | type]:
    """The fields in order, inherited ones first. An annotation with no value is a record within the record."""
    return {
        name: vars(base).get(name, annotation)
        for base in reversed(declared.__mro__)
        for name, annotation in inspect.get_annotations(base).items()
    }


@functools.cache
def dtype_of(declared: type, multiple: int = CACHE_LINE) -> np.dtype:
    """The layout: scalars packed together at the front, then the arrays, each aligned for vector instructions."""
    formats = {
        name: field.dtype if isinstance(field, Field) else dtype_of(field, 8)
        for name, field in fields_of(declared).items()
    }
    offsets, size = {}, 0
    for name, dtype in sorted(formats.items(), key=lambda item: (bool(item[1].shape), -item[1].base.itemsize)):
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


def allocate(dtype: np.dtype, count: int) -> np.ndarray:
    """`count` zeroed records that start on a cache line."""
    size = count * dtype.itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype)


def as_bytes(records: np.ndarray) -> np.ndarray:
    """A view with one row of bytes for each record. NumPy copies these faster than records, and keeps the padding."""
    return records.view(np.uint8).reshape(len(records), records.dtype.itemsize)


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


def within(values: np.ndarray, field: Field) -> np.ndarray:
    """Which of the `values` lie in the field's range. NaN does not."""
    if values.dtype == bool:
        values = values.view(np.uint8)
    return (values >= field.low) & (values <= field.high)


def _round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple
