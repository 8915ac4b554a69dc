"""Messages that show for a while, over whichever screen has room for them."""

import contextlib
import sys
import textwrap
from collections import deque
from collections.abc import Callable
from typing import TextIO

from raingym.arcade.ui.lines import MIDDLE
from raingym.render.canvas import Box, Canvas

WARNING_SECONDS, NOTE_SECONDS = 12, 1.5
LETTERS, MOST_LINES, LINE_HEIGHT = 84, 5, 17

NoticeTop = Callable[[float], float | None]  # from a notice's height, its top; or None where it would hide something


def print_line(text: object, stream: TextIO) -> None:
    """A terminal that has been closed must not stop a game, or the saving of one."""
    with contextlib.suppress(OSError):
        print(text, file=stream, flush=True)


class Notices:
    def __init__(self) -> None:
        self._note, self._note_left = "", 0.0
        self._warnings: deque[str] = deque()
        self._warned_for = 0.0  # seconds that the first of them has been in view

    def warn(self, message: str) -> None:
        """A message for the terminal too. It waits until it has been in view for long enough."""
        print_line(f"raingym: {message}", sys.stderr)
        self._warnings.append(message)

    def note(self, message: str) -> None:
        """A short message, which replaces the one before it and goes ahead of any warning."""
        self._note, self._note_left = message, NOTE_SECONDS

    def advance(self, seconds: float, notice_top: NoticeTop) -> None:
        if self._note_left > 0:
            self._note_left -= seconds
        elif self._warnings and notice_top(_height(self._lines())) is not None:
            self._warned_for += seconds
            if self._warned_for >= WARNING_SECONDS:
                self._warnings.popleft()
                self._warned_for = 0

    def draw(self, canvas: Canvas, notice_top: NoticeTop) -> None:
        lines = self._lines()
        if lines and (top := notice_top(_height(lines))) is not None:
            width = max(canvas.width_of(line, 13) for line in lines) + 28
            canvas.panel(Box(MIDDLE - width / 2, top, width, _height(lines)), (255, 226, 150), 10)
            for place, line in enumerate(lines):
                canvas.text(line, MIDDLE, top + 14 + LINE_HEIGHT * place, 13, (48, 34, 8))

    def _lines(self) -> list[str]:
        text = self._note if self._note_left > 0 else self._warnings[0] if self._warnings else ""
        return textwrap.wrap(text, LETTERS, max_lines=MOST_LINES)


def _height(lines: list[str]) -> float:
    return LINE_HEIGHT * len(lines) + 11
