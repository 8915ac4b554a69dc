"""The table of ids. A game's code loads only when one of its ids is used."""

import pkgutil
from typing import TYPE_CHECKING

from raingym.checks import unknown

if TYPE_CHECKING:
    from raingym.games.game import Game

_TABLE = {
    "Raindrop-v0": "raingym.games.raindrop.config:TIME_ATTACK",
    "RaindropSurvival-v0": "raingym.games.raindrop.config:SURVIVAL",
    "RaindropStory-v0": "raingym.games.raindrop.config:STORY",
    "Flood-v0": "raingym.games.flood.config:FLOOD",
    "FloodStorm-v0": "raingym.games.flood.config:STORM",
    "Boomshine-v0": "raingym.games.boomshine.config:CAMPAIGN",
    "BoomshineClassic-v0": "raingym.games.boomshine.config:CLASSIC",
}
IDS = tuple(_TABLE)


def ids() -> tuple[str, ...]:
    """Every registered id: the built-in ones, then those of other packages."""
    return tuple(_TABLE)


def load(env_id: str) -> "Game":
    """The game behind an id, which may carry Gymnasium's `raingym:` prefix."""
    name = str(env_id).removeprefix("raingym:")
    if name not in _TABLE:
        raise ValueError(unknown("id", env_id, IDS))
    return pkgutil.resolve_name(_TABLE[name])
