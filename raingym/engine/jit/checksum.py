"""A checksum of a record, kept in the cache line that follows it, by which the simulator knows its own rows.

It is the NH hash of UMAC, in eight lanes: each pair of 32-bit words is added to a pair of keys, and the products of the
pairs are summed. That takes a few vector instructions for 64 bytes, and an edit slips through about once in 2^32. The
keys follow from the word `key`, which is no secret: this guards against accidents, not against forgery.
"""

import hashlib

import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder, Value

from raingym.engine.jit.intrinsics import I32, I64, Operand, bits_of, intrinsic, splat
from raingym.engine.jit.lazy_numba import cgutils, types

CHECKSUM_BYTES = 64
_WORDS, _PAIRS = ir.VectorType(I32, 16), ir.VectorType(I64, 8)
_FIRST_KEYS, _KEY_STEPS = (np.frombuffer(hashlib.shake_128(b"rows").digest(128), "<u4") | 1).reshape(2, 16).tolist()


def _checksum(builder: IRBuilder, record: Operand, key: Operand, copy: Operand | None = None) -> Value:
    """It fills any `copy` as it reads."""
    every_key = builder.bitcast(splat(builder, key.integer(), _PAIRS.count), _WORDS)
    keys = cgutils.alloca_once_value(builder, builder.mul(every_key, _WORDS(_FIRST_KEYS)))
    total = cgutils.alloca_once_value(builder, _PAIRS(None))
    with cgutils.for_range(builder, I64(record.kind.size // CHECKSUM_BYTES)) as loop:
        line = builder.load(builder.gep(record.at(0, _PAIRS), [loop.index]), align=1)
        if copy:
            builder.store(line, builder.gep(copy.at(0, _PAIRS), [loop.index]), align=1)
        pairs = builder.bitcast(builder.add(builder.bitcast(line, _WORDS), builder.load(keys)), _PAIRS)
        products = builder.mul(builder.and_(pairs, _PAIRS([2**32 - 1] * 8)), builder.lshr(pairs, _PAIRS([32] * 8)))
        builder.store(builder.add(builder.load(total), products), total)
        builder.store(builder.add(builder.load(keys), _WORDS(_KEY_STEPS)), keys)
    return builder.load(total)


@intrinsic()
def write_checksum(builder: IRBuilder, record: Operand, key: Operand) -> None:
    builder.store(_checksum(builder, record, key), record.at(record.kind.size, _PAIRS), align=1)


@intrinsic("boolean")
def checksum_matches(builder: IRBuilder, record: Operand, key: Operand, copy: Operand) -> Value:
    """`copy` is None, or a record to copy this one into."""
    found = _checksum(builder, record, key, None if copy.kind is types.none else copy)
    kept = builder.load(record.at(record.kind.size, _PAIRS), align=1)
    return cgutils.is_false(builder, bits_of(builder, builder.icmp_unsigned("!=", found, kept)))
