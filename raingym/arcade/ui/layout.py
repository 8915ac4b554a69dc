"""Where a screen's fields lie in the window, and the bars above them."""

import pygame

from raingym.arcade.ui.lines import fit_font_size
from raingym.arcade.ui.screen import Bar
from raingym.engine.episode import FIELD
from raingym.render import window
from raingym.render.canvas import LEFT, RIGHT, WHITE, Canvas
from raingym.render.hud import GOLD, PALE
from raingym.render.window import Square

BAR, GAP = 36, 12  # in the field's units
DESKTOP_SHARE = 0.96  # of its width, the most that the window grows to


def squares(size: tuple[int, int], bars: int) -> list[Square]:
    """One square for each bar, or with no bar one that is as large as can be."""
    if not bars:
        return [window.fit(size)]
    width, height = bars * (FIELD + GAP) - GAP, FIELD + BAR
    scale = min(size[0] / width, size[1] / height)
    left, top = (size[0] - width * scale) / 2, (size[1] - height * scale) / 2 + BAR * scale
    side = max(int(FIELD * scale), 1)
    return [Square(int(left + place * (FIELD + GAP) * scale), int(top), side) for place in range(bars)]


def widened(size: tuple[int, int]) -> tuple[int, int]:
    """A size with room for two fields, as far as the desktop allows."""
    wanted = size[1] * (2 * FIELD + GAP) / (FIELD + BAR)
    return max(size[0], int(min(wanted + 1, DESKTOP_SHARE * pygame.display.get_desktop_sizes()[0][0]))), size[1]


def draw_bar(surface: pygame.Surface, square: Square, bar: Bar) -> None:
    height = min(square.side * BAR // FIELD, square.top)
    canvas, y = Canvas(surface.subsurface(square.left, square.top - height, square.side, height)), BAR / 2
    size = fit_font_size(canvas, bar.name, 19, 230)
    canvas.text(bar.name, 8, y, size, GOLD, LEFT)
    left, right = canvas.width_of(bar.name, size) + 24, FIELD - 8.0
    if bar.score is not None:
        canvas.text(f"{bar.score:,}", right, y, 26, WHITE, RIGHT)
        right -= canvas.width_of(f"{bar.score:,}", 26) + 16
    canvas.text(bar.note, right, y, fit_font_size(canvas, bar.note, 13, right - left), PALE, RIGHT)
