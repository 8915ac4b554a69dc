"""Raindrop's kinds of entity, and their shapes and colours in the pixel observation."""

from raingym.games.raindrop.state import UPGRADES
from raingym.render.look import BAR, DISC, Kind, Look

CATCHER, DROP, SCORE, GOAL, CLOCK, LIVES, WARNING, LIGHTNING, MONEY, GAMES, SHOP, FIRST_UPGRADE = range(1, 13)

BACKGROUND = (14, 20, 38)
ORANGE, WATER, GREEN, BLUE = (240, 150, 50), (190, 235, 255), (110, 200, 130), (90, 170, 250)
_DROP = "`size` is its radius and `value` is gravity. Drops are in landing order."
_UPGRADE = "The price of this upgrade's next level, or 0 at the top; `vx` is its level."
KINDS = {
    CATCHER: Kind("catcher", "`size` is its radius and `value` its full acceleration.", DISC, ORANGE, unit=0.5),
    DROP: Kind("drop", _DROP, DISC, WATER, smallest=1, unit=0.0625, role="prize"),
    SCORE: Kind("score", "The drops caught.", unit=128),
    GOAL: Kind("goal", "The drops needed for a win, or 0.", unit=128),
    CLOCK: Kind("clock", "The frames left, or -1 with no clock.", BAR, GREEN, 0.7, unit=4096),
    LIVES: Kind("lives", "The lives left, or -1 if lives are unlimited.", BAR, (240, 90, 100), 0.7, unit=8),
    WARNING: Kind("warning", "The frames until lightning strikes, or 0.", BAR, (170, 120, 240), 0.7, unit=16),
    LIGHTNING: Kind("lightning", "The frames of stun left, or 0.", BAR, (255, 250, 170), 0.9, unit=32),
}
STORY_KINDS = {
    MONEY: Kind("money", "The money left to spend.", BAR, (250, 210, 70), 0.7, unit=32),
    GAMES: Kind("games", "The games left, this one included; `vx` is the games played.", BAR, GREEN, 0.7, unit=4),
    SHOP: Kind("shop", "1 while the shop is open, otherwise 0.", BAR, (255, 255, 255)),
    **{kind: Kind(name, _UPGRADE, BAR, BLUE, 0.7, unit=32) for kind, name in enumerate(UPGRADES, FIRST_UPGRADE)},
}
LOOK = Look(BACKGROUND, KINDS, player=CATCHER)
STORY_LOOK = Look(BACKGROUND, KINDS | STORY_KINDS, player=CATCHER)
