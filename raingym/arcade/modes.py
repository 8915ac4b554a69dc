"""What the menu offers, in its three columns."""

from typing import NamedTuple

from raingym import games
from raingym.arcade.boomshine import BoomshineMatch
from raingym.arcade.flood import FloodMatch
from raingym.arcade.match import Mode
from raingym.arcade.raindrop import RaindropMatch, StoryMatch
from raingym.games.boomshine.art import bubble
from raingym.games.flood.art import chest
from raingym.games.raindrop.art import drop_icon
from raingym.render.sprites import Art


class Column(NamedTuple):
    title: str
    icon: Art
    modes: tuple[Mode, ...]


COLUMNS = (
    Column(
        "Raindrop",
        drop_icon,
        (
            Mode("Raindrop-v0", "Time Attack", "Raindrop-v0", RaindropMatch),
            Mode("RaindropSurvival-v0", "Survival", "RaindropSurvival-v0", RaindropMatch),
            Mode("RaindropStory-v0", "Story", "RaindropStory-v0", StoryMatch),
        ),
    ),
    Column(
        "Flood",
        chest,
        (
            Mode("Flood-v0", "Flood", "Flood-v0", FloodMatch),
            Mode("FloodStorm-v0", "Flood Storm", "FloodStorm-v0", FloodMatch),
        ),
    ),
    Column(
        "Boomshine",
        bubble,
        (
            Mode("Boomshine-v0", "Boomshine", "Boomshine-v0", BoomshineMatch),
            Mode("BoomshineClassic-v0", "Boomshine Classic", "BoomshineClassic-v0", BoomshineMatch),
            Mode(
                "BoomshineClassic-v0 free play",
                "Classic, free play",
                "BoomshineClassic-v0",
                BoomshineMatch,
                {"clicks": None, "click_time": 7200},
                "Boomshine Classic with as many clicks as you like.",
            ),
        ),
    ),
)
MODES = {mode.name: mode for column in COLUMNS for mode in column.modes}


def mode_of(env_id: str) -> Mode:
    name = games.load(env_id).id
    if name not in MODES:
        raise ValueError(f"{name} has no entry in raingym/arcade/modes.py. Use `raingym watch {name}` and hold Shift")
    return MODES[name]
