"""The segmentation observation: which entity is on top in each pixel of the pixel observation."""

import functools
from collections.abc import Callable

import numpy as np

from raingym.engine.compiler import f32, rule
from raingym.engine.entry import CONVERTER_ARGUMENTS
from raingym.engine.episode import FIELD
from raingym.engine.jit import memory
from raingym.engine.jit.blend import stamp
from raingym.engine.jit.build import kernel
from raingym.engine.jit.pointers import view
from raingym.engine.lanes import LANES, block_at, indices
from raingym.engine.scene import KIND, MAX_KIND, PADDING
from raingym.render.look import BAR, DISC, Look
from raingym.render.pixels import STYLE, Box, box_of_bar, box_of_thing, cover, fetch_next_image, reach_of, styles_of

MAX_INSTANCE = 255  # it stands for every later row too
LAYOUT = np.dtype([("side", "i8"), ("channels_first", "i8")])
STYLES_AT = LAYOUT.itemsize  # bytes into a segmenter's style


class Segmenter:
    """A pixel belongs to the last entity that the painter draws over at least half of it, however faintly."""

    def __init__(self, look: Look, size: int, channels_first: bool) -> None:
        self.shape = (2, size, size) if channels_first else (size, size, 2)
        parts = np.array([(size, channels_first)], LAYOUT), styles_of(look)
        self.style = np.concatenate([part.view(np.uint8) for part in parts])

    @staticmethod
    @functools.cache
    def converter() -> Callable[..., int]:
        return kernel(segment, *CONVERTER_ARGUMENTS)


@rule
def label_shape(image: np.ndarray, side: int, shape: int, box: Box, label: int) -> None:
    x, y, half_width, half_height = box
    top, bottom, left, right = reach_of(box, side)
    for column in range(left, right, LANES):
        start = min(column, side - LANES)  # a strip at the right edge slides back
        dx = indices(block_at(start)) + (f32(0.5) - x)
        for row in range(top, bottom):
            covered = cover(shape, dx, f32(row) + (f32(0.5) - y), half_width, half_height) >= f32(0.5)
            stamp(image, row * side + start, label, covered)


@rule
def label_of(kind: int, row: int) -> int:
    """A pixel's two bytes."""
    return kind | min(row + 1, MAX_INSTANCE) << 8


@rule
def label_table(image: np.ndarray, side: int, table: np.ndarray, styles: np.ndarray, shift: int) -> None:
    """Each of the image's items gets as many of its label's bytes as it holds, from the bit `shift` on."""
    scale, bars_end, fetched = f32(side) / f32(FIELD), 0, image.nbytes
    for row in range(len(table)):
        kind = int(table[row, KIND]) & MAX_KIND
        style = styles[kind]
        if kind == PADDING:
            break
        if style.shape == BAR:
            bars_end = row + 1
        elif style.shape == DISC and style.strength:
            label_shape(image, side, DISC, box_of_thing(table[row], style, scale), label_of(kind, row) >> shift)
        elif style.strength:
            label_shape(image, side, style.shape, box_of_thing(table[row], style, scale), label_of(kind, row) >> shift)
        fetched = fetch_next_image(image, fetched)
    for row in range(bars_end):
        kind = int(table[row, KIND]) & MAX_KIND
        if styles[kind].shape == BAR and styles[kind].strength:
            label_shape(image, side, BAR, box_of_bar(table[row], scale), label_of(kind, row) >> shift)


def segment(style: np.ndarray, table: np.ndarray, spare: np.ndarray, episode_seed: int, frame: np.ndarray) -> int:
    layout, styles = view(style, 0, 1, LAYOUT)[0], view(style, STYLES_AT, MAX_KIND + 1, STYLE)
    memory.wipe(frame)
    if layout.channels_first:
        for plane in range(2):
            image = view(frame, plane * (len(frame) // 2), len(frame) // 2, np.uint8)
            label_table(image, layout.side, table, styles, 8 * plane)
    else:
        label_table(view(frame, 0, len(frame) // 2, np.uint16), layout.side, table, styles, 0)
    return 0
