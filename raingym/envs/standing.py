"""How an episode stands, read from its record."""

from typing import Any, NamedTuple

import numpy as np

from raingym.engine import settings
from raingym.engine.episode import OVER
from raingym.games.game import Game

WON, GAME_OVER, CUT_SHORT = "won", "game over", "cut short"


class Standing(NamedTuple):
    seed: int
    settings: dict[str, Any]
    score: int
    frames: int
    is_over: bool
    is_success: bool
    events: dict[str, int]
    ending: str  # in a few words. An episode that is not over is "cut short"
    interventions: tuple[str, ...]  # what callers have done to the slot besides playing, since the env was made


def standing_of(game: Game, record: np.void, interventions: tuple[str, ...] = ()) -> Standing:
    is_over, given = bool(record["phase"] == OVER), (words for name, words in game.endings.items() if record[name])
    return Standing(
        seed=int(record["episode_seed"]),
        settings=settings.read(game.settings, record["settings"]),
        score=int(record["score"]),
        frames=int(record["frame"]),
        is_over=is_over,
        is_success=bool(record["is_success"]),
        events={name: int(record[name]) for name in game.counters},
        ending=next(given, WON if record["is_success"] else GAME_OVER) if is_over else CUT_SHORT,
        interventions=interventions,
    )
