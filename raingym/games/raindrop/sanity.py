"""What holds between the fields of any Raindrop game that was really played. A snapshot file must show it too."""

import numpy as np

from raingym.engine.episode import DECIDING, OVER
from raingym.engine.settings import offer
from raingym.games.raindrop.state import MAX_DROPS, MAX_FALL_SPEED, NOWHERE, Settings

GAP, SPEED, GRAVITY = (offer(Settings)[name].low for name in ("min_gap", "min_speed", "gravity"))
LONGEST_GAP = offer(Settings)["max_gap"].high * offer(Settings)["calm"].high
ROUNDING = 0.99


def story(games: np.ndarray) -> dict[str, np.ndarray]:
    duration, frame = games["settings"]["duration"], games["frame"]
    earliest, next_drop, latest = games["drop_earliest"], games["drop_at"], games["drop_latest"]
    falling = np.arange(MAX_DROPS) < games["drop_count"][:, np.newaxis]
    in_sky = (games["drop_y"] >= 0) & (games["drop_speed"] * ROUNDING <= MAX_FALL_SPEED)
    return {
        "fast-forward flag": ~games["idle"],
        "clock": (duration == 0) | (frame < duration) | (games["phase"] == OVER),
        "start": games["began_at"] <= frame,
        "next drop": (np.maximum(earliest, frame + 1) <= next_drop) & (next_drop <= latest),
        "gap between drops": latest - frame <= LONGEST_GAP,
        "drops": np.where(falling, in_sky, games["drop_y"] == NOWHERE).all(axis=1) & _leave_room(games, falling),
    }


def without_shop(games: np.ndarray) -> dict[str, np.ndarray]:
    return story(games) | {"phase": games["phase"] != DECIDING}


def _leave_room(games: np.ndarray, falling: np.ndarray) -> np.ndarray:
    """Whether each drop is as far on as it would be in the thickest, slowest rain, which `MAX_DROPS` has room for."""
    y, since_last = games["drop_y"], GAP - np.clip(games["drop_earliest"] - games["frame"], 0, GAP)
    age = since_last[:, np.newaxis] + GAP * np.arange(MAX_DROPS)
    spaced = np.sort(np.where(falling, y, np.inf)) >= ROUNDING * (SPEED * age + GRAVITY * age**2 / 2)
    quick = games["drop_speed"] ** 2 >= ROUNDING * (SPEED**2 + 2 * GRAVITY * y)
    return (spaced & (quick | ~falling)).all(axis=1)
