"""A fingerprint of how a game plays, which tells scores from before and after an edit of its rules apart.

It is a checksum of fixed probe episodes, so it is the same on every machine, and outlives any change that leaves play
as it was. The stored runs depend on every number in this file.
"""

import functools
import hashlib
from typing import Any

import numpy as np

from raingym import games
from raingym.engine.scene import KIND, PADDING
from raingym.envs.core import Core
from raingym.games.game import Game

SLOTS, STEPS = 16, 2048
STEPS_BETWEEN_LOOKS = 16  # at the observations. Every reward and ending counts


def fingerprint(env_id: str) -> str:
    """Sixteen hexadecimal digits, from the rewards, endings and observations of random play at the default settings."""
    return _of_game(games.load(env_id))


@functools.cache
def _of_game(game: Game) -> str:
    # Without fast-forward the probe's frames are few.
    whole_frames: dict[str, Any] = {"fast_forward": False} if "fast_forward" in game.settings else {}
    core, digest = Core(game.id, SLOTS, **whole_frames), hashlib.sha256()
    core.reset(core.everyone, 0, None)
    for step, actions in enumerate(_probe_actions(len(game.actions))):
        observations, rewards, terminated, *_ = core.step(actions)
        digest.update(rewards.tobytes() + terminated.tobytes())
        if step % STEPS_BETWEEN_LOOKS == 0:
            tables = core.batch.tables(core.everyone)
            for seen in (observations, tables[tables[..., KIND] != PADDING]):
                digest.update((seen + np.float32(0)).tobytes())  # the sum turns -0.0 into 0.0
    return digest.hexdigest()[:16]


def _probe_actions(count: int) -> np.ndarray:
    """Slot n holds each action for n + 1 steps, so that some slots travel far. NumPy keeps raw streams as they are."""
    drawn = np.random.PCG64(0).random_raw((STEPS, SLOTS)) % np.uint64(count)
    steps, slots = np.ogrid[:STEPS, :SLOTS]
    return drawn[steps // (slots + 1), slots].astype(np.int64)
