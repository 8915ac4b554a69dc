"""The counters that every game shows along its top edge."""

from collections.abc import Sequence
from typing import NamedTuple

from raingym.engine.episode import FIELD
from raingym.render.canvas import LEFT, WHITE, Box, Canvas
from raingym.render.sprites import Art, Paint, Pen, arc

INK = (8, 12, 24, 150)
GOLD, GREEN, RED, PALE = (255, 208, 84), (130, 226, 150), (245, 96, 108), (178, 192, 216)
MARGIN, HEIGHT, GAP, PADDING, ICON = 8, 30, 6, 12, 22
BOTTOM = MARGIN + HEIGHT  # of the row of counters
TEXT = 17


class Counter(NamedTuple):
    text: str
    icon: Art | None = None
    paint: Paint = WHITE


def draw_counters(
    canvas: Canvas, counters: Sequence[Counter], align: float, top: float = MARGIN, backed: bool = True
) -> None:
    """A row of counters, each `backed` by a dark plate. It stands at the `LEFT`, `CENTRE` or `RIGHT`."""
    widths = [canvas.width_of(each.text, TEXT) + 2 * PADDING + (ICON if each.icon else 0) for each in counters]
    left = MARGIN + (FIELD - 2 * MARGIN) * align - (sum(widths) + GAP * (len(widths) - 1)) * align
    for counter, width in zip(counters, widths, strict=True):
        if backed:
            canvas.panel(Box(left, top, width, HEIGHT), INK, HEIGHT / 2)
        if counter.icon:
            canvas.sprite(counter.icon, left + PADDING + 7, top + HEIGHT / 2, 8)
        start = left + PADDING + (ICON if counter.icon else 0)
        canvas.text(counter.text, start, top + HEIGHT / 2, TEXT, counter.paint, LEFT)
        left += width + GAP


def heart(pen: Pen) -> None:
    pen.polygon([*arc(-0.5, -0.35, 0.55, 135, 340), *arc(0.5, -0.35, 0.55, 200, 405), (0, 0.95)], RED)
    pen.disc(-0.55, -0.45, 0.17, (255, 200, 205))


def coin(pen: Pen) -> None:
    pen.disc(0, 0, 1, (206, 146, 30))
    pen.disc(0, 0, 0.78, GOLD)
    pen.box(-0.13, -0.45, 0.13, 0.45, (206, 146, 30), 0.1)


def clock(pen: Pen) -> None:
    pen.ring(0, 0, 1, 0.22, PALE)
    pen.line([(0, -0.52), (0, 0), (0.38, 0.2)], 0.2, PALE)
