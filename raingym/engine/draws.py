"""Settings that each episode draws for itself, from its seed, on a random stream apart from the game's."""

import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from raingym.engine import rng
from raingym.engine.compiler import rule
from raingym.engine.episode import Episode
from raingym.engine.jit import memory

# One setting's range, and where the settings record keeps it. Its `name` is a hash, which picks its random number.
DRAW = np.dtype([("low", "f8"), ("high", "f8"), ("name", "i8"), ("offset", "i8"), ("width", "i8"), ("is_real", "i8")])
_SALT = 0x2545F4914F6CDD1D
_STEPS = 2**24 - 1  # from the low end of a real range to the high


def table(dtype: np.dtype, ranges: Iterable[tuple[str, float, float]]) -> np.ndarray:
    """The draws for these names and ends, in a settings record of this `dtype`."""
    places = dict(dtype.fields or {})
    rows = [
        (low, high, 1 + zlib.crc32(name.encode()), places[name][1], dtype[name].itemsize, dtype[name].kind == "f")
        for name, low, high in ranges
    ]
    return np.array(rows, DRAW)


@rule
def draw_settings(game: Episode, draws: Any, first: int, first_choice: int, stop: int) -> None:
    """Make every draw from `first` to `first_choice`, and then one of those from there to `stop`, if there are any."""
    stream, choices = rng.mix(game.episode_seed ^ _SALT), stop - first_choice
    for n in range(first, first_choice + (choices > 0)):
        draw = draws[n if n < first_choice else n + (rng.mix(stream) & rng.POSITIVE) % choices]
        bits = rng.mix(rng.advance(stream, draw.name)) & rng.POSITIVE
        if draw.is_real:
            value = min(draw.low + (draw.high - draw.low) * ((bits & _STEPS) / _STEPS), draw.high)
            stored = np.int64(np.float32(value).view(np.int32))
        else:
            stored = np.int64(draw.low) + bits % (np.int64(draw.high - draw.low) + 1)
        memory.overwrite(game.settings, draw.offset, stored, draw.width)
