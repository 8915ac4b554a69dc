"""Blending or labelling a strip of pixels at once, as LLVM vector instructions."""

from llvmlite import ir
from llvmlite.ir import IRBuilder

from raingym.engine.jit.intrinsics import BYTE, I32, I64, Operand, intrinsic, shuffle, splat
from raingym.engine.records import LANES

OPAQUE = 256  # the weight of full cover; a power of two, so that blending divides by a shift

# Shapes are painted in strips, as wide as fits one vector: eight pixels of one channel, or five of three. These are
# the bytes of a row of each, in runs of eight. Five pixels have fifteen bytes, so their two runs share one.
STRIP_BYTES = {1: [*range(8)], 3: [*range(8), *range(7, 15)]}
GRAY_STRIP, RGB_STRIP = 8, 5  # pixels


@intrinsic()
def blend(builder: IRBuilder, image: Operand, at: Operand, ink: Operand, weights: Operand) -> None:
    """Move one row of a strip, from byte `at` on, towards the ink: each pixel by its weight out of OPAQUE."""
    run, word = ir.VectorType(BYTE, LANES), ir.IntType(16)
    whole = builder.fptosi(weights.value, ir.VectorType(I32, LANES))
    words = builder.bitcast(whole, ir.VectorType(word, 2 * LANES))  # each weight is now the first of two
    with builder.if_else(builder.icmp_signed("==", ink.part("nitems"), I64(LANES))) as branches:
        for (channels, offsets), branch in zip(STRIP_BYTES.items(), branches, strict=True):
            count, wide = len(offsets), ir.VectorType(word, len(offsets))
            with branch:
                runs = [image.run_at(builder.add(at.integer(), I64(offset)), run) for offset in offsets[::LANES]]
                old = shuffle(builder, range(count), builder.load(runs[0], align=1), builder.load(runs[-1], align=1))
                old, new = builder.zext(old, wide), builder.load(ink.run_at(I64(0), wide), align=2)
                weight = shuffle(builder, (2 * (offset // channels) for offset in offsets), words)
                opaque = wide([OPAQUE] * count)
                mixed = builder.add(builder.mul(old, opaque), builder.mul(builder.sub(new, old), weight))
                mixed = builder.trunc(builder.udiv(mixed, opaque), ir.VectorType(BYTE, count))
                for n, address in enumerate(runs):
                    builder.store(shuffle(builder, range(n * LANES, (n + 1) * LANES), mixed), address, align=1)


@intrinsic()
def stamp(builder: IRBuilder, image: Operand, at: Operand, label: Operand, covered: Operand) -> None:
    """Of the eight items from `at` on, set those that are covered to the label's lowest bytes."""
    item = ir.IntType(image.kind.dtype.bitwidth)
    address = image.run_at(at.integer(), ir.VectorType(item, LANES))
    labels = splat(builder, builder.trunc(label.value, item), LANES)
    builder.store(builder.select(covered.value, labels, builder.load(address, align=1)), address, align=1)
