"""Flood's sprites and colours. A prize fills the square from -1 to 1, which is its hit area."""

import random
from typing import NamedTuple

from raingym.engine.episode import FIELD
from raingym.render.canvas import BLACK, WHITE, Canvas
from raingym.render.hud import GOLD
from raingym.render.sprites import Paint, Pen, arc, mix


class Land(NamedTuple):
    name: str
    ground: Paint
    water: Paint
    wood: Paint  # of its chests


BROWN, VIOLET, MARKER = (156, 96, 44), (150, 70, 210), (232, 44, 60)
LANDS = (
    Land("Meadow", (184, 216, 148), (58, 128, 232), BROWN),
    Land("Beach", (240, 222, 170), (20, 160, 176), (186, 60, 44)),
    Land("Heath", (214, 200, 226), (22, 112, 150), (60, 128, 56)),
    Land("Marsh", (206, 208, 160), (44, 132, 92), (200, 104, 28)),
    Land("Canyon", (236, 188, 152), (40, 96, 168), (104, 122, 36)),
    Land("Snowfield", (230, 238, 244), (66, 160, 214), (168, 40, 40)),
    Land("Orchard", (244, 206, 210), (190, 58, 128), (30, 128, 112)),
    Land("Ash plain", (178, 176, 178), (226, 88, 36), (52, 92, 172)),
    Land("Wheat field", (234, 208, 118), (84, 92, 196), (40, 112, 72)),
    Land("Lagoon", (176, 226, 208), (16, 104, 140), (214, 92, 72)),
    Land("Salt flat", (238, 230, 216), (208, 72, 84), (84, 100, 124)),
    Land("Moor", (164, 190, 170), (62, 60, 118), (184, 132, 36)),
)
DUSK = (170, 150, 160)


def land_of(level: float) -> Land:
    """Each time round the lands, it is later in the evening."""
    rounds, place = divmod(int(level), len(LANDS))
    name, ground, water, wood = LANDS[place]
    lateness = 0.5 * rounds / (rounds + 1)
    return Land(name, mix(ground, DUSK, lateness), mix(water, BLACK, lateness), mix(wood, BLACK, lateness / 2))


def ground(canvas: Canvas, paint: Paint) -> None:
    chance = random.Random(sum(paint))
    canvas.fill(paint)
    for _ in range(70):
        canvas.sprite(tuft, chance.randrange(FIELD), chance.randrange(FIELD), 5, mix(paint, BLACK, 0.09))


def tuft(pen: Pen, paint: Paint) -> None:
    for lean in (-1, 0, 1):
        pen.line([(lean * 0.35, 0.6), (lean * 0.9, -0.7 + 0.4 * abs(lean))], 0.28, paint)


def waves(pen: Pen, paint: Paint) -> None:
    for left, y, crests in ((-0.85, -0.6, 2), (-0.55, 0.15, 3)):
        for crest in range(crests):
            pen.line(arc(left + 0.56 * crest, y, 0.3, 25, 155), 0.14, paint)


def current(pen: Pen, degrees: int) -> None:
    """Chevrons that point the way that a puddle drifts."""
    for back in (0.1, 0.9):
        x, y = arc(0, 0, back, degrees, degrees)[0]
        left, *_, right = arc(x, y, 0.95, degrees + 135, degrees + 225)
        pen.line([left, (x, y), right], 0.28, WHITE)


def chest(pen: Pen, wood: Paint = BROWN) -> None:
    dark = mix(wood, BLACK, 0.52)
    pen.box(-1, -1, 1, 1, dark, 0.14)
    pen.box(-0.88, -0.88, 0.88, -0.2, mix(wood, WHITE, 0.14), 0.14)
    pen.box(-0.88, -0.06, 0.88, 0.88, wood, 0.06)
    for x in (-0.6, 0.6):
        pen.box(x - 0.11, -0.88, x + 0.11, 0.88, (226, 178, 70))
    pen.box(-0.88, -0.2, 0.88, -0.06, dark)
    pen.box(-0.24, -0.38, 0.24, 0.28, GOLD, 0.1)
    pen.disc(0, -0.03, 0.1, dark)


def gem(pen: Pen) -> None:
    _tile(pen, (86, 22, 62))
    pen.polygon([(-0.42, -0.62), (0.42, -0.62), (0.8, -0.16), (0, 0.78), (-0.8, -0.16)], (250, 62, 140))
    pen.polygon([(-0.42, -0.62), (0.42, -0.62), (0.8, -0.16), (-0.8, -0.16)], (255, 150, 196))
    pen.polygon([(0, -0.62), (0.32, -0.16), (0, 0.78), (-0.32, -0.16)], (255, 208, 228))


def sponge(pen: Pen) -> None:
    pen.box(-1, -1, 1, 1, (150, 116, 10), 0.2)
    pen.box(-0.88, -0.88, 0.88, 0.88, (255, 226, 70), 0.14)
    pen.box(-0.88, 0.5, 0.88, 0.88, (52, 150, 90), 0.1)
    for x, y, radius in ((-0.45, -0.45, 0.2), (0.35, -0.52, 0.14), (0.45, 0.06, 0.21), (-0.2, 0.12, 0.14)):
        pen.disc(x, y, radius, (212, 168, 30))


def umbrella(pen: Pen) -> None:
    pen.line([(0, -0.1), *arc(-0.22, 0.68, 0.22, 0, 180)], 0.16, (226, 206, 170))
    pen.polygon(arc(0, 0.05, 1, 180, 360), (200, 130, 255))
    pen.polygon([(0, -0.95), (0.26, -0.6), (0.36, 0.05), (-0.36, 0.05), (-0.26, -0.6)], WHITE)


def umbrella_prize(pen: Pen) -> None:
    _tile(pen, (58, 26, 98))
    umbrella(pen.scaled(0.78))


def marker(pen: Pen) -> None:
    """Only its centre counts."""
    pen.ring(0, 0, 1.15, 0.6, WHITE)
    pen.ring(0, 0, 1.03, 0.36, (30, 24, 36))
    pen.disc(0, 0, 0.36, MARKER)


def _tile(pen: Pen, paint: Paint) -> None:
    pen.box(-1, -1, 1, 1, paint, 0.18)
