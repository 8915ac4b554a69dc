"""Boomshine's kinds of entity, and their shapes and colours in the pixel observation."""

from raingym.render.look import BAR, DIAMOND, DISC, SQUARE, Kind, Look

BUBBLE, BURST, CLICK, SCORE, COUNT, GOAL, CLICKS, CLOCK, GOLD, MINE, LEVEL, LIVES = range(1, 13)
PIECES = (BUBBLE, GOLD, MINE, BURST)  # their rows are in the order of the list; bursts made by clicks follow

BACKGROUND = (0, 0, 0)
WHITE = (255, 255, 255)
KINDS = {
    BUBBLE: Kind(
        "bubble", "A free bubble. `size` is its radius and `value` its points.", DISC, WHITE, 0.8, unit=2, role="prize"
    ),
    BURST: Kind(
        "burst",
        "`size` is its radius, and `value` the change in its diameter per frame.",
        DISC,
        WHITE,
        0.4,
        unit=2,
        role="burst",
    ),
    CLICK: Kind(
        "click", "A burst that a click made. The same columns as `burst`.", DISC, WHITE, 0.4, unit=2, role="burst"
    ),
    SCORE: Kind("score", "The score so far.", unit=128),
    COUNT: Kind(
        "count", "The bubbles burst in this attempt. Its bar is full at the goal.", BAR, (90, 220, 120), 0.6, unit=32
    ),
    GOAL: Kind("goal", "The bubbles to burst.", unit=32),
    CLICKS: Kind("clicks", "The unused clicks, or -1 in free play.", BAR, (250, 200, 60), 0.6, unit=2),
    CLOCK: Kind(
        "clock", "The frames until unused clicks expire, if no burst occurs.", BAR, (90, 150, 250), 0.6, unit=512
    ),
}
CAMPAIGN_KINDS = {
    GOLD: Kind("gold", "The same columns as `bubble`.", DIAMOND, (255, 200, 40), 1, 2.5, unit=2, role="prize"),
    MINE: Kind(
        "mine", "The same columns as `bubble`, with negative points.", SQUARE, (220, 40, 40), unit=2, role="hazard"
    ),
    LEVEL: Kind("level", "The level, from 1.", BAR, (190, 120, 250), 0.6, unit=8),
    LIVES: Kind("lives", "The lives left.", BAR, (240, 90, 100), 0.6, unit=4),
}
LOOK = Look(BACKGROUND, KINDS)
CAMPAIGN_LOOK = Look(BACKGROUND, KINDS | CAMPAIGN_KINDS)
