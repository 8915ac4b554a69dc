"""A GIF encoder that holds two pictures at a time. Pillow's own `save_all` keeps them all until the end."""

import struct
from collections.abc import Iterable, Iterator

import numpy as np
from PIL import GifImagePlugin, Image

TICKS = 100  # a GIF counts time in hundredths of a second
CLEAR = 255  # the palette's index for a pixel that stays as it was
_LOOP_FOREVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
_KEEP_PREVIOUS = 1  # a "disposal method"
_END = b";"


def encode(pictures: Iterable[np.ndarray], rate: float) -> Iterator[bytes]:
    """The pieces of a looping GIF. Each picture stores only the pixels that changed, with a palette of its own."""
    previous = None
    for number, picture in enumerate(pictures):
        if previous is None:
            height, width, _ = picture.shape
            yield b"GIF89a" + struct.pack("<HHBBB", width, height, 0x70, 0, 0) + _LOOP_FOREVER
            changed = np.ones((height, width), bool)
        else:
            differs = picture != previous
            changed = differs[..., 0] | differs[..., 1] | differs[..., 2]  # several times faster than `any`
            changed[0, 0] |= not changed.any()  # a picture cannot be empty
        ticks = round((number + 1) * TICKS / rate) - round(number * TICKS / rate)  # rounding errors do not add up
        yield _patch(picture, changed, ticks)
        previous = picture.copy()  # the caller may draw the next one in the same array
    yield _END


def _patch(picture: np.ndarray, changed: np.ndarray, ticks: int) -> bytes:
    rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    changed = changed[box]
    colours = Image.fromarray(picture[box][changed][np.newaxis]).quantize(CLEAR, Image.Quantize.MEDIANCUT)
    indices = np.full(changed.shape, CLEAR, np.uint8)
    indices[changed] = np.asarray(colours)[0]
    patch = Image.fromarray(indices)
    patch.putpalette(bytes(colours.getpalette() or ()).ljust(3 * (CLEAR + 1), b"\0"))
    settings = {"transparency": CLEAR, "disposal": _KEEP_PREVIOUS, "include_color_table": True}
    corner = (int(columns[0]), int(rows[0]))
    return b"".join(GifImagePlugin.getdata(patch, corner, duration=ticks * 1000 // TICKS, **settings))
