"""Blending or labelling a strip of pixels at once, as LLVM vector instructions."""

from typing import Any

import numpy as np
from llvmlite import ir

from raingym.engine.jit.lazy_numba import compiled_as, types
from raingym.engine.records import LANES

OPAQUE = 256  # the weight of full cover; a power of two, so that blending divides by a shift

# Shapes are painted in strips, as wide as fits one vector: eight pixels of one channel, or five of three. These are
# the bytes of a row of each, in runs of eight. Five pixels have fifteen bytes, so their two runs share one.
STRIP_BYTES = {1: [*range(8)], 3: [*range(8), *range(7, 15)]}
GRAY_STRIP, RGB_STRIP = 8, 5  # pixels


def _blend(image_type: Any, at_type: Any, ink_type: Any, weights_type: Any) -> Any:
    def emit(out: Any, image: Any, at: Any, ink: Any, weights: Any) -> Any:
        build, word = out.builder, ir.IntType(16)
        run = ir.VectorType(ir.IntType(8), LANES)
        weights = build.fptosi(weights, ir.VectorType(ir.IntType(32), LANES))
        weights = build.bitcast(weights, ir.VectorType(word, 2 * LANES))  # each is now the first of two words
        ink_size = out.context.make_array(ink_type)(out.context, build, ink).nitems
        with build.if_else(build.icmp_signed("==", ink_size, ink_size.type(LANES))) as branches:
            for (channels, offsets), branch in zip(STRIP_BYTES.items(), branches, strict=True):
                count = len(offsets)
                wide, order = ir.VectorType(word, count), ir.VectorType(ir.IntType(32), count)([*range(count)])
                with branch:
                    starts = (build.add(at, at.type(offset)) for offset in offsets[::LANES])
                    runs = [out.address(image, image_type, start, run) for start in starts]
                    old = build.shuffle_vector(build.load(runs[0], align=1), build.load(runs[-1], align=1), order)
                    old, new = build.zext(old, wide), build.load(out.address(ink, ink_type, at.type(0), wide), align=2)
                    weight = out.shuffle(weights, [2 * (offset // channels) for offset in offsets])
                    mixed = build.add(build.mul(old, wide([OPAQUE] * count)), build.mul(build.sub(new, old), weight))
                    mixed = build.trunc(build.udiv(mixed, wide([OPAQUE] * count)), ir.VectorType(run.element, count))
                    for n, address in enumerate(runs):
                        build.store(out.shuffle(mixed, [*range(n * LANES, (n + 1) * LANES)]), address, align=1)
        return out.context.get_dummy_value()

    return types.none, emit


@compiled_as(_blend)
def blend(image: np.ndarray, at: int, ink: np.ndarray, weights: Any) -> None:
    """Move one row of a strip, from byte `at` on, towards the ink: each pixel by its weight out of OPAQUE."""
    channels = 1 if len(ink) == LANES else 3
    offsets = np.array(STRIP_BYTES[channels])
    weight = weights.astype(int)[offsets // channels]
    image[at + offsets] = (image[at + offsets] * (OPAQUE - weight) + ink * weight) // OPAQUE


def _stamp(image_type: Any, at_type: Any, label_type: Any, covered_type: Any) -> Any:
    def emit(out: Any, image: Any, at: Any, label: Any, covered: Any) -> Any:
        build, item = out.builder, ir.IntType(image_type.dtype.bitwidth)
        address = out.address(image, image_type, at, ir.VectorType(item, LANES))
        labels = build.select(covered, out.splat(build.trunc(label, item)), build.load(address, align=1))
        build.store(labels, address, align=1)
        return out.context.get_dummy_value()

    return types.none, emit


@compiled_as(_stamp)
def stamp(image: np.ndarray, at: int, label: int, covered: Any) -> None:
    """Of the eight items from `at` on, set those that are covered to the label's lowest bytes."""
    image[at : at + LANES][covered] = np.int64(label).astype(image.dtype)
