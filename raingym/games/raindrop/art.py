"""Raindrop's sprites and scenery. A sprite's unit circle is its hit area."""

import math
import random

from raingym.engine.episode import FIELD
from raingym.render.canvas import WHITE, Box, Canvas
from raingym.render.hud import GOLD
from raingym.render.sprites import Pen, arc

WATER, ORANGE, DARK, STEEL = (150, 214, 255), (250, 160, 60), (46, 30, 30), (200, 210, 225)
GROUND_Y = 628


def drop(pen: Pen) -> None:
    pen.polygon([*arc(0, 0, 1, -30, 210), (0, -2)], WATER)
    pen.disc(-0.35, 0, 0.3, WHITE)


def drop_icon(pen: Pen) -> None:
    pen.polygon([*arc(0, 0.3, 0.72, -30, 210), (0, -1.1)], WATER)
    pen.disc(-0.25, 0.3, 0.2, WHITE)


def bolt(pen: Pen) -> None:
    pen.polygon([(0.35, -1.1), (-0.7, 0.18), (-0.08, 0.18), (-0.35, 1.1), (0.7, -0.22), (0.08, -0.22)], GOLD)


def arrows(pen: Pen) -> None:
    for x in (-0.65, 0.15):
        pen.line([(x, -0.65), (x + 0.6, 0), (x, 0.65)], 0.3, (130, 226, 150))


def catcher(pen: Pen, gaze: int = 0, stunned: bool = False, has_rod: bool = False) -> None:
    """A round pot with a face, which looks the way that it is going."""
    if has_rod:
        pen.line([(0.62, -0.7), (0.82, -1.3)], 0.07, STEEL)
        pen.disc(0.82, -1.3, 0.1, GOLD)
    pen.disc(0, 0, 1, (170, 170, 150) if stunned else (204, 108, 36))
    pen.disc(-0.03, -0.06, 0.91, (244, 240, 190) if stunned else ORANGE)
    pen.oval(0, -0.64, 0.6, 0.23, (120, 58, 24))
    pen.oval(0, -0.6, 0.5, 0.15, (96, 180, 246))
    turn = gaze * 0.07
    for x in (turn - 0.33, turn + 0.33):
        if stunned:
            pen.line([(x - 0.13, -0.08), (x + 0.13, 0.18)], 0.08, DARK)
            pen.line([(x + 0.13, -0.08), (x - 0.13, 0.18)], 0.08, DARK)
        else:
            pen.disc(x, 0.04, 0.21, WHITE)
            pen.disc(x + turn * 0.6, -0.02, 0.11, DARK)
    if stunned:
        pen.oval(turn, 0.52, 0.13, 0.16, DARK)
    else:
        pen.line(arc(turn, 0.24, 0.32, 35, 145), 0.08, DARK)


def night(canvas: Canvas) -> None:
    """A village under rain clouds, dim enough that the drops stand out."""
    chance = random.Random(7)
    canvas.gradient((16, 22, 46), (48, 68, 110))
    for height, size, shade in ((44, 46, (25, 33, 61)), (14, 40, (35, 45, 76)), (-14, 34, (47, 58, 92))):
        for x in range(-10, FIELD + 60, 54):
            canvas.disc(x + chance.uniform(-12, 12), height + chance.uniform(-12, 12), size, (*shade, 255))
    for height, swell, phase, shade in ((480, 34, 0.6, (37, 54, 92)), (545, 22, 3.4, (29, 44, 76))):
        ridge = [(x, height + swell * math.sin(x / 105 + phase) + 8 * math.sin(x / 43)) for x in range(0, 660, 20)]
        canvas.polygon([*ridge, (FIELD, FIELD), (0, FIELD)], shade)
    for x in (44, 112, 262, 440, 506, 580):
        _house(canvas, x, chance.uniform(34, 48), chance.uniform(30, 52))
    for x in (8, 186, 214, 346, 384, 630):
        tip = GROUND_Y - chance.uniform(52, 80)
        canvas.polygon([(x - 17, GROUND_Y), (x, tip), (x + 17, GROUND_Y)], (21, 36, 58))
    canvas.panel(Box(0, GROUND_Y, FIELD, FIELD), (14, 24, 38))
    canvas.panel(Box(0, GROUND_Y, FIELD, 2), (58, 86, 124))


def _house(canvas: Canvas, x: float, width: float, height: float) -> None:
    eaves, half = GROUND_Y - height, width / 2
    canvas.panel(Box(x - half, eaves, width, height + 1), (22, 32, 56))
    canvas.polygon([(x - half - 5, eaves), (x, eaves - half), (x + half + 5, eaves)], (18, 26, 47))
    for left in (x - 11, x + 4):
        canvas.panel(Box(left, eaves + 9, 7, 9), (150, 124, 76), 1)
