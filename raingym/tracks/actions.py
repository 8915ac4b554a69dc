"""The actions of a run's test episodes as text, at about two bits a step. docs/tracks.md has the format."""

import base64
import lzma
from collections.abc import Sequence

import numpy as np

MAX_STEPS = 2**17  # of one episode. The longest of a built-in game has about 20,000
MAX_DECODER_BYTES = 2**26

_CHOICE, _AXIS = np.dtype("<u2"), np.dtype("<f4")


def encode(episodes: Sequence[np.ndarray]) -> str:
    """Every first byte comes before every second, so the zeros of small numbers cost nothing."""
    joined = np.concatenate(episodes)
    steps = joined.astype(_CHOICE if joined.ndim == 1 else _AXIS).reshape(len(joined), -1)
    return base64.b85encode(lzma.compress(steps.view(np.uint8).T.tobytes())).decode()


def decode(text: str, lengths: Sequence[int], axes: int = 0) -> list[np.ndarray]:
    """Episodes of these lengths, with so many continuous `axes` or none. It unpacks no more than they can hold."""
    if not all(1 <= length <= MAX_STEPS for length in lengths):
        raise ValueError(f"each episode must have from 1 to {MAX_STEPS:,} steps")
    count, unpacker = sum(lengths), lzma.LZMADecompressor(lzma.FORMAT_XZ, MAX_DECODER_BYTES)
    size = count * (axes * _AXIS.itemsize or _CHOICE.itemsize)
    try:
        data = unpacker.decompress(base64.b85decode(text), size + 1)
    except (ValueError, lzma.LZMAError) as problem:
        raise ValueError(f"its actions are damaged: {problem}") from None
    if len(data) != size or not unpacker.eof or unpacker.unused_data:
        raise ValueError(f"its actions do not fit the {count:,} steps of its episodes")
    steps = np.ascontiguousarray(np.frombuffer(data, np.uint8).reshape(-1, count).T)
    return np.split(steps.view(_AXIS) if axes else steps.view(_CHOICE)[:, 0].astype(np.int64), np.cumsum(lengths)[:-1])
