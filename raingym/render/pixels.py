"""The pixel observation: entity tables painted, with soft edges, by compiled code."""

import math
from typing import Any

import numpy as np
from llvmlite import ir

from raingym.engine import memory, simd
from raingym.engine.compiler import INDEX, array, f32, kernel, rule
from raingym.engine.episode import FIELD
from raingym.engine.lanes import LANES, Lanes, block_at, clip, greater, indices, length, where
from raingym.engine.scene import GAUGE_HEIGHT, KIND, MAX_KIND, PADDING, SIZE, X, Y
from raingym.engine.workers import Workers
from raingym.render import palettes
from raingym.render.look import BAR, DIAMOND, DISC, HIDDEN, Look

MIN_SIZE, MAX_SIZE = 16, 640  # pixels a side
SHAPE, OPACITY, SMALLEST = range(3)  # the columns of a painter's styles
OPAQUE = 256  # the weight of full cover; a power of two, so that blending divides by a shift


class Painter:
    """Paints one game's tables at one size."""

    def __init__(self, look: Look, size: int, grayscale: bool, palette: str = "default") -> None:
        colours = palettes.colours(look, palette)
        if grayscale:
            colours = palettes.gray(colours)[..., np.newaxis]
        self.shape = (size, size, colours.shape[-1])
        self._inks = np.tile(colours, LANES)  # a block of pixels in each colour of each palette
        self._backgrounds = np.tile(colours[:, palettes.BACKGROUND], size * (size if len(colours) == 1 else 1))
        self._styles = np.zeros((MAX_KIND + 1, 3), np.float32)
        for number, kind in look.kinds.items():
            self._styles[number] = kind.shape, kind.opacity, kind.smallest

    def paint(
        self, tables: np.ndarray, workers: Workers, chosen: np.ndarray | None = None, out: np.ndarray | None = None
    ) -> np.ndarray:
        """Each table in its `chosen` palette, or all in the first."""
        count = len(tables)
        images = np.empty((count, *self.shape), np.uint8) if out is None else out
        colours = (self._inks, self._backgrounds, np.zeros(count, np.int64) if chosen is None else chosen)
        arguments = (tables, self._styles, *colours, self.shape[0], images.reshape(count, math.prod(self.shape)))
        workers.run(kernel(paint, *PAINT_ARGUMENTS), count, arguments)
        return images


def _blend(image_type: Any, at_type: Any, ink_type: Any, weights_type: Any) -> simd.Typed:
    def emit(out: simd.Emitter, image: Any, at: Any, ink: Any, weights: Any) -> Any:
        build, zero = out.builder, ir.IntType(64)(0)
        weights = build.fptosi(weights, ir.VectorType(ir.IntType(32), LANES))
        weights = build.trunc(weights, ir.VectorType(ir.IntType(16), LANES))
        ink_size = out.context.make_array(ink_type)(out.context, build, ink).nitems
        with build.if_else(build.icmp_signed("==", ink_size, ink_size.type(LANES))) as branches:
            for channels, branch in zip((1, 3), branches, strict=True):
                count = LANES * channels
                narrow, wide = ir.VectorType(ir.IntType(8), count), ir.VectorType(ir.IntType(16), count)
                with branch:
                    pixels = out.address(image, image_type, build.mul(at, at.type(channels)), narrow)
                    old = build.zext(build.load(pixels, align=1), wide)
                    new = build.zext(build.load(out.address(ink, ink_type, zero, narrow), align=1), wide)
                    weight = out.shuffle(weights, [byte // channels for byte in range(count)])
                    mixed = build.add(build.mul(old, wide([OPAQUE] * count)), build.mul(build.sub(new, old), weight))
                    build.store(build.trunc(build.udiv(mixed, wide([OPAQUE] * count)), narrow), pixels, align=1)
        return out.context.get_dummy_value()

    return simd.types.none, emit


@simd.compiled_as(_blend)
def blend(image: np.ndarray, at: int, ink: np.ndarray, weights: Lanes) -> None:
    """Move eight pixels, from pixel `at` on, towards the ink, each by its weight out of OPAQUE."""
    channels = len(ink) // LANES
    pixels, weight = image[at * channels : (at + LANES) * channels], np.repeat(weights.astype(int), channels)
    pixels[:] = (pixels * (OPAQUE - weight) + ink * weight) // OPAQUE


@rule
def cover(shape: int, dx: Lanes, dy: float, half_width: float, half_height: float) -> Lanes:
    """How much of each pixel the shape covers, given the pixels' offsets from its centre."""
    edge = half_width + f32(0.5)
    if shape == DISC:
        return clip(edge - length(dx, dy), 0, 1)
    if shape == DIAMOND:
        return clip(edge - abs(dx) - abs(dy), 0, 1)
    return clip(edge - abs(dx), 0, min(half_width + half_width, f32(1))) * clip(half_height + f32(0.5) - abs(dy), 0, 1)


@rule
def paint_entity(image: np.ndarray, side: int, entity: np.ndarray, style: np.ndarray, ink: np.ndarray) -> None:
    scale, shape = f32(side) / f32(FIELD), int(style[SHAPE])
    x, y = entity[X] * scale, entity[Y] * scale
    half_width = half_height = greater(entity[SIZE] * scale, style[SMALLEST])
    if shape == BAR:
        half_width, half_height = entity[SIZE] * scale * f32(0.5), f32(GAUGE_HEIGHT / 2) * scale
        x += half_width
    strength = style[OPACITY] * f32(OPAQUE)
    top, bottom = max(int(y - half_height), 0), min(int(y + half_height) + 1, side)
    for column in range(max(int(x - half_width), 0), min(int(x + half_width) + 1, side), LANES):
        start = min(column, side - LANES)  # a block at the right edge slides back, and skips what is painted
        columns = indices(block_at(start))
        dx, weight = columns + (f32(0.5) - x), where(columns >= column, strength, 0)
        for row in range(top, bottom):
            dy = f32(row) + (f32(0.5) - y)
            blend(image, row * side + start, ink, cover(shape, dx, dy, half_width, half_height) * weight)


def paint(
    tables: np.ndarray,
    styles: np.ndarray,
    all_inks: np.ndarray,
    backgrounds: np.ndarray,
    chosen: np.ndarray,
    side: int,
    images: np.ndarray,
    first: int,
    stop: int,
) -> int:
    for n in range(first, stop):
        table, image, following, fetched = tables[n], images[n], images[min(n + 1, stop - 1)], 0
        inks, background = all_inks[chosen[n]], backgrounds[chosen[n]]  # all of the image, or one row of it
        for start in range(0, len(image), len(background)):
            memory.copy(image[start : start + len(background)], background)
        for bars in range(2):
            for row in range(len(table)):
                kind = int(table[row, KIND])
                if kind == PADDING:
                    break
                if styles[kind, SHAPE] != HIDDEN and (styles[kind, SHAPE] == BAR) == bars:
                    paint_entity(image, side, table[row], styles[kind], inks[kind])
                    if fetched < len(following):  # a piece at a time, so that memory works while the CPU paints
                        memory.prefetch_piece(following, fetched)
                        fetched += memory.PIECE
    return 0


PAINT_ARGUMENTS = (
    *(array(np.float32, 3), array(np.float32, 2), array(np.uint8, 3), array(np.uint8, 2), array(np.int64)),
    *(INDEX, array(np.uint8, 2), INDEX, INDEX),
)
