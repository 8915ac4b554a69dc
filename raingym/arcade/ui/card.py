"""A card: lines of text and a row of buttons, in front of a picture."""

from collections.abc import Callable, Sequence

from raingym.arcade.ui.lines import MIDDLE, Row
from raingym.arcade.ui.screen import EDGE, Button, Screen
from raingym.engine.episode import FIELD
from raingym.render import hud
from raingym.render.canvas import Box, Canvas
from raingym.render.sprites import Point

CARD = (14, 20, 42, 246)
WIDTH, PADDING, BUTTON_HEIGHT, GAP = 540, 22, 50, 10
CLEARANCE = 30  # px that are kept clear around a point


def place(height: float, avoid: Point | None) -> Box:
    """A card's box: in the middle of the field, unless it would hide the point to `avoid` there."""
    top = (FIELD - height) / 2
    if avoid is not None and _hides(avoid, top, height):
        top = FIELD - height - 12 if avoid[1] < MIDDLE else hud.BOTTOM + hud.MARGIN
    return Box(MIDDLE - WIDTH / 2, top, WIDTH, height)


def height_of(lines: Sequence[Row]) -> float:
    return sum(line.height for line in lines) + 2 * PADDING


def draw_panel(canvas: Canvas, box: Box, lines: Sequence[Row]) -> None:
    canvas.panel(box, CARD, 18)
    canvas.panel(box, EDGE, 18, 1.5)
    y = box.top + PADDING - 4
    for line in lines:
        line.draw(canvas, y + line.height / 2)
        y += line.height


class Card(Screen):
    def lay_out(
        self, behind: Callable[[Canvas], None], lines: Sequence[Row], buttons: Sequence[Button], avoid: Point | None
    ) -> None:
        self.behind, self.lines, self.avoid = behind, lines, avoid
        self.box = box = place(height_of(lines) + BUTTON_HEIGHT + GAP, avoid)
        stride = min((WIDTH - 2 * PADDING + GAP) / len(buttons), 190)
        left, top = MIDDLE - (stride * len(buttons) - GAP) / 2, box.top + box.height - PADDING - BUTTON_HEIGHT
        boxes = (Box(left + stride * column, top, stride - GAP, BUTTON_HEIGHT) for column in range(len(buttons)))
        self.buttons = [button._replace(box=box) for button, box in zip(buttons, boxes, strict=True)]

    def draw(self, canvas: Canvas) -> None:
        self.behind(canvas)
        draw_panel(canvas, self.box, self.lines)
        super().draw(canvas)
        if self.host.awaits_rest:
            for button in self.buttons:
                canvas.panel(button.box, (*CARD[:3], 140), 10)

    def notice_top(self, height: float) -> float | None:
        below, above = self.box.top + self.box.height + 4, self.box.top - height - 4
        tops = (top for top in (below, above) if hud.BOTTOM <= top <= FIELD - height)
        return next((top for top in tops if self.avoid is None or not _hides(self.avoid, top, height)), None)


def _hides(point: Point, top: float, height: float) -> bool:
    return top - CLEARANCE < point[1] < top + height + CLEARANCE
