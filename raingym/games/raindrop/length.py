"""About how many steps the best play can last."""

import math

from raingym.engine.episode import FIELD
from raingym.games.raindrop.state import CATCHER_Y, DROP_MARGIN, SPEEDUP_FRAMES, TOP_LEVEL, UPGRADES

_SPREAD = FIELD / 2 - DROP_MARGIN  # from the middle to the farthest drop
_LUCKY_CATCHES = 3


def time_attack(frameskip: int, duration: int) -> float:
    return duration / frameskip


def survival(
    frameskip: int,
    lives: int,
    catcher_radius: float,
    drop_radius: float,
    thrust: float,
    max_gap: int,
    calm: float,
    thicken_frames: int,
    speedup: float,
    games: int = 1,
    size_step: float = 0,
    thrust_step: float = 0,
    life_step: int = 0,
) -> float:
    """The rain speeds up until a catcher that waits in the middle, with every upgrade, misses the far drops."""
    out_of_reach = _SPREAD - catcher_radius - drop_radius - TOP_LEVEL * size_step
    frames_to_reach = math.sqrt(2 * out_of_reach / (thrust * (1 + TOP_LEVEL * thrust_step)))
    unbeaten = thicken_frames + calm * max_gap + SPEEDUP_FRAMES * CATCHER_Y / frames_to_reach / speedup
    losing = (lives + TOP_LEVEL * life_step + _LUCKY_CATCHES) * max_gap * _SPREAD / out_of_reach
    return games * ((unbeaten + losing) / frameskip + 1) + TOP_LEVEL * len(UPGRADES)
