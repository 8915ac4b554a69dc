"""The pixel observation: entity tables painted, with soft edges, by compiled code."""

import functools
import math
from typing import Any

import numpy as np

from raingym.engine.compiler import f32, rule
from raingym.engine.episode import FIELD
from raingym.engine.jit import memory
from raingym.engine.jit.blend import GRAY_STRIP, OPAQUE, RGB_STRIP, STRIP_BYTES, blend
from raingym.engine.jit.build import INDEX, array, kernel
from raingym.engine.lanes import LANES, Lanes, block_at, clip, greater, indices, length, lesser, where
from raingym.engine.records import CACHE_LINE
from raingym.engine.scene import GAUGE_HEIGHT, KIND, MAX_KIND, PADDING, SIZE, X, Y
from raingym.render import palettes
from raingym.render.look import BAR, DIAMOND, DISC, HIDDEN, Look

MIN_SIZE, MAX_SIZE = 16, 640  # pixels a side
STYLE = np.dtype([("shape", "i8"), ("strength", "f4"), ("smallest", "f4")])
FETCHED = 8 * CACHE_LINE  # bytes of the next image, for each entity: about what a CPU can fetch without waiting


class Painter:
    """Paints one game's tables at one size. With `channels_first`, each channel is painted as a gray image would be."""

    def __init__(
        self, look: Look, size: int, grayscale: bool, palette: str = "default", channels_first: bool = False
    ) -> None:
        colours = palettes.colours(look, palette)
        if grayscale:
            colours = palettes.gray(colours)[..., np.newaxis]
        self.shape = (colours.shape[-1], size, size) if channels_first else (size, size, colours.shape[-1])
        colours = colours.transpose(0, 2, 1)[..., np.newaxis] if channels_first else colours[:, np.newaxis]
        _, self._planes, _, channels = colours.shape  # each palette's colours for each plane of an image
        self._side, strip = size, np.array(STRIP_BYTES[channels]) % channels
        self._inks = np.ascontiguousarray(colours[..., strip], np.uint16)
        # A whole plane is copied faster than its rows, but one for each of many palettes would not stay in the cache.
        self._backgrounds = np.tile(colours[:, :, palettes.BACKGROUND], size * (size if len(colours) == 1 else 1))
        self._styles = np.zeros(MAX_KIND + 1, STYLE)
        for number, kind in look.kinds.items():
            self._styles[number] = kind.shape, kind.opacity * OPAQUE, kind.smallest

    def paint(self, tables: np.ndarray, chosen: np.ndarray | None = None, out: np.ndarray | None = None) -> np.ndarray:
        """Each table in its `chosen` palette, or all in the first."""
        count = len(tables)
        images = np.empty((count, *self.shape), np.uint8) if out is None else out
        colours = (self._inks, self._backgrounds, np.zeros(count, np.int64) if chosen is None else chosen)
        planes = images.reshape(count, self._planes, math.prod(self.shape) // self._planes)
        _compiled()(tables, self._styles, *colours, self._side, planes)
        return images


@rule
def cover(shape: int, dx: Lanes, dy: float, half_width: float, half_height: float) -> Lanes:
    """How much of each pixel the shape covers, given the pixels' offsets from its centre."""
    edge = half_width + f32(0.5)
    if shape == DISC:
        return clip(edge - length(dx, dy), 0, 1)
    if shape == DIAMOND:
        return clip(edge - abs(dx) - abs(dy), 0, 1)
    return clip(edge - abs(dx), 0, lesser(half_width + half_width, 1)) * clip(half_height + f32(0.5) - abs(dy), 0, 1)


@rule
def paint_shape(image: np.ndarray, side: int, shape: int, box: Any, strength: float, ink: np.ndarray) -> None:
    """`box` is the shape's centre, half its width and half its height, in pixels."""
    x, y, half_width, half_height = box
    channels, width = (1, GRAY_STRIP) if len(ink) == LANES else (3, RGB_STRIP)
    top, bottom = max(int(y - half_height), 0), min(int(y + half_height) + 1, side)
    column, right = max(int(x - half_width), 0), min(int(x + half_width) + 1, side)
    while column < right:
        start = min(column, side - width)  # a strip at the right edge slides back, and skips what is painted
        columns = indices(block_at(start))
        dx, weight = columns + (f32(0.5) - x), where(columns >= column, strength, 0)
        for row in range(top, bottom):
            weights = cover(shape, dx, f32(row) + (f32(0.5) - y), half_width, half_height) * weight
            blend(image, (row * side + start) * channels, ink, weights)
        column += width


@rule
def paint_table(image: np.ndarray, side: int, table: np.ndarray, styles: np.ndarray, inks: np.ndarray) -> None:
    scale, bars_end, fetched = f32(side) / f32(FIELD), 0, len(image)
    for row in range(len(table)):
        entity = table[row]
        kind = int(entity[KIND]) & MAX_KIND
        style = styles[kind]
        if kind == PADDING:
            break
        if style.shape == BAR:
            bars_end = row + 1
        elif style.shape != HIDDEN:
            radius = greater(entity[SIZE] * scale, style.smallest)
            box = entity[X] * scale, entity[Y] * scale, radius, radius
            if style.shape == DISC:  # most are, and this gives them loops of their own
                paint_shape(image, side, DISC, box, style.strength, inks[kind])
            else:
                paint_shape(image, side, style.shape, box, style.strength, inks[kind])
        if fetched < 2 * len(image):  # the next image, a piece at a time, so that memory works while the CPU paints
            for line in range(0, FETCHED, CACHE_LINE):
                memory.prefetch(image, fetched + line)
            fetched += FETCHED
    for row in range(bars_end):
        entity = table[row]
        kind = int(entity[KIND]) & MAX_KIND
        if styles[kind].shape == BAR:
            half_length = entity[SIZE] * scale * f32(0.5)
            box = entity[X] * scale + half_length, entity[Y] * scale, half_length, f32(GAUGE_HEIGHT / 2) * scale
            paint_shape(image, side, BAR, box, styles[kind].strength, inks[kind])


def paint(
    tables: np.ndarray,
    styles: np.ndarray,
    inks: np.ndarray,
    backgrounds: np.ndarray,
    chosen: np.ndarray,
    side: int,
    images: np.ndarray,
) -> None:
    for n in range(len(images)):
        for plane in range(images.shape[1]):
            image, background = images[n, plane], backgrounds[chosen[n], plane]
            for start in range(0, len(image), len(background)):
                memory.copy(image[start : start + len(background)], background)
            paint_table(image, side, tables[n], styles, inks[chosen[n], plane])


@functools.cache
def _compiled() -> Any:
    colours = array(np.uint16, 4), array(np.uint8, 3), array(np.int64)
    return kernel(paint, array(np.float32, 3), array(STYLE), *colours, INDEX, array(np.uint8, 3))
