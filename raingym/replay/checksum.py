"""The checksum of how an episode went: a chain of hashes, with a link for its start and for each step.

It covers only what an id promises to keep: the entities, the rewards and the ending. The layout of a game's record and
the padding of its table are left out, so a later release that plays the same game finds the same checksum.
"""

import hashlib
import itertools

import numpy as np
from numpy.typing import ArrayLike

from raingym.engine.scene import KIND, PADDING

START = b""  # the digest before the first link. Unlike a running hash object, a digest can be copied and pickled
_HEAD = np.dtype([("reward", "<f8"), ("terminated", "?"), ("entities", "<u4")])
_TEXT_BYTES = 16


def links(tables: np.ndarray, rewards: ArrayLike = 0.0, terminated: ArrayLike = False) -> list[bytes]:
    """What each of these entity tables adds to its chain. They may be of many episodes, or of many steps of one."""
    present, heads = tables[:, :, KIND] != PADDING, np.empty(len(tables), _HEAD)
    heads["reward"], heads["terminated"], heads["entities"] = rewards, terminated, present.sum(axis=1)
    entities = (tables[present] + np.float32(0)).astype("<f4", copy=False).tobytes()  # the sum turns -0.0 into 0.0
    ends = np.cumsum(heads["entities"], dtype=np.int64) * tables[0, 0].nbytes
    spans = itertools.pairwise([0, *ends.tolist()])
    as_bytes = heads.view((np.void, _HEAD.itemsize)).tolist()
    return [head + entities[start:end] for head, (start, end) in zip(as_bytes, spans, strict=True)]


def chained(digest: bytes, *links: bytes) -> bytes:
    for link in links:
        digest = hashlib.sha256(digest + link).digest()
    return digest


def as_text(digest: bytes) -> str:
    return digest[:_TEXT_BYTES].hex()
