"""Flood's three ids."""

import math
from dataclasses import replace

from raingym.engine.actions import Action, Axis
from raingym.engine.episode import FIELD
from raingym.engine.hooks import Rules
from raingym.engine.settings import Varied, offer
from raingym.games.flood import look, night, observe, rules
from raingym.games.flood.state import MAX_BOXES, MAX_PRIZES, MAX_PUDDLES, Flood, Settings, sanity
from raingym.games.game import Game

_HAZARDS = ("drifters", "drift_speed", "pulsers", "swell", "pulse_frames")
_REWARDS = ("gems", "gem_points", "sponges", "sponge_share", "umbrella_chance", "shelter_frames")
_LUCKY_LEVELS = 3


def _longest(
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


FLOOD = Game(
    title="Flood",
    summary="Collect treasure, and keep out of the growing puddles.",
    reward="1 for each box.",
    ending="The player touches a puddle. There is no win.",
    stage="level",
    rules=Rules(Flood, rules.reset, rules.tick, observe.observe, observe.describe, refresh=rules.refresh),
    settings=offer(Settings, without=_HAZARDS + _REWARDS),
    actions=(Action("stay"), *(Action(name, x, y) for name, (x, y) in observe.DIRECTIONS.items())),
    axes=(
        Axis("vx", "The velocity to the right, as a share of `max_speed`. The pair is clipped to length 1."),
        Axis("vy", "The velocity downwards."),
    ),
    features=observe.FEATURES,
    rows=5 + MAX_BOXES + MAX_PUDDLES,  # the player and four status rows
    look=look.LOOK,
    presenter="flood",
    sanity=sanity,
    longest_episode=_longest,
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
    title="Flood Storm",
    summary="Flood with puddles that drift and pulse, and with gems, sponges and umbrellas.",
    reward="1 for each box, and `gem_points` for each gem.",
    ending="The player touches a puddle with no umbrella or shelter. There is no win.",
    rules=replace(FLOOD.rules, observe=observe.observe_storm, describe=observe.describe_storm),
    settings=offer(Settings),
    features=observe.STORM_FEATURES,
    rows=8 + MAX_PRIZES + MAX_PUDDLES,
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
    title="Flood Night",
    summary="Flood by lantern light: remember what the flash showed.",
    veil=night.veil,
    picture="raingym.games.flood.night_picture",
    splits={},
)
