"""Boomshine's kinds of entity, and their shapes and colours in the pixel observation."""

from functools import partial

from raingym.render.look import BAR, DIAMOND, DISC, SQUARE, Kind, Look

BUBBLE, BURST, CLICK, SCORE, COUNT, GOAL, CLICKS, CLOCK, GOLD, MINE, LEVEL, LIVES = range(1, 13)
PIECES = (BUBBLE, GOLD, MINE, BURST)  # their rows are in the order of the list; bursts made by clicks follow

BACKGROUND, WHITE = (0, 0, 0), (255, 255, 255)
GREEN, YELLOW, BLUE, VIOLET, RED = (90, 220, 120), (250, 200, 60), (90, 150, 250), (190, 120, 250), (240, 90, 100)
_piece, _bar = partial(Kind, unit=2), partial(Kind, shape=BAR, opacity=0.6)
_burst = partial(_piece, shape=DISC, colour=WHITE, opacity=0.4, role="burst")
KINDS = {
    BUBBLE: _piece(
        "bubble", "A free bubble. `size` is its radius and `value` its points.", DISC, WHITE, 0.8, role="prize"
    ),
    BURST: _burst("burst", "`size` is its radius, and `value` the change in its diameter per frame."),
    CLICK: _burst("click", "A burst that a click made. The same columns as `burst`."),
    SCORE: Kind("score", "The score so far.", unit=128),
    COUNT: _bar("count", "The bubbles burst in this attempt. Its bar is full at the goal.", colour=GREEN, unit=32),
    GOAL: Kind("goal", "The bubbles to burst.", unit=32),
    CLICKS: _bar("clicks", "The unused clicks, or -1 in free play.", colour=YELLOW, unit=2),
    CLOCK: _bar("clock", "The frames until unused clicks expire, if no burst occurs.", colour=BLUE, unit=512),
}
CAMPAIGN_KINDS = {
    GOLD: _piece("gold", "The same columns as `bubble`.", DIAMOND, (255, 200, 40), 1, 2.5, role="prize"),
    MINE: _piece("mine", "The same columns as `bubble`, with negative points.", SQUARE, (220, 40, 40), role="hazard"),
    LEVEL: _bar("level", "The level, from 1.", colour=VIOLET, unit=8),
    LIVES: _bar("lives", "The lives left.", colour=RED, unit=4),
}
LOOK = Look(BACKGROUND, KINDS)
CAMPAIGN_LOOK = Look(BACKGROUND, KINDS | CAMPAIGN_KINDS)
