"""Flood's kinds of entity, and their shapes and colours in the pixel observation."""

from functools import partial

from raingym.render.look import BAR, DIAMOND, DISC, SQUARE, Kind, Look

PLAYER, PUDDLE, BOX, SCORE, LEVEL, CLOCK, WATER = range(1, 8)
GEM, SPONGE, UMBRELLA, DRIFTER, PULSER, PULSE, UMBRELLA_HELD, SHELTER = range(8, 16)
PRIZES = (BOX, GEM, SPONGE, UMBRELLA)  # by the state's sorts of prize
PUDDLES = (DRIFTER, PULSER, PUDDLE)

BACKGROUND = (190, 215, 160)
BLACK, BLUE, BROWN, INDIGO, PURPLE = (0, 0, 0), (50, 110, 230), (110, 60, 20), (80, 50, 200), (70, 0, 90)
_puddle, _prize = partial(Kind, shape=DISC, unit=0.125, role="hazard"), partial(Kind, unit=2, role="prize")
_PLAYER = "A point. `vx`, `vy` is its last move and `value` is `max_speed`."
_WATER = "`size` is the radius of a puddle that does not pulse, and `value` its growth per frame."
_PULSER = "`size` is its radius, and `value` its phase. The radius is largest at phases 0 and 1."
KINDS = {
    PLAYER: Kind("player", _PLAYER, DISC, BLACK, smallest=1.3, unit=8),
    PUDDLE: _puddle("puddle", "`size` is its radius and `value` its growth per frame.", colour=BLUE),
    BOX: _prize("box", "`size` is half its side and `value` its points. A sunken box has no row.", SQUARE, BROWN),
    SCORE: Kind("score", "The points so far.", unit=64),
    LEVEL: Kind("level", "The level, from 0.", BAR, (130, 30, 130), 0.6, unit=8),
    CLOCK: Kind("clock", "The frames left in this level.", BAR, (255, 255, 255), 0.6, unit=256),
    WATER: Kind("water", _WATER, unit=0.125),
}
STORM_KINDS = {
    GEM: _prize("gem", "The same columns as `box`.", SQUARE, (250, 40, 120)),
    SPONGE: _prize("sponge", "The same columns as `box`.", SQUARE, (255, 250, 110), role="powerup"),
    UMBRELLA: _prize("umbrella", "The same columns as `box`.", DIAMOND, PURPLE, smallest=2, role="powerup"),
    DRIFTER: _puddle("drifter", "The same columns as `puddle`, plus its velocity.", colour=(20, 180, 200)),
    PULSER: _puddle("pulser", _PULSER, colour=INDIGO, unit=1),
    PULSE: Kind("pulse", "`size` is `swell` and `value` is `pulse_frames`.", unit=128),
    UMBRELLA_HELD: Kind("umbrella_held", "1 with an umbrella, or 0; `vx` is `shelter_frames`.", BAR, PURPLE, 0.8),
    SHELTER: Kind("shelter", "The frames of shelter left, or 0.", BAR, (255, 130, 0), 0.8, unit=32),
}
LOOK = Look(BACKGROUND, KINDS, player=PLAYER)
STORM_LOOK = Look(BACKGROUND, KINDS | STORM_KINDS, player=PLAYER)
