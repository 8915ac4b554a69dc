"""Flood's kinds of entity, and their shapes and colours in the pixel observation."""

from raingym.render.look import BAR, DIAMOND, DISC, SQUARE, Kind, Look

PLAYER, PUDDLE, BOX, SCORE, LEVEL, CLOCK, WATER = range(1, 8)
GEM, SPONGE, UMBRELLA, DRIFTER, PULSER, PULSE, UMBRELLA_HELD, SHELTER = range(8, 16)
PRIZES = (BOX, GEM, SPONGE, UMBRELLA)  # by the state's sorts of prize
PUDDLES = (DRIFTER, PULSER, PUDDLE)

BACKGROUND = (190, 215, 160)
KINDS = {
    PLAYER: Kind(
        "player", "A point. `vx`, `vy` is its last move and `value` is `max_speed`.", DISC, (0, 0, 0), 1, 1.3, unit=8
    ),
    PUDDLE: Kind(
        "puddle",
        "`size` is its radius and `value` its growth per frame.",
        DISC,
        (50, 110, 230),
        unit=0.125,
        role="hazard",
    ),
    BOX: Kind(
        "box",
        "`size` is half its side and `value` its points. A sunken box has no row.",
        SQUARE,
        (110, 60, 20),
        unit=2,
        role="prize",
    ),
    SCORE: Kind("score", "The points so far.", unit=64),
    LEVEL: Kind("level", "The level, from 0.", BAR, (130, 30, 130), 0.6, unit=8),
    CLOCK: Kind("clock", "The frames left in this level.", BAR, (255, 255, 255), 0.6, unit=256),
    WATER: Kind(
        "water", "`size` is the radius of a puddle that does not pulse, and `value` its growth per frame.", unit=0.125
    ),
}
STORM_KINDS = {
    GEM: Kind("gem", "The same columns as `box`.", SQUARE, (250, 40, 120), unit=2, role="prize"),
    SPONGE: Kind("sponge", "The same columns as `box`.", SQUARE, (255, 250, 110), unit=2, role="powerup"),
    UMBRELLA: Kind("umbrella", "The same columns as `box`.", DIAMOND, (70, 0, 90), 1, 2, unit=2, role="powerup"),
    DRIFTER: Kind(
        "drifter", "The same columns as `puddle`, plus its velocity.", DISC, (20, 180, 200), unit=0.125, role="hazard"
    ),
    PULSER: Kind(
        "pulser",
        "`size` is its radius, and `value` its phase. The radius is largest at phases 0 and 1.",
        DISC,
        (80, 50, 200),
        role="hazard",
    ),
    PULSE: Kind("pulse", "`size` is `swell` and `value` is `pulse_frames`.", unit=128),
    UMBRELLA_HELD: Kind("umbrella_held", "1 with an umbrella, or 0; `vx` is `shelter_frames`.", BAR, (70, 0, 90), 0.8),
    SHELTER: Kind("shelter", "The frames of shelter left, or 0.", BAR, (255, 130, 0), 0.8, unit=32),
}
LOOK = Look(BACKGROUND, KINDS, player=PLAYER)
STORM_LOOK = Look(BACKGROUND, KINDS | STORM_KINDS, player=PLAYER)
