"""The lines of text that cards are made of."""

import textwrap
from typing import NamedTuple, Protocol

from raingym.engine.episode import FIELD
from raingym.render.canvas import LEFT, WHITE, Box, Canvas
from raingym.render.hud import GOLD, PALE
from raingym.render.sprites import Art, Paint

MIDDLE = FIELD / 2
GUTTER = 200  # the x between a card's icons or keys and their words
LINE_LETTERS, LINE_WIDTH, BESIDE_GUTTER = 58, 500, 368  # that fit across a card
MOST_LINES = 5  # of a paragraph


class Row(Protocol):
    """Whatever takes up one line of a card."""

    @property
    def height(self) -> float: ...

    def draw(self, canvas: Canvas, y: float) -> None: ...


class Line(NamedTuple):
    """With an `icon` or a `key`, that stands in a column to the left of the text."""

    text: str = ""
    size: float = 16
    paint: Paint = PALE
    icon: Art | None = None
    key: str = ""

    @property
    def height(self) -> float:
        return 29 if self.icon or self.key else self.size * 1.45 if self.text else 10

    def draw(self, canvas: Canvas, y: float) -> None:
        if self.icon:
            canvas.sprite(self.icon, GUTTER - 19, y, 11)
        elif self.key:
            width = max(canvas.width_of(self.key, 13) + 16, 26)
            cap = Box(GUTTER - 7 - width, y - 11.5, width, 23)
            canvas.panel(cap, (52, 66, 104), 6)
            canvas.text(self.key, *cap.centre, 13)
        if self.icon or self.key:
            canvas.text(self.text, GUTTER + 7, y, fit_font_size(canvas, self.text, 15, BESIDE_GUTTER), self.paint, LEFT)
        else:
            canvas.text(self.text, MIDDLE, y, fit_font_size(canvas, self.text, self.size, LINE_WIDTH), self.paint)


def title(text: str, paint: Paint = GOLD) -> Line:
    return Line(text, 34, paint)


def paragraph(text: str, paint: Paint = WHITE) -> list[Line]:
    """Text in lines of about equal length."""
    lines = textwrap.wrap(text, LINE_LETTERS, max_lines=MOST_LINES)
    narrower = (textwrap.wrap(text, width) for width in range(len(text) // (len(lines) or 1) + 1, LINE_LETTERS))
    return [Line(line, paint=paint) for line in next((each for each in narrower if len(each) == len(lines)), lines)]


def fit_font_size(canvas: Canvas, text: str, size: float, width: float) -> float:
    """`size`, or a smaller one at which the text is no wider than `width`. Users name their own games and runs."""
    size *= min(width / canvas.width_of(text, size), 1)
    while size > 1 and canvas.width_of(text, size) > width:  # a font's sizes, and its letters' widths, are rounded
        size -= 0.5
    return size
