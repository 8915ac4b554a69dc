"""Boomshine's settings and state. Lengths are pixels and times are frames. Classic is a campaign of one level."""

import numpy as np

from raingym.engine.episode import DECIDING, FIELD, MAX_SCORE, Episode
from raingym.engine.events import counter, ending
from raingym.engine.records import Array, cache, real, whole, word
from raingym.engine.settings import EngineSettings, setting, switch

BUBBLE_DIAMETER, CLICK_DIAMETER, PEAK_DIAMETER, LEAST_DIAMETER = 30, 2, 120, 1
GROWTH, SHRINKAGE = 2, -0.75  # of a burst's diameter, a frame


def _life_of_a_burst() -> tuple[np.ndarray, np.ndarray]:
    diameters, rates = [float(CLICK_DIAMETER)], [float(GROWTH)]
    while diameters[-1] >= LEAST_DIAMETER:
        diameters.append(diameters[-1] + rates[-1])
        rates.append(SHRINKAGE if diameters[-1] > PEAK_DIAMETER else rates[-1])
    return np.array(diameters, np.float32), np.array(rates, np.float32)


# Every burst goes through the same sizes, so the state keeps only its age: an index into these.
DIAMETERS, RATES = _life_of_a_burst()
SPENT = len(DIAMETERS) - 1  # the age at which it is removed
BUBBLE_AGE = (BUBBLE_DIAMETER - CLICK_DIAMETER) // GROWTH  # the age at which a bubble's burst begins

MAX_BUBBLES = 64  # mines included; a set of them is the bits of one word
MAX_CLICK_BURSTS = SPENT + 1  # a click on every frame
MAX_SPEED = 10  # of a bubble laid out by hand, on each axis
MAX_CLICKS, MAX_GOLD, MAX_MINES = 20, 8, 4
FREE_PLAY_FRAMES = 18_000  # unlimited clicks expire after five minutes, so that free play always ends

GOALS = (1, 2, 4, 6, 10, 15, 18, 22, 30, 37, 48, 55)  # the campaign's, level by level
BUBBLES_A_LEVEL = 5


class Settings(EngineSettings):
    clicks: int = setting(1, 1, MAX_CLICKS, "Clicks that the player has when a level begins.")
    click_time: int = setting(900, 1, 7200, "Unused clicks expire after this many frames in a row without a burst.")
    fast_forward: bool = switch(True, "While the player has no click, keep playing wait actions within the same step.")
    bubbles: int = setting(40, 1, MAX_BUBBLES, "Bubbles in the level.")
    goal: int = setting(22, 1, MAX_BUBBLES, "Bubbles to burst for a win.")
    levels: int = setting(len(GOALS), 1, len(GOALS), "Levels to clear for a win.")
    lives: int = setting(3, 1, 20, "Missed goals that lose the campaign.")
    gold: int = setting(
        2,
        0,
        MAX_GOLD,
        "Gold bubbles in level 10. Earlier levels have proportionally fewer, and later levels have none.",
    )
    gold_points: int = setting(3, 2, 5, "What a gold bubble scores.")
    mines: int = setting(4, 0, MAX_MINES, "Mines in level 12. Earlier levels have proportionally fewer, rounded up.")
    mine_cost: int = setting(2, 1, 5, "The points lost for hitting a mine.")
    life_bonus: int = setting(60, 60, 500, "What a win adds for each life left. No retry can gain as much.")


class Boomshine(Episode):
    settings: Settings
    level: int = whole(1, len(GOALS))
    lives: int = whole(0, 20)
    goal: int = whole(1, MAX_BUBBLES)
    count: int = whole(0, MAX_BUBBLES)  # bubbles burst in this attempt
    points: int = whole(-1000, 1000)  # made in this attempt
    best: int = whole(0, 1000)  # the points of this level's best earlier attempt
    banked: int = whole(0, MAX_SCORE)  # the score from cleared levels
    clicks: int = whole(0, MAX_CLICKS + MAX_BUBBLES)  # in hand; free play keeps it at 1
    quiet_frames: int = whole(0, 7200)  # in a row, with no burst alive
    top_speed: float = cache(real(0, 2 * MAX_SPEED))  # no bubble moves further in a frame
    piece_count: int = whole(0, MAX_BUBBLES)
    free: int = word()  # these four are sets of pieces, by their places in the list
    bursting: int = word()
    golden: int = word()
    mined: int = word()
    click_count: int = whole(0, MAX_CLICK_BURSTS)
    click_rest: int = cache(whole(0, 127))  # as `rest` below, for all the clicks' bursts together
    x: Array = real(0, FIELD, MAX_BUBBLES)
    y: Array = real(0, FIELD, MAX_BUBBLES)
    vx: Array = real(-MAX_SPEED, MAX_SPEED, MAX_BUBBLES)
    vy: Array = real(-MAX_SPEED, MAX_SPEED, MAX_BUBBLES)
    was_x: Array = real(0, FIELD, MAX_BUBBLES)  # before this frame's move
    was_y: Array = real(0, FIELD, MAX_BUBBLES)
    age: Array = whole(0, SPENT, MAX_BUBBLES)
    rest: Array = cache(whole(0, 127, MAX_BUBBLES))  # frames for which a burst is sure to reach nothing
    click_x: Array = whole(0, FIELD, MAX_CLICK_BURSTS)  # the bursts that clicks made, oldest first
    click_y: Array = whole(0, FIELD, MAX_CLICK_BURSTS)
    click_age: Array = whole(0, SPENT, MAX_CLICK_BURSTS)
    clicks_used: int = counter("Clicks made.")
    clicks_expired: int = counter("Clicks that expired unused.")
    bubbles_burst: int = counter("Plain bubbles burst.")
    gold_burst: int = counter("Gold bubbles burst.", needs="gold")
    mines_hit: int = counter("Mines hit.", needs="mines")
    levels_failed: int = counter("Attempts at a level that missed its goal.", needs="levels")
    missed_goal: bool = ending("missed the goal")


def sanity(games: np.ndarray) -> dict[str, np.ndarray]:
    """What holds between the fields of any game that was really played. A snapshot file must show it too."""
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
