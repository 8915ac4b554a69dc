"""The window. pygame has one for the whole process, so envs that show at the same time each get a pane of it."""

import math
import os
import sys
import time
import warnings
from collections.abc import Callable
from typing import NamedTuple

import pygame

from raingym.engine.episode import FIELD, FRAME_RATE
from raingym.render.canvas import Canvas
from raingym.render.hands import Hands
from raingym.render.sprites import Point

UNSEEN_DRIVERS = ("dummy", "offscreen")
MARGINS = (36, 38, 46)  # not black, or a black field would have no visible walls
SIGNS_OF_A_DISPLAY = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER")
MAX_WIDTH, MAX_HEIGHT = 1280, 720  # px, of a window that opens or grows for several panes
MAX_LAG = 0.1  # s; a pane that has fallen further behind than this does not hurry to catch up
NO_DISPLAY = (
    "There is no display to open a window on. Run this on a desktop, connect with `ssh -X`, or start a virtual "
    'display with `xvfb-run`. In code, render_mode="rgb_array" gives pictures without one'
)

_panes: list["Pane"] = []
_windowed = (FIELD, FIELD)  # the size to return to from full screen


def start_display() -> None:
    """Raise OSError where there is no display."""
    if sys.platform == "linux" and not any(map(os.environ.get, SIGNS_OF_A_DISPLAY)):  # or Wayland prints an error too
        raise OSError(f"{NO_DISPLAY}.")
    try:
        pygame.display.init()
    except pygame.error as problem:
        raise OSError(f"{NO_DISPLAY} (SDL says: {problem}).") from None
    if not is_seen() and not os.environ.get("SDL_VIDEODRIVER"):  # SDL falls back on these without a word
        pygame.display.quit()
        raise OSError(f"{NO_DISPLAY}.")


def open_window(title: str, size: tuple[int, int] = (FIELD, FIELD)) -> pygame.Surface:
    """Open the window, or resize it."""
    start_display()
    pygame.display.set_caption(title)
    try:
        return _set_mode(size, pygame.RESIZABLE)
    except pygame.error as problem:  # Windows finds out only now that there is no desktop
        raise OSError(f"{NO_DISPLAY} (SDL says: {problem}).") from None


def is_full_screen() -> bool:
    return bool(surface().get_flags() & pygame.FULLSCREEN)


def toggle_full_screen() -> None:
    """Either way it passes through a window as large as the desktop, or X11 would keep the old size or place."""
    global _windowed
    was_full, size = is_full_screen(), surface().get_size()
    _set_mode(pygame.display.get_desktop_sizes()[0], pygame.RESIZABLE)
    if was_full:
        _set_mode(_windowed, pygame.RESIZABLE)
    else:
        _windowed = size
        _set_mode((0, 0), pygame.FULLSCREEN)


def _set_mode(size: tuple[int, int], flags: int) -> pygame.Surface:
    os.environ.setdefault("SDL_VIDEO_CENTERED", "1")  # or a window that grows could leave the desktop
    if pygame.display.get_driver() == "x11":  # where pygame would otherwise answer a new size with a new window
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    with warnings.catch_warnings(action="ignore"):  # that the desktop chose another size, which any picture fits
        return pygame.display.set_mode(size, flags)


def is_seen() -> bool:
    """Whether the window is a real one, with perhaps a person in front of it."""
    return pygame.display.get_driver() not in UNSEEN_DRIVERS


class Square(NamedTuple):
    """The pixels of the window that show the field."""

    left: int
    top: int
    side: int

    def to_field(self, pixel: Point) -> Point:
        return (pixel[0] - self.left) * FIELD / self.side, (pixel[1] - self.top) * FIELD / self.side

    def to_window(self, point: Point) -> tuple[int, int]:
        return self.left + round(point[0] * self.side / FIELD), self.top + round(point[1] * self.side / FIELD)

    def canvas(self, window: pygame.Surface, flash: float = 1.0) -> Canvas:
        return Canvas(window.subsurface(self.left, self.top, self.side, self.side), flash)


def grid(count: int) -> tuple[int, int]:
    columns = math.ceil(math.sqrt(count))
    return columns, math.ceil(count / columns)


def fit(size: tuple[int, int], index: int = 0, count: int = 1) -> Square:
    """The place of one of `count` squares, as large as they can be in the middle of a window of this size."""
    columns, rows = grid(count)
    side = min(size[0] // columns, size[1] // rows)
    if side < 1:
        return Square(0, 0, 1)
    left, top = (size[0] - columns * side) // 2, (size[1] - rows * side) // 2
    return Square(left + index % columns * side, top + index // columns * side, side)


class Pane:
    """One env's part of the window. Closing the window closes every pane, and the last pane closes the window."""

    def __init__(self, title: str) -> None:
        self.title, self.hands = title, Hands()
        self.frames_since_press = self.frames_unasked = 0  # the second, since the person was asked for an action
        self._due = 0.0
        self._layout: object = None
        _arrange([*_panes, self])
        _panes.append(self)

    @property
    def is_open(self) -> bool:
        return self in _panes

    def poll(self) -> bool:
        """Take the window's events, for all of its panes. Say whether it is still open."""
        if not self.is_open:
            return False
        window = surface()
        for event in pygame.event.get():
            if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
                _panes.clear()
                pygame.display.quit()
                break
            if event.type == pygame.KEYDOWN and event.key == pygame.K_F11:
                toggle_full_screen()
                window = surface()
            for index, pane in enumerate(_panes):
                pane.hands.feel(event, fit(window.get_size(), index, len(_panes)).to_field)
                if event.type in (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN):
                    pane.frames_since_press = 0
        return self.is_open

    def show(self, draw: Callable[[Canvas], None]) -> None:
        window = surface()
        layout = (window.get_size(), len(_panes))
        if layout != self._layout:
            window.fill(MARGINS)
            for pane in _panes:
                pane._layout = layout
        draw(fit(window.get_size(), _panes.index(self), len(_panes)).canvas(window))
        pygame.display.flip()
        self.frames_since_press += 1
        self.frames_unasked += 1

    def wait(self) -> None:
        """Sleep until the next frame is due. pygame's own clock counts whole milliseconds, which makes 60 into 62."""
        now = time.perf_counter()
        self._due = self._due + 1 / FRAME_RATE if now - self._due < MAX_LAG else now
        time.sleep(max(self._due - now, 0))

    def close(self) -> None:
        if self.is_open:
            _panes.remove(self)
            if not _panes:
                pygame.display.quit()


def surface() -> pygame.Surface:
    """The window, opened again if another library's env has closed it."""
    return pygame.display.get_surface() or _arrange(_panes)


def _arrange(panes: list[Pane]) -> pygame.Surface:
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SIGTERM would close the window, and training would go on
    columns, rows = grid(len(panes))
    side = min(FIELD, MAX_WIDTH // columns, MAX_HEIGHT // rows)
    return open_window(", ".join(dict.fromkeys(pane.title for pane in panes)), (columns * side, rows * side))
