"""A screen with its buttons, and the little that a screen knows of the arcade that shows it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple, Protocol, TypeVar

import pygame

from raingym.arcade.audio.speaker import Speaker
from raingym.arcade.play.agent_process import AgentProcess
from raingym.arcade.play.modes import Mode
from raingym.arcade.play.replay_store import ReplayStore
from raingym.arcade.play.saves import SaveFile
from raingym.arcade.ui.debounce import Debouncer
from raingym.arcade.ui.lines import fit_font_size
from raingym.arcade.ui.medals import medal
from raingym.arcade.ui.notices import Notices
from raingym.engine.episode import FIELD
from raingym.render.canvas import WHITE, Box, Canvas
from raingym.render.hands import CONFIRM_KEYS, Hands
from raingym.render.sprites import Paint, Point

Loaded = TypeVar("Loaded")

LABEL, FAINT = (140, 196, 255), (128, 144, 176)
FACE, HIGHLIGHT, EDGE = (30, 44, 80, 225), (52, 104, 190), (74, 100, 152)
ARROWS = {pygame.K_LEFT: (-1, 0), pygame.K_RIGHT: (1, 0), pygame.K_UP: (0, -1), pygame.K_DOWN: (0, 1)}
NAMED_KEYS = {"Space": (pygame.K_SPACE,), "Enter": (pygame.K_RETURN, pygame.K_KP_ENTER), "Esc": (pygame.K_ESCAPE,)}
NOWHERE = Box(0, 0, 0, 0)


class Host(Protocol):
    """The arcade, as its screens know it."""

    speaker: Speaker
    save_file: SaveFile
    notices: Notices
    agent_process: AgentProcess
    replay_store: ReplayStore
    loader: Executor  # the thread that `load` uses
    debouncer: Debouncer
    has_menu: bool  # a command without one ends where the menu would open
    defaults: bool  # games run as they do for agents
    seed: int | None  # of the next game
    hands: Hands
    pointer: Point | None  # None while the keyboard chooses among buttons

    def chosen_for(self, mode: Mode) -> Mapping[str, Any]:
        """The env keywords that the command line gives for this mode."""

    def go_to(self, screen: "Screen") -> None: ...

    def load(self, name: str, work: Callable[[], Loaded], then: Callable[[Loaded], "Screen"]) -> None:
        """Leave this screen, do `work` in another thread behind a loading screen, and go to what `then` makes of it."""

    def open_menu(self) -> None: ...

    def report_error(self, problem: BaseException) -> None:
        """Say what has gone wrong, and open the menu. A command that has no menu fails."""

    def quit(self) -> None: ...


class Bar(NamedTuple):
    """The words above a field. They are outside it, so they hide nothing."""

    name: str
    note: str = ""
    score: int | None = None
    draw_field: Callable[[Canvas], None] | None = None  # for a second field. The screen itself draws the first


class Button(NamedTuple):
    label: str
    act: Callable[[], object]
    keys: Sequence[int] = ()
    note: str = ""  # a second, smaller line: its key, or its best score
    box: Box = NOWHERE
    medal_colour: Paint | None = None
    hint: str = ""  # what the menu says of it while it is highlighted

    def draw(self, canvas: Canvas, highlighted: bool) -> None:
        (x, y), room = self.box.centre, self.box.width - 14
        face, edge, label, note = (HIGHLIGHT, LABEL, WHITE, WHITE) if highlighted else (FACE, EDGE, LABEL, FAINT)
        canvas.panel(self.box, face, 10)
        canvas.panel(self.box, edge, 10, 1.2)
        canvas.text(self.label, x, y - 8 * bool(self.note), fit_font_size(canvas, self.label, 17, room), label)
        if self.note:
            canvas.text(self.note, x, y + 12, fit_font_size(canvas, self.note, 12, room), note)
        if self.medal_colour:
            canvas.sprite(medal, self.box.left + self.box.width - 7, y + 15, 9, self.medal_colour)


def keyed(label: str, act: Callable[[], object], key: str, box: Box = NOWHERE) -> Button:
    """A button that shows the key that presses it, which is a capital letter or one of the `NAMED_KEYS`."""
    return Button(label, act, NAMED_KEYS.get(key) or (ord(key.lower()),), key, box)


class Screen:
    """One thing that the window shows. It is whole as soon as it is made."""

    tune = "rain"
    is_paused = True  # while it is not, notices wait, since they would hide the action
    has_focus = False  # whether arrow keys move among its buttons; otherwise each button has keys of its own

    def __init__(self, host: Host, buttons: Iterable[Button] = ()) -> None:
        self.host, self.buttons = host, list(buttons)
        self.focus = 0

    @property
    def is_sudden(self) -> bool:
        """Whether what it shows has come unasked, in the middle of play."""
        return False

    @property
    def shows_cursor(self) -> bool:
        return True

    @property
    def highlighted(self) -> int | None:
        """The button under the mouse, or the one in focus if the keyboard was used last."""
        pointer = self.host.pointer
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
            self.host.pointer = None
            self.focus = self._neighbour(ARROWS[key]) if key in ARROWS else (self.focus + 1) % len(self.buttons)
            self.host.speaker.play("move")

    def hover(self, point: Point) -> None:
        if self.has_focus and self.highlighted not in (None, self.focus):
            self.focus = self.highlighted or 0
            self.host.speaker.play("move")

    def click(self, point: Point) -> None:
        if self.highlighted is not None:
            self.focus = self.highlighted
            self.press(self.buttons[self.focus])

    def press(self, button: Button) -> None:
        self.host.speaker.play("select")
        button.act()

    def back(self) -> None:
        self.host.open_menu()

    def close_window(self) -> None:
        """The person has asked to close the window."""
        self.host.quit()

    def lose_focus(self) -> None:
        """The window is no longer the one in use, or has changed under the person's hands."""

    def leave(self) -> None:
        """Keep what has been earned. This comes before the menu, a loading screen and the end, perhaps twice."""

    def tick(self) -> None:
        """One sixtieth of a second passes."""

    def bars(self) -> Sequence[Bar]:
        """None for a bare field, one for a field with words above it, or two for two fields side by side."""
        return ()

    def draw(self, canvas: Canvas) -> None:
        highlighted = self.highlighted
        for place, button in enumerate(self.buttons):
            button.draw(canvas, place == highlighted)

    def notice_top(self, height: float) -> float | None:
        """The top of a strip in which a notice would hide nothing that matters. None makes it wait."""
        return FIELD - height - 6 if self.is_paused else None

    def _neighbour(self, direction: tuple[int, int]) -> int:
        """The nearest button that way, where sideways distance counts for more."""
        (x, y), (dx, dy) = self.buttons[self.focus].box.centre, direction
        offsets = [(button.box.centre[0] - x, button.box.centre[1] - y) for button in self.buttons]
        ahead = [(ox * dx + oy * dy, abs(ox * dy - oy * dx), place) for place, (ox, oy) in enumerate(offsets)]
        costs = [(along + 2 * across, place) for along, across, place in ahead if along > 0]
        return min(costs, default=(0, self.focus))[1]
