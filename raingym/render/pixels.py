"""The pixel and segmentation observations: entity tables drawn by compiled code, in soft colours or as labels."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from raingym.engine.compiler import f32, rule
from raingym.engine.entry import CONVERTER_ARGUMENTS
from raingym.engine.episode import FIELD
from raingym.engine.jit import memory
from raingym.engine.jit.blend import GRAY_STRIP, OPAQUE, RGB_STRIP, STRIP_BYTES, blend, stamp
from raingym.engine.jit.build import kernel
from raingym.engine.jit.pointers import view
from raingym.engine.lanes import LANES, Lanes, block_at, clip, greater, indices, length, lesser, where
from raingym.engine.records import CACHE_LINE
from raingym.engine.scene import GAUGE_HEIGHT, KIND, MAX_KIND, PADDING, SIZE, X, Y
from raingym.render import palettes
from raingym.render.look import BAR, DIAMOND, DISC, HIDDEN, Look

MIN_SIZE, MAX_SIZE = 16, 640  # pixels a side
STYLE = np.dtype([("shape", "i8"), ("strength", "f4"), ("smallest", "f4")])
LAYOUT = np.dtype([(name, "i8") for name in ("side", "palettes", "planes", "plane_bytes", "ink", "background")])
STYLES_AT, INKS_AT = LAYOUT.itemsize, LAYOUT.itemsize + (MAX_KIND + 1) * STYLE.itemsize  # bytes into a style
MAX_INSTANCE = 255  # it stands for every later row too
FETCHED = 8 * CACHE_LINE  # bytes of the next image, for each entity: about what a CPU can fetch without waiting

Box = tuple[float, float, float, float]  # a shape's centre, half its width and half its height, in pixels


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
        count, planes, _, channels = colours.shape  # each palette's colours for each plane of an image
        inks = colours[..., np.array(STRIP_BYTES[channels]) % channels].astype(np.uint16)
        # A whole plane is copied faster than its rows, but one for each of many palettes would not stay in the cache.
        backgrounds = np.tile(colours[:, :, palettes.BACKGROUND], size * (size if count == 1 else 1))
        styles = styles_of(look)
        layout = np.array([(size, count, planes, size**2 * channels, inks.shape[-1], backgrounds.shape[-1])], LAYOUT)
        self.style = np.concatenate([part.ravel().view(np.uint8) for part in (layout, styles, inks, backgrounds)])

    @staticmethod
    @functools.cache
    def converter() -> Callable[..., int]:
        return kernel(paint, *CONVERTER_ARGUMENTS)


class Segmenter:
    """A pixel belongs to the last entity that the painter draws over at least half of it, however faintly."""

    def __init__(self, look: Look, size: int, channels_first: bool) -> None:
        self.shape = (2, size, size) if channels_first else (size, size, 2)
        layout = np.zeros(1, LAYOUT)
        layout["side"], layout["planes"] = size, 2 if channels_first else 1
        self.style = np.concatenate([layout.view(np.uint8), styles_of(look).view(np.uint8)])

    @staticmethod
    @functools.cache
    def converter() -> Callable[..., int]:
        return kernel(segment, *CONVERTER_ARGUMENTS)


def styles_of(look: Look) -> np.ndarray:
    """A kind that is not painted has no strength."""
    styles = np.zeros(MAX_KIND + 1, STYLE)
    for number, kind in look.kinds.items():
        styles[number] = kind.shape, kind.opacity * OPAQUE * (kind.shape != HIDDEN), kind.smallest
    return styles


@rule
def box_of_thing(entity: np.ndarray, style: Any, scale: float) -> Box:
    radius = greater(entity[SIZE] * scale, style.smallest)
    return entity[X] * scale, entity[Y] * scale, radius, radius


@rule
def box_of_bar(entity: np.ndarray, scale: float) -> Box:
    half_length = entity[SIZE] * scale * f32(0.5)
    return entity[X] * scale + half_length, entity[Y] * scale, half_length, f32(GAUGE_HEIGHT / 2) * scale


@rule
def reach_of(box: Box, side: int) -> tuple[int, int, int, int]:
    """The start and stop of the rows that a shape may touch, and of the columns."""
    x, y, half_width, half_height = box
    top, bottom = max(int(y - half_height), 0), min(int(y + half_height) + 1, side)
    return top, bottom, max(int(x - half_width), 0), min(int(x + half_width) + 1, side)


@rule
def fetch_next_image(image: np.ndarray, fetched: int) -> int:
    """Fetch a piece from this byte on, so that memory works while the CPU paints. Return where the next begins."""
    if fetched >= 2 * image.nbytes:
        return fetched
    for line in range(0, FETCHED, CACHE_LINE):
        memory.prefetch(image, fetched + line)
    return fetched + FETCHED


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
def draw_table(
    image: np.ndarray, side: int, table: np.ndarray, styles: np.ndarray, draw: Callable[..., None], tools: object
) -> None:
    """Call `draw` for each thing that shows, in the table's order, and then for each bar."""
    scale, bars_end, fetched = f32(side) / f32(FIELD), 0, image.nbytes
    for row in range(len(table)):
        entity = table[row]
        kind = int(entity[KIND]) & MAX_KIND
        style = styles[kind]
        if kind == PADDING:
            break
        if style.shape == BAR:
            bars_end = row + 1
        elif style.shape != HIDDEN:
            box = box_of_thing(entity, style, scale)
            if style.shape == DISC:  # most are, and this gives them loops of their own
                draw(image, side, DISC, box, style.strength, kind, row, tools)
            else:
                draw(image, side, style.shape, box, style.strength, kind, row, tools)
        fetched = fetch_next_image(image, fetched)
    for row in range(bars_end):
        entity = table[row]
        kind = int(entity[KIND]) & MAX_KIND
        if styles[kind].shape == BAR:
            draw(image, side, BAR, box_of_bar(entity, scale), styles[kind].strength, kind, row, tools)


@rule
def paint_shape(
    image: np.ndarray, side: int, shape: int, box: Box, strength: float, kind: int, entity: int, inks: np.ndarray
) -> None:
    (x, y, half_width, half_height), ink = box, inks[kind]
    channels, width = (1, GRAY_STRIP) if len(ink) == LANES else (3, RGB_STRIP)
    top, bottom, column, right = reach_of(box, side)
    while column < right:
        start = min(column, side - width)  # a strip at the right edge slides back, and skips what is painted
        columns = indices(block_at(start))
        dx, weight = columns + (f32(0.5) - x), where(columns >= column, strength, 0)
        for row in range(top, bottom):
            weights = cover(shape, dx, f32(row) + (f32(0.5) - y), half_width, half_height) * weight
            blend(image, (row * side + start) * channels, ink, weights)
        column += width


@rule
def label_shape(
    image: np.ndarray, side: int, shape: int, box: Box, strength: float, kind: int, entity: int, shift: int
) -> None:
    """A label's two bytes are its kind and its instance. Each item of the image gets those from the bit `shift` on."""
    if not strength:
        return
    (x, y, half_width, half_height), label = box, (kind | min(entity + 1, MAX_INSTANCE) << 8) >> shift
    top, bottom, left, right = reach_of(box, side)
    for column in range(left, right, LANES):
        start = min(column, side - LANES)  # a strip at the right edge slides back
        dx = indices(block_at(start)) + (f32(0.5) - x)
        for row in range(top, bottom):
            covered = cover(shape, dx, f32(row) + (f32(0.5) - y), half_width, half_height) >= f32(0.5)
            stamp(image, row * side + start, label, covered)


def paint(style: np.ndarray, table: np.ndarray, spare: np.ndarray, episode_seed: int, frame: np.ndarray) -> int:
    layout, styles = view(style, 0, 1, LAYOUT)[0], view(style, STYLES_AT, MAX_KIND + 1, STYLE)
    inks = view(style, INKS_AT, (layout.palettes, layout.planes, MAX_KIND + 1, layout.ink), np.uint16)
    backgrounds = view(style, INKS_AT + inks.nbytes, (layout.palettes, layout.planes, layout.background), np.uint8)
    planes = view(frame, 0, (layout.planes, layout.plane_bytes), np.uint8)
    palette = palettes.choices(episode_seed) if layout.palettes > 1 else 0
    for plane in range(len(planes)):
        image, background = planes[plane], backgrounds[palette, plane]
        for start in range(0, len(image), len(background)):
            memory.copy(image[start : start + len(background)], background)
        draw_table(image, layout.side, table, styles, paint_shape, inks[palette, plane])
    return 0


def segment(style: np.ndarray, table: np.ndarray, spare: np.ndarray, episode_seed: int, frame: np.ndarray) -> int:
    layout, styles = view(style, 0, 1, LAYOUT)[0], view(style, STYLES_AT, MAX_KIND + 1, STYLE)
    memory.wipe(frame)
    if layout.planes > 1:
        for plane in range(2):
            image = view(frame, plane * (len(frame) // 2), len(frame) // 2, np.uint8)
            draw_table(image, layout.side, table, styles, label_shape, 8 * plane)
    else:
        draw_table(view(frame, 0, len(frame) // 2, np.uint16), layout.side, table, styles, label_shape, 0)
    return 0
