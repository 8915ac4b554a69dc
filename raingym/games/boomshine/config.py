"""Boomshine's two ids."""

from dataclasses import replace

from raingym.engine.actions import Action, Axis
from raingym.engine.hooks import Rules
from raingym.engine.settings import offer
from raingym.engine.spec import Option
from raingym.games.boomshine import layout, length, look, observe, pieces, rules, sanity
from raingym.games.boomshine.observe import GRID
from raingym.games.boomshine.state import Boomshine, Settings
from raingym.games.game import Game

_CENTRES = [(2 * cell + 1) / GRID - 1 for cell in range(GRID)]
_CAMPAIGN_ONLY = ("levels", "lives", "gold", "gold_points", "mines", "mine_cost", "life_bonus")

CAMPAIGN = Game(
    id="Boomshine-v0",
    title="Boomshine",
    summary="Twelve levels of chain reactions, with gold bubbles, mines and lives.",
    reward="1 for a bubble, `gold_points` for a gold one, and minus `mine_cost` for a mine. A level's points "
    "count only above 0 and above its best earlier attempt. A win adds `life_bonus` for each life left.",
    ending="The last level is cleared, which is a win; or the last life is lost.",
    stage="level",
    rules=Rules(
        Boomshine,
        rules.reset,
        rules.tick,
        observe.observe,
        observe.describe,
        rules.press,
        refresh=pieces.find_top_speed,
    ),
    settings=offer(Settings, without=("bubbles", "goal")),
    actions=(
        Action("wait"),
        *(
            Action(f"click_{row}_{column}", x, y, button=1)
            for row, y in enumerate(_CENTRES)
            for column, x in enumerate(_CENTRES)
        ),
    ),
    axes=(
        Axis("x", "Where to click: pixel `round((x + 1) * 320)`."),
        Axis("y", "Where to click: pixel `round((y + 1) * 320)`."),
        Axis("click", "A value above 0 clicks. Any other value waits."),
    ),
    features=observe.FEATURES,
    rows=observe.CAMPAIGN_ROWS,
    look=look.CAMPAIGN_LOOK,
    picture="raingym.games.boomshine.picture",
    controls="raingym.games.boomshine.controls",
    presenter="boomshine",
    sanity=sanity.boomshine,
    longest_episode=length.boomshine,
    info=("level", "lives"),
    options={"bubbles": Option(layout.lay_by_hand, "Plain bubbles for the first level, as `[x, y, vx, vy]` rows.")},
)

CLASSIC = replace(
    CAMPAIGN,
    id="BoomshineClassic-v0",
    title="Boomshine Classic",
    summary="One click, forty bubbles: burst as many as you can.",
    reward="1 for each bubble.",
    ending="No burst is left, and either no click or no free bubble. Bursting `goal` bubbles or more is a win.",
    stage=None,
    settings=offer(Settings, without=_CAMPAIGN_ONLY, clicks={"none_means": "free play"}),
    rows=observe.CLASSIC_ROWS,
    look=look.LOOK,
    info=(),
)
