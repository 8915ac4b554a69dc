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


class Card(Screen):
    def lay_out(
        self, behind: Callable[[Canvas], None], lines: Sequence[Row], buttons: Sequence[Button], avoid: Point | None
    ) -> None:
        """The card keeps clear of the point to `avoid`."""
        self.behind, self.lines, self.avoid = behind, lines, avoid
        height = sum(line.height for line in lines) + BUTTON_HEIGHT + 2 * PADDING + GAP
        top = (FIELD - height) / 2
        if avoid is not None and self._hides_point(top, height):
            top = FIELD - height - 12 if avoid[1] < MIDDLE else hud.BOTTOM + hud.MARGIN
        self.box = Box(MIDDLE - WIDTH / 2, top, WIDTH, height)
        stride = min((WIDTH - 2 * PADDING + GAP) / len(buttons), 190)
        left, top = MIDDLE - (stride * len(buttons) - GAP) / 2, top + height - PADDING - BUTTON_HEIGHT
        boxes = (Box(left + stride * place, top, stride - GAP, BUTTON_HEIGHT) for place in range(len(buttons)))
        self.buttons = [button._replace(box=box) for button, box in zip(buttons, boxes, strict=True)]

    def draw(self, canvas: Canvas) -> None:
        self.behind(canvas)
        canvas.panel(self.box, CARD, 18)
        canvas.panel(self.box, EDGE, 18, 1.5)
        y = self.box.top + PADDING - 4
        for line in self.lines:
            line.draw(canvas, y + line.height / 2)
            y += line.height
        super().draw(canvas)

    def notice_top(self, height: float) -> float | None:
        below, above = self.box.top + self.box.height + 4, self.box.top - height - 4
        tops = (top for top in (below, above) if hud.BOTTOM <= top <= FIELD - height)
        return next((top for top in tops if not self._hides_point(top, height)), None)

    def _hides_point(self, top: float, height: float) -> bool:
        return self.avoid is not None and top - CLEARANCE < self.avoid[1] < top + height + CLEARANCE
