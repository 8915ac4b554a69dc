"""Boomshine's two ids."""

from dataclasses import replace

from raingym.engine.actions import Action, Axis
from raingym.engine.hooks import Rules
from raingym.engine.settings import offer
from raingym.engine.spec import Option
from raingym.games.boomshine import look, observe, pieces, rules, state
from raingym.games.boomshine.observe import GRID
from raingym.games.boomshine.state import FREE_PLAY_FRAMES, MAX_BUBBLES, SPENT, Boomshine, Settings
from raingym.games.game import Game

_CENTRES = [(2 * cell + 1) / GRID - 1 for cell in range(GRID)]
_CLICKS = [Action(f"click_{row}_{column}", _CENTRES[column], _CENTRES[row], 1) for row, column in observe.CELLS]
_CAMPAIGN_ONLY = ("levels", "lives", "gold", "gold_points", "mines", "mine_cost", "life_bonus")
_LONG_CHAIN = 6 * SPENT  # frames


def _longest(frameskip: int, clicks: int, click_time: int, levels: int = 1, lives: int = 1, gold: int = 0) -> float:
    """The slowest play uses every level and every life, and holds each click until it is about to expire."""
    holding = (clicks + gold) * (click_time + SPENT) if clicks else FREE_PLAY_FRAMES
    return (levels + lives - 1) * (holding + _LONG_CHAIN) / frameskip


CAMPAIGN = Game(
    title="Boomshine",
    summary="Twelve levels of chain reactions, with gold bubbles, mines and lives.",
    reward="1 for a bubble, `gold_points` for a gold one, and minus `mine_cost` for a mine. A level's points "
    "count only above 0 and above its best earlier attempt. A win adds `life_bonus` for each life left.",
    ending="The last level is cleared, which is a win; or the last life is lost.",
    stage="level",
    rules=Rules(
        Boomshine, rules.reset, rules.tick, observe.observe, observe.describe, rules.press, refresh=pieces.refresh
    ),
    settings=offer(Settings, without=("bubbles", "goal")),
    actions=(Action("wait"), *_CLICKS),
    axes=(
        Axis("x", "Where to click: pixel `round((x + 1) * 320)`."),
        Axis("y", "Where to click: pixel `round((y + 1) * 320)`."),
        Axis("click", "A value above 0 clicks. Any other value waits."),
    ),
    features=observe.FEATURES,
    rows=7 + MAX_BUBBLES + state.MAX_CLICKS + state.MAX_GOLD,
    look=look.CAMPAIGN_LOOK,
    presenter="boomshine",
    sanity=state.sanity,
    longest_episode=_longest,
    info=("level", "lives"),
    options={"bubbles": Option(pieces.lay_by_hand, "Plain bubbles for the first level, as `[x, y, vx, vy]` rows.")},
)

CLASSIC = replace(
    CAMPAIGN,
    title="Boomshine Classic",
    summary="One click, forty bubbles: burst as many as you can.",
    reward="1 for each bubble.",
    ending="No burst is left, and either no click or no free bubble. Bursting `goal` bubbles or more is a win.",
    stage=None,
    settings=offer(Settings, without=_CAMPAIGN_ONLY, clicks={"none_means": "free play"}),
    rows=5 + MAX_BUBBLES + state.MAX_CLICK_BURSTS,
    look=look.LOOK,
    info=(),
)
