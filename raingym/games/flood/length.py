"""About how many steps the best play can last."""

import math

from raingym.engine.episode import FIELD

_LUCKY_LEVELS = 3


def flood(
    frameskip: int,
    puddles: int,
    level_frames: int,
    safe_distance: float,
    growth_step: float,
    sponges: int = 0,
    sponge_share: float = 0,
) -> float:
    """In each level the puddles grow `growth_step` a frame faster, until they close the widest gap between them."""
    widest_gap = safe_distance + 1.6 * FIELD / math.sqrt(puddles)
    return (widest_gap * (1 + sponges * sponge_share) / growth_step + _LUCKY_LEVELS * level_frames) / frameskip
