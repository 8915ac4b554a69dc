"""Reading a game's counters, stage and ending from its records."""

from typing import NamedTuple

import numpy as np

from raingym.engine.episode import OVER
from raingym.games.game import Game

WON, GAME_OVER, CUT_SHORT = "won", "game over", "cut short"


class Progress(NamedTuple):
    """How far each slot's episode has come, in new int64 arrays."""

    counts: np.ndarray  # a row for each slot, and a column for each of `game.counters`
    score: np.ndarray
    stage: np.ndarray  # the field that `game.stage` names, or else the frames played


def counts_in(game: Game, records: np.ndarray) -> dict[str, np.ndarray]:
    return {name: records[name].astype(np.int64) for name in game.counters}


def progress_of(game: Game, records: np.ndarray) -> Progress:
    names = (*game.counters, "score", game.stage or "frame")
    table = np.array([records[name] for name in names], np.int64)
    return Progress(table[:-2].T, table[-2], table[-1])


def ending_of(game: Game, record: np.void) -> str:
    """Why this episode ended. One that is not over can only have been cut short."""
    if record["phase"] != OVER:
        return CUT_SHORT
    given = (words for name, words in game.endings.items() if record[name])
    return next(given, WON if record["is_success"] else GAME_OVER)
