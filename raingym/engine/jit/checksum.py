"""A checksum of a record, kept in the cache line that follows it, by which the simulator knows its own rows.

It is the NH hash of UMAC, in eight lanes: each pair of 32-bit words is added to a pair of keys, and the products of the
pairs are summed. That takes a few vector instructions for 64 bytes, and an edit slips through about once in 2^32. The
keys follow from the word `key`, which is no secret: this guards against accidents, not against forgery.
"""

import hashlib
from typing import Any

import numpy as np
from llvmlite import ir

from raingym.engine.jit.lazy_numba import cgutils, intrinsic, types

CHECKSUM_BYTES = 64
_WORDS, _PAIRS = ir.VectorType(ir.IntType(32), 16), ir.VectorType(ir.IntType(64), 8)
_FIRST_KEYS, _KEY_STEPS = (np.frombuffer(hashlib.shake_128(b"rows").digest(128), "<u4") | 1).reshape(2, 16).tolist()


def _checksum(builder: ir.IRBuilder, record: Any, size: int, key: Any, copy: Any = None) -> tuple[Any, Any]:
    """The checksum of a record of `size` bytes, and a pointer to where it is kept. It fills any `copy` as it reads."""
    lines = builder.bitcast(record, _PAIRS.as_pointer())
    one_key = builder.insert_element(_PAIRS(None), key, cgutils.int32_t(0))
    every_key = builder.shuffle_vector(one_key, one_key, ir.VectorType(cgutils.int32_t, 8)([0] * 8))
    keys = cgutils.alloca_once_value(builder, builder.mul(builder.bitcast(every_key, _WORDS), _WORDS(_FIRST_KEYS)))
    total, count = cgutils.alloca_once_value(builder, _PAIRS(None)), cgutils.intp_t(size // CHECKSUM_BYTES)
    with cgutils.for_range(builder, count) as loop:
        line = builder.load(builder.gep(lines, [loop.index]), align=1)
        if copy is not None:
            builder.store(line, builder.gep(builder.bitcast(copy, lines.type), [loop.index]), align=1)
        pairs = builder.bitcast(builder.add(builder.bitcast(line, _WORDS), builder.load(keys)), _PAIRS)
        products = builder.mul(builder.and_(pairs, _PAIRS([2**32 - 1] * 8)), builder.lshr(pairs, _PAIRS([32] * 8)))
        builder.store(builder.add(builder.load(total), products), total)
        builder.store(builder.add(builder.load(keys), _WORDS(_KEY_STEPS)), keys)
    return builder.load(total), builder.gep(lines, [count])


@intrinsic
def write_checksum(typing_context: Any, record: Any, key: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        builder.store(*_checksum(builder, values[0], record.size, values[1]), align=1)
        return context.get_dummy_value()

    return types.none(record, types.int64), emit


@intrinsic
def checksum_matches(typing_context: Any, record: Any, key: Any, copy: Any) -> Any:
    """`copy` is None, or a record to copy this one into."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        found, place = _checksum(builder, values[0], record.size, values[1], None if copy is types.none else values[2])
        differing = builder.icmp_unsigned("!=", found, builder.load(place, align=1))
        return cgutils.is_false(builder, builder.bitcast(differing, ir.IntType(_PAIRS.count)))

    return types.boolean(record, types.int64, copy), emit
