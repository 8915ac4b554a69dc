"""Boomshine's sprites. Gold is a star and a mine has spikes, so that neither is told by its colour alone."""

from raingym.render.canvas import WHITE, Canvas
from raingym.render.hud import GOLD, RED
from raingym.render.sprites import Paint, Pen, arc, star

COLOURS = ((84, 190, 255), (96, 226, 190), (150, 140, 255), (226, 130, 236), (140, 226, 120), (96, 140, 255))
CLASSIC_BUBBLE = (*WHITE, 204)


def deep(canvas: Canvas) -> None:
    canvas.gradient((8, 14, 34), (16, 36, 56))


def bubble(pen: Pen, paint: Paint = COLOURS[0]) -> None:
    pen.disc(0, 0, 1, (*paint, 170))
    pen.ring(0, 0, 1, 0.12, paint)
    pen.line(arc(0, 0, 0.62, 200, 250), 0.16, (*WHITE, 220))


def plain_bubble(pen: Pen) -> None:
    pen.disc(0, 0, 1, CLASSIC_BUBBLE)


def gold(pen: Pen) -> None:
    pen.polygon(star(5, 1.25, 0.62), (214, 146, 24))
    pen.polygon(star(5, 1, 0.48), GOLD)
    pen.disc(-0.15, -0.18, 0.14, WHITE)


def mine(pen: Pen) -> None:
    pen.polygon(star(8, 1.18, 0.62), RED)
    pen.disc(0, 0, 0.74, RED)
    pen.disc(0, 0, 0.62, (44, 16, 24))
    for side in (-1, 1):
        pen.line([(-0.26, -0.26 * side), (0.26, 0.26 * side)], 0.16, (255, 210, 210))


def cursor(pen: Pen) -> None:
    pen.polygon([(-0.6, -1), (0.8, 0.25), (0.2, 0.3), (0.5, 0.95), (0.18, 1.1), (-0.14, 0.45), (-0.6, 0.85)], WHITE)
