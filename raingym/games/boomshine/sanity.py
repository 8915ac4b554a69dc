"""What holds between the fields of any Boomshine game that was really played. A snapshot file must show it too."""

import numpy as np

from raingym.engine.episode import DECIDING
from raingym.games.boomshine.state import MAX_BUBBLES, MAX_CLICK_BURSTS


def boomshine(games: np.ndarray) -> dict[str, np.ndarray]:
    settings, ages = games["settings"], games["click_age"]
    free, bursting, golden, mined = (_members(games[name]) for name in ("free", "bursting", "golden", "mined"))
    unused = np.arange(MAX_BUBBLES) >= games["piece_count"][:, np.newaxis]
    alive = np.arange(MAX_CLICK_BURSTS) < games["click_count"][:, np.newaxis]
    next_ages = np.where(alive, ages, 0)[:, 1:]
    oldest_first = (~alive | (ages > np.pad(next_ages, ((0, 0), (0, 1))))).all(axis=1)
    clicks = (free & golden).sum(axis=1) + games["clicks"] + games["click_count"]  # to come, in hand and spreading
    return {
        "phase": games["phase"] != DECIDING,
        "level": games["level"] <= np.maximum(settings["levels"], 1),
        "bubbles": ~((free | bursting) & unused | free & bursting).any(axis=1),
        "gold and mines": (golden.sum(axis=1) <= settings["gold"]) & (mined.sum(axis=1) <= settings["mines"]),
        "count": (free & ~mined).sum(axis=1) + games["count"] <= games["piece_count"],
        "clicks": oldest_first & ((settings["clicks"] == 0) | (clicks <= settings["clicks"] + settings["gold"])),
    }


def _members(sets: np.ndarray) -> np.ndarray:
    return (sets[:, np.newaxis] >> np.arange(MAX_BUBBLES) & 1).astype(bool)
