"""Raindrop's settings and state. Lengths are pixels and times are frames."""

import numpy as np

from raingym.engine.episode import DECIDING, FIELD, MAX_FRAME, MAX_SCORE, OVER, Episode
from raingym.engine.events import counter, ending
from raingym.engine.records import Array, real, whole
from raingym.engine.settings import EngineSettings, offer, setting

CATCHER_Y = 600
DROP_MARGIN = 30  # drops fall no nearer than this to a wall
MAX_DROPS = 16  # the slowest allowed drop is gone in 234 frames, and one falls at most every 15
MAX_FALL_SPEED = 1000  # px a frame; a drop this fast cannot be caught, so every game with lives ends
SPEEDUP_FRAMES = 600
NOWHERE = -(2.0**60)  # the height of unused drops: too far to be moved by a fall, so loops need not skip them

UPGRADES = ("size", "thrust", "rod", "life")
SIZE, THRUST, ROD, LIFE = range(len(UPGRADES))
TOP_LEVEL = 4
MOVES = 3  # the actions that come before the purchases
MAX_GAMES = 100


class Settings(EngineSettings):
    duration: int = setting(7200, 1, 216_000, "Frames on the clock.")
    goal: int = setting(100, 1, 15_000, "Drops to catch for a win.")
    lives: int = setting(None, 1, 99, "Misses that end a game.", none_means="unlimited")
    catcher_radius: float = setting(30.0, 1.0, 100.0, "The catcher's radius.")
    thrust: float = setting(0.5, 0.05, 4.0, "The catcher's full acceleration.")
    drop_radius: float = setting(6.0, 1.0, 20.0, "A drop's radius.")
    gravity: float = setting(0.04, 0.02, 1.0, "A drop's acceleration.")
    min_gap: int = setting(25, 15, 600, "The fewest frames between drops.", at_most="max_gap")
    max_gap: int = setting(55, 15, 600, "The most frames between drops.")
    min_speed: float = setting(1.0, 0.5, 10.0, "A new drop's lowest speed.", at_most="max_speed")
    max_speed: float = setting(2.0, 0.5, 10.0, "A new drop's highest speed.")
    lightning_rate: float = setting(
        0.001666667, 0.0, 1.0, "The chance that a lightning warning starts, in each frame with no warning or strike."
    )
    warning_frames: int = setting(30, 1, 120, "Frames of warning before a strike.")
    stun_frames: int = setting(45, 0, 600, "Frames that a strike lasts.")
    calm: float = setting(3.0, 1.0, 10.0, "How many times longer the gaps between drops are at the start.")
    thicken_frames: int = setting(3600, 1, 30_000, "Frames until the rain is at its thickest.")
    speedup: float = setting(
        1.0, 0.25, 20.0, "The speed that new drops gain every 600 frames, once the rain is at its thickest."
    )


class Raindrop(Episode):
    settings: Settings
    catcher_x: float = real(0, FIELD)
    catcher_speed: float = real(-128, 128)
    catcher_radius: float = real(1, 200)  # these three are the settings, plus any upgrades
    thrust: float = real(0.05, 16)
    stun_frames: int = whole(0, 600)
    lives: int = whole(0, 127)  # 0 throughout where they are unlimited
    began_at: int = whole(0, MAX_FRAME)  # the frame before this game's first
    strike_at: int = whole(0, 2**31 - 1)  # the first frame of the present strike, or of the next
    drop_at: int = whole(0, 2**31 - 1)  # the frame of the next drop, drawn from between the next two
    drop_earliest: int = whole(0, 2**31 - 1)
    drop_latest: int = whole(0, 2**31 - 1)
    drop_count: int = whole(0, MAX_DROPS)
    drop_x: Array = real(0, FIELD, MAX_DROPS)  # in the order that they will reach the catcher's height
    drop_y: Array = real(NOWHERE, FIELD + 20, MAX_DROPS, absent=NOWHERE)
    drop_speed: Array = real(0, MAX_FRAME, MAX_DROPS)  # unused drops keep gaining speed
    drops_caught: int = counter("Drops caught.")
    drops_missed: int = counter("Drops that fell past the catcher.")
    frames_stunned: int = counter("Frames for which lightning held the catcher still.")
    lost_last_life: bool = ending("lost the last life")
    fell_short: bool = ending("ran out of time")


class StorySettings(Settings):
    games: int = setting(5, 1, MAX_GAMES, "Games in the campaign.")
    price: int = setting(10, 1, 1000, "The price of an upgrade's first level. Level n costs n times this.")
    size_step: float = setting(8.0, 1.0, 25.0, "The radius that each level of size adds.")
    thrust_step: float = setting(0.4, 0.05, 0.75, "The share of `thrust` that each level of thrust adds.")
    rod_step: float = setting(0.24, 0.05, 0.25, "The share of `stun_frames` that each level of the rod takes off.")
    life_step: int = setting(2, 1, 7, "The lives that each level of life adds.")


class RaindropStory(Raindrop):
    settings: StorySettings
    games_played: int = whole(0, MAX_GAMES)
    money: int = whole(0, MAX_SCORE)
    upgrades: Array = whole(0, TOP_LEVEL, len(UPGRADES))  # the level of each
    action_mask: Array = whole(0, 1, MOVES + len(UPGRADES))
    size_bought: int = counter("Levels of size bought.")
    thrust_bought: int = counter("Levels of thrust bought.")
    rod_bought: int = counter("Levels of the rod bought.")
    life_bought: int = counter("Levels of life bought.")


GAP, SPEED, GRAVITY = (offer(Settings)[name].low for name in ("min_gap", "min_speed", "gravity"))
LONGEST_GAP = offer(Settings)["max_gap"].high * offer(Settings)["calm"].high
ROUNDING = 0.99


def story_sanity(games: np.ndarray) -> dict[str, np.ndarray]:
    """What holds between the fields of any game that was really played. A snapshot file must show it too."""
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


def sanity(games: np.ndarray) -> dict[str, np.ndarray]:
    return story_sanity(games) | {"phase": games["phase"] != DECIDING}


def _leave_room(games: np.ndarray, falling: np.ndarray) -> np.ndarray:
    """Whether each drop is as far on as it would be in the thickest, slowest rain, which `MAX_DROPS` has room for."""
    y, since_last = games["drop_y"], GAP - np.clip(games["drop_earliest"] - games["frame"], 0, GAP)
    age = since_last[:, np.newaxis] + GAP * np.arange(MAX_DROPS)
    spaced = np.sort(np.where(falling, y, np.inf)) >= ROUNDING * (SPEED * age + GRAVITY * age**2 / 2)
    quick = games["drop_speed"] ** 2 >= ROUNDING * (SPEED**2 + 2 * GRAVITY * y)
    return (spaced & (quick | ~falling)).all(axis=1)
