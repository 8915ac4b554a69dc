"""What screens are made of: buttons, and cards of text."""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pygame

from raingym.engine.episode import FIELD
from raingym.render.canvas import LEFT, WHITE, Box, Canvas
from raingym.render.hands import CONFIRM_KEYS
from raingym.render.hud import GOLD, PALE
from raingym.render.sprites import Art, Paint, Point

if TYPE_CHECKING:
    from raingym.arcade.app import Arcade

MIDDLE = FIELD / 2
LABEL, FAINT = (140, 196, 255), (128, 144, 176)
FACE, LIT_FACE, EDGE, CARD = (30, 44, 80, 225), (52, 104, 190), (74, 100, 152), (14, 20, 42, 246)
CARD_WIDTH, CARD_PADDING, BUTTON_HEIGHT, BUTTON_GAP = 540, 22, 50, 10
GUTTER = 200  # the x between a card's icons or keys and their words
NOTICE_TOP = 44
LINE_LETTERS = 60  # that fit across a card
ARROWS = {pygame.K_LEFT: (-1, 0), pygame.K_RIGHT: (1, 0), pygame.K_UP: (0, -1), pygame.K_DOWN: (0, 1)}
ENTER = (pygame.K_RETURN, pygame.K_KP_ENTER)
NOWHERE = Box(0, 0, 0, 0)


class Button(NamedTuple):
    label: str
    act: Callable[[], object]
    keys: Sequence[int] = ()
    note: str = ""  # a second, smaller line: its key, or its best score
    box: Box = NOWHERE

    def draw(self, canvas: Canvas, lit: bool) -> None:
        x, y = self.box.centre
        canvas.panel(self.box, LIT_FACE if lit else FACE, 10)
        canvas.panel(self.box, LABEL if lit else EDGE, 10, 1.2)
        canvas.text(self.label, x, y - 8 * bool(self.note), 18, WHITE if lit else LABEL)
        if self.note:
            canvas.text(self.note, x, y + 13, 12, WHITE if lit else FAINT)


class Screen:
    """One thing that the window shows. It is whole as soon as it is made."""

    tune: str | None = "rain"
    has_focus = False  # whether arrow keys move among its buttons; otherwise each button has keys of its own
    shows_cursor = True

    def __init__(self, arcade: "Arcade", buttons: Iterable[Button] = ()) -> None:
        self.arcade, self.buttons = arcade, list(buttons)
        self.focus = 0

    @property
    def lit(self) -> int | None:
        """The button under the mouse, or the one in focus if the keyboard was used last."""
        pointer = self.arcade.pointer
        if pointer is None:
            return self.focus if self.has_focus else None
        return next((place for place, button in enumerate(self.buttons) if button.box.holds(pointer)), None)

    def key(self, key: int) -> None:
        if button := next((button for button in self.buttons if key in button.keys), None):
            self.press(button)
        elif key == pygame.K_ESCAPE:
            self.back()
        elif self.has_focus and key in CONFIRM_KEYS:
            self.press(self.buttons[self.focus])
        elif self.has_focus and (key in ARROWS or key == pygame.K_TAB):
            self.arcade.pointer = None
            self.focus = self._neighbour(ARROWS[key]) if key in ARROWS else (self.focus + 1) % len(self.buttons)
            self.arcade.speaker.play("move")

    def hover(self, point: Point) -> None:
        if self.has_focus and self.lit not in (None, self.focus):
            self.focus = self.lit or 0
            self.arcade.speaker.play("move")

    def click(self, point: Point) -> None:
        if self.lit is not None:
            self.focus = self.lit
            self.press(self.buttons[self.focus])

    def press(self, button: Button) -> None:
        self.arcade.speaker.play("select")
        button.act()

    def back(self) -> None:
        self.arcade.open_menu()

    def lose_focus(self) -> None:
        """The window is no longer the one in use."""

    def tick(self) -> None:
        """One sixtieth of a second passes."""

    def draw(self, canvas: Canvas) -> None:
        lit = self.lit
        for place, button in enumerate(self.buttons):
            button.draw(canvas, place == lit)

    def _neighbour(self, direction: tuple[int, int]) -> int:
        """The nearest button that way, where sideways distance counts for more."""
        (x, y), (dx, dy) = self.buttons[self.focus].box.centre, direction
        offsets = [(button.box.centre[0] - x, button.box.centre[1] - y) for button in self.buttons]
        ahead = [(ox * dx + oy * dy, abs(ox * dy - oy * dx), place) for place, (ox, oy) in enumerate(offsets)]
        costs = [(along + 2 * across, place) for along, across, place in ahead if along > 0]
        return min(costs, default=(0, self.focus))[1]


class Line(NamedTuple):
    """One line of a card. With an `icon` or a `key`, that stands in a column to the left of the text."""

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
            canvas.text(self.text, GUTTER + 7, y, 15, self.paint, LEFT)
        else:
            canvas.text(self.text, MIDDLE, y, self.size, self.paint)


def title(text: str, paint: Paint = GOLD) -> Line:
    return Line(text, 34, paint)


def paragraph(text: str, paint: Paint = WHITE) -> list[Line]:
    """Text in lines of about equal length."""
    count = len(textwrap.wrap(text, LINE_LETTERS))
    widths = range(len(text) // count, LINE_LETTERS + 1)
    lines = next(lines for width in widths if len(lines := textwrap.wrap(text, width)) == count)
    return [Line(line, paint=paint) for line in lines]


class Card(Screen):
    """Lines of text and a row of buttons, in front of a picture."""

    def __init__(
        self,
        arcade: "Arcade",
        behind: Callable[[Canvas], None],
        lines: Sequence[Line],
        buttons: Sequence[Button],
        avoid: Point | None = None,
    ) -> None:
        """The card keeps clear of the point to `avoid`."""
        self.behind, self.lines = behind, lines
        height = sum(line.height for line in lines) + BUTTON_HEIGHT + 2 * CARD_PADDING + BUTTON_GAP
        top = (FIELD - height) / 2
        if avoid is not None and abs(avoid[1] - MIDDLE) < height / 2 + 30:
            top = FIELD - height - 12 if avoid[1] < MIDDLE else 46
        self.box = Box(MIDDLE - CARD_WIDTH / 2, top, CARD_WIDTH, height)
        stride = min((CARD_WIDTH - 2 * CARD_PADDING + BUTTON_GAP) / len(buttons), 190)
        left, top = MIDDLE - (stride * len(buttons) - BUTTON_GAP) / 2, top + height - CARD_PADDING - BUTTON_HEIGHT
        boxes = (Box(left + stride * place, top, stride - BUTTON_GAP, BUTTON_HEIGHT) for place in range(len(buttons)))
        super().__init__(arcade, (button._replace(box=box) for button, box in zip(buttons, boxes, strict=True)))

    def draw(self, canvas: Canvas) -> None:
        self.behind(canvas)
        canvas.panel(self.box, CARD, 18)
        canvas.panel(self.box, EDGE, 18, 1.5)
        y = self.box.top + CARD_PADDING - 4
        for line in self.lines:
            line.draw(canvas, y + line.height / 2)
            y += line.height
        super().draw(canvas)


def draw_notice(canvas: Canvas, text: str) -> None:
    """A message under the counters, over whatever else is there."""
    lines = textwrap.wrap(text.encode(errors="replace").decode(), 80, max_lines=5)
    width, height = max(canvas.width_of(line, 13) for line in lines) + 28, 18 * len(lines) + 14
    box = Box(MIDDLE - width / 2, NOTICE_TOP, width, height)
    canvas.panel(box, (255, 226, 150), 10)
    for place, line in enumerate(lines):
        canvas.text(line, MIDDLE, box.top + 16 + 18 * place, 13, (48, 34, 8))
