"""The checksum of how an episode went.

It covers only what an id promises to keep: the entities, the rewards and the ending. The layout of a game's record and
the padding of its table are left out, so a later release that plays the same game finds the same checksum.
"""

import hashlib
import struct

import numpy as np

from raingym.engine.scene import KIND, PADDING

_STEP = struct.Struct("<d?I")  # the reward, whether the game has ended, and the count of entities
_DIGEST_BYTES = 16


class Checksum:
    """A chain of hashes, one link a step. Unlike a running hash object, it can be copied and pickled."""

    def __init__(self, first_table: np.ndarray) -> None:
        self._digest = b""
        self.add(first_table, 0.0, False)

    def add(self, table: np.ndarray, reward: float, terminated: bool) -> None:
        entities = table[table[:, KIND] != PADDING] + np.float32(0)  # the sum turns -0.0 into 0.0
        step = _STEP.pack(reward, terminated, len(entities)) + entities.astype("<f4", copy=False).tobytes()
        self._digest = hashlib.sha256(self._digest + step).digest()

    def __str__(self) -> str:
        return self._digest[:_DIGEST_BYTES].hex()
