"""A card: lines of text and a row of buttons, in front of a picture."""

from collections.abc import Sequence

from raingym.arcade.ui.lines import MIDDLE, Row
from raingym.arcade.ui.screen import EDGE, Button, Screen
from raingym.engine.episode import FIELD
from raingym.render import hud
from raingym.render.canvas import Box, Canvas
from raingym.render.sprites import Point

CARD = (14, 20, 42, 246)
WIDTH, PADDING, BUTTON_HEIGHT, GAP = 540, 22, 50, 10
CLEARANCE = 30  # px that are kept clear around a point


def place(lines: Sequence[Row], avoid: Point | None = None, room_below: float = 0) -> Box:
    """A card's box: in the middle of the field, unless it would hide the point to `avoid` there."""
    height = sum(line.height for line in lines) + 2 * PADDING + room_below
    top = (FIELD - height) / 2
    if avoid is not None and _hides(avoid, top, height):
        top = FIELD - height - 12 if avoid[1] < MIDDLE else hud.BOTTOM + hud.MARGIN
    return Box(MIDDLE - WIDTH / 2, top, WIDTH, height)


def draw_panel(canvas: Canvas, box: Box, lines: Sequence[Row]) -> None:
    canvas.panel(box, CARD, 18)
    canvas.panel(box, EDGE, 18, 1.5)
    y = box.top + PADDING - 4
    for line in lines:
        line.draw(canvas, y + line.height / 2)
        y += line.height


class Card(Screen):
    """Its `draw` leaves the picture to a subclass."""

    def lay_out(self, lines: Sequence[Row], buttons: Sequence[Button], avoid: Point | None = None) -> None:
        self.lines, self.avoid = lines, avoid
        self.box = box = place(lines, avoid, BUTTON_HEIGHT + GAP)
        stride = min((WIDTH - 2 * PADDING + GAP) / len(buttons), 190)
        left, top = MIDDLE - (stride * len(buttons) - GAP) / 2, box.top + box.height - PADDING - BUTTON_HEIGHT
        boxes = (Box(left + stride * column, top, stride - GAP, BUTTON_HEIGHT) for column in range(len(buttons)))
        self.buttons = [button._replace(box=box) for button, box in zip(buttons, boxes, strict=True)]

    def draw(self, canvas: Canvas) -> None:
        draw_panel(canvas, self.box, self.lines)
        super().draw(canvas)
        if self.host.debouncer.awaits_rest:
            for button in self.buttons:
                canvas.panel(button.box, (*CARD[:3], 140), 10)

    def notice_top(self, height: float) -> float | None:
        below, above = self.box.top + self.box.height + 4, self.box.top - height - 4
        tops = (top for top in (below, above) if hud.BOTTOM <= top <= FIELD - height)
        return next((top for top in tops if self.avoid is None or not _hides(self.avoid, top, height)), None)


def _hides(point: Point, top: float, height: float) -> bool:
    return top - CLEARANCE < point[1] < top + height + CLEARANCE
