"""Flood's three ids."""

from dataclasses import replace

from raingym.engine.actions import Action, Axis
from raingym.engine.hooks import Rules
from raingym.engine.settings import Varied, offer
from raingym.games.flood import describe, length, look, night, observe, rules, sanity
from raingym.games.flood.state import Flood, Settings
from raingym.games.game import Game

_HAZARDS = ("drifters", "drift_speed", "pulsers", "swell", "pulse_frames")
_REWARDS = ("gems", "gem_points", "sponges", "sponge_share", "umbrella_chance", "shelter_frames")

FLOOD = Game(
    id="Flood-v0",
    title="Flood",
    summary="Collect treasure, and keep out of the growing puddles.",
    reward="1 for each box.",
    ending="The player touches a puddle. There is no win.",
    stage="level",
    rules=Rules(Flood, rules.reset, rules.tick, observe.observe, describe.describe, refresh=rules.refresh),
    settings=offer(Settings, without=_HAZARDS + _REWARDS),
    actions=(Action("stay"), *(Action(name, x, y) for name, (x, y) in observe.DIRECTIONS.items())),
    axes=(
        Axis("vx", "The velocity to the right, as a share of `max_speed`. The pair is clipped to length 1."),
        Axis("vy", "The velocity downwards."),
    ),
    features=observe.FEATURES,
    rows=describe.ROWS,
    look=look.LOOK,
    picture="raingym.games.flood.picture",
    controls="raingym.games.flood.controls",
    presenter="flood",
    sanity=sanity.flood,
    longest_episode=length.flood,
    info=("level",),
    splits={
        "max_speed": Varied(train=(4, 6), above=(9, 14)),
        "box_size": Varied(train=(20, 28), below=(4, 8)),
        "puddles": Varied(train=(40, 60), above=(100, 128)),
        "level_frames": Varied(train=(240, 360), above=(600, 900)),
        "growth": Varied(train=(0.03, 0.07), above=(0.2, 0.3)),
    },
)

STORM = replace(
    FLOOD,
    id="FloodStorm-v0",
    title="Flood Storm",
    summary="Flood with puddles that drift and pulse, and with gems, sponges and umbrellas.",
    reward="1 for each box, and `gem_points` for each gem.",
    ending="The player touches a puddle with no umbrella or shelter. There is no win.",
    rules=replace(FLOOD.rules, observe=observe.observe_storm, describe=describe.describe_storm),
    settings=offer(Settings),
    features=observe.STORM_FEATURES,
    rows=describe.STORM_ROWS,
    look=look.STORM_LOOK,
    splits={
        "max_speed": Varied(train=(4, 6), above=(11, 16)),
        "box_size": Varied(train=(20, 28), below=(4, 6)),
        "puddles": Varied(train=(40, 60), above=(112, 128)),
        "level_frames": Varied(train=(240, 360), above=(800, 1200)),
    },
)

NIGHT = replace(
    FLOOD,
    id="FloodNight-v0",
    title="Flood Night",
    summary="Flood by lantern light: remember what the flash showed.",
    veil=night.veil,
    picture="raingym.games.flood.night_picture",
    splits={},
)
