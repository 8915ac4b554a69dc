"""About how many steps the slowest play can last."""

from raingym.games.boomshine.state import FREE_PLAY_FRAMES, SPENT

_LONG_CHAIN = 6 * SPENT  # frames


def boomshine(frameskip: int, clicks: int, click_time: int, levels: int = 1, lives: int = 1, gold: int = 0) -> float:
    """Every level and every life is used, and each click is held until it is about to expire."""
    holding = (clicks + gold) * (click_time + SPENT) if clicks else FREE_PLAY_FRAMES
    return (levels + lives - 1) * (holding + _LONG_CHAIN) / frameskip
