"""Anti-aliased drawing in the field's units, on a square surface of any size."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pygame
import pygame.gfxdraw
from pygame import Surface

from raingym.engine.episode import FIELD
from raingym.render import sprites
from raingym.render.sprites import Art, Paint, Point

WHITE, BLACK = (255, 255, 255), (0, 0, 0)
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0  # which point of a text stands at its x
SMALL = 26  # px; things up to this radius are placed to a fraction of a pixel, so that slow ones glide
LARGE, HUGE = 26, 110  # px; above these radii an opaque disc is quicker to fill than to blend: rough, and smooth


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def centre(self) -> Point:
        return self.left + self.width / 2, self.top + self.height / 2

    def holds(self, point: Point | None) -> bool:
        return point is not None and 0 <= point[0] - self.left < self.width and 0 <= point[1] - self.top < self.height


class Canvas:
    """What a picture draws on. Lengths are in pixels of the field, and a paint is RGB, or RGBA to be translucent."""

    def __init__(self, surface: Surface, flash: float = 1.0) -> None:
        """`flash` is the share of its full brightness that a sudden light may have."""
        self.surface, self.flash = surface, flash
        self.scale = surface.get_width() / FIELD

    def fill(self, paint: Paint) -> None:
        """Cover the whole field; a translucent paint tints it."""
        *ink, alpha = sprites.premultiplied(paint)
        if alpha == 255:
            self.surface.fill(ink)
        elif alpha:
            self.surface.fill([255 - alpha] * 3, special_flags=pygame.BLEND_RGB_MULT)
            self.surface.fill(ink, special_flags=pygame.BLEND_RGB_ADD)

    def gradient(self, top: Paint, bottom: Paint) -> None:
        side = self.surface.get_width()
        for row in range(side):
            self.surface.fill(sprites.mix(top, bottom, row / side), (0, row, side, 1))

    def backdrop(self, draw: Callable[..., None], *arguments: Any) -> None:
        """Cover the field with `draw(canvas, *arguments)`, which runs once for each size of canvas."""
        self.surface.blit(_backdrop(self.surface.get_width(), draw, *arguments), (0, 0))

    def disc(self, x: float, y: float, radius: float, paint: Paint, width: float = 0, smooth: bool = True) -> None:
        """A disc, or with a `width` a ring just inside `radius`. A large one is far quicker if it is not `smooth`."""
        radius *= self.scale
        if radius > (HUGE if smooth else LARGE) and len(paint) == 3 and not width:
            x, y, radius = x * self.scale, y * self.scale, round(radius)
            pygame.draw.circle(self.surface, paint, (round(x), round(y)), radius)
            for edge in (radius - 1, radius) if smooth else ():
                pygame.gfxdraw.aacircle(self.surface, int(x), int(y), edge, paint)
        elif radius > 0:
            steps = 4 if radius <= SMALL else 2
            self._stamp(sprites.disc, x, y, radius <= SMALL, round(radius * steps) / steps, paint, width * self.scale)

    def sprite(self, art: Art, x: float, y: float, radius: float, *arguments: Any, glides: bool = True) -> None:
        """Draw `art(pen, *arguments)` at this place and size. It runs once for each size and set of arguments."""
        radius *= self.scale
        self._stamp(sprites.drawn, x, y, glides and radius <= SMALL, art, round(radius * 4) / 4, *arguments)

    def panel(self, box: Box, paint: Paint, corner: float = 0, edge: float = 0) -> None:
        """A rectangle with round corners, or with an `edge` only its outline."""
        edges = (box.left, box.top, box.left + box.width, box.top + box.height)
        left, top, right, bottom = (round(place * self.scale) for place in edges)  # so that neighbours meet exactly
        width, height = right - left, bottom - top
        if width > 0 and height > 0:
            self._blend(sprites.panel(width, height, corner * self.scale, paint, edge * self.scale), left, top)

    def polygon(self, points: Sequence[Point], paint: Paint) -> None:
        corners = [(round(x * self.scale), round(y * self.scale)) for x, y in points]
        pygame.gfxdraw.filled_polygon(self.surface, corners, paint)
        if len(paint) == 3:  # on a translucent shape the outline would show
            pygame.gfxdraw.aapolygon(self.surface, corners, paint)

    def line(self, points: Sequence[Point], width: float, paint: Paint) -> None:
        for corners in sprites.strips(points, width):
            self.polygon(corners, paint)

    def text(self, text: str, x: float, y: float, size: float, paint: Paint = WHITE, align: float = CENTRE) -> None:
        """One line, with its middle at height `y`."""
        letters = sprites.lettering(text, self._type_size(size), paint)
        left, top = x * self.scale - letters.get_width() * align, y * self.scale - letters.get_height() * 0.5
        self._blend(letters, round(left), round(top))

    def width_of(self, text: str, size: float) -> float:
        return sprites.letters(text, self._type_size(size)).get_width() / self.scale

    def pixels(self) -> np.ndarray:
        """What has been drawn, as a new uint8 array of height x width x RGB."""
        side = self.surface.get_width()
        return np.frombuffer(pygame.image.tobytes(self.surface, "RGB"), np.uint8).reshape(side, side, 3).copy()

    def _type_size(self, size: float) -> int:
        return max(round(size * self.scale), 4)

    def _stamp(self, make: Callable[..., Surface], x: float, y: float, glides: bool, *arguments: Any) -> None:
        """Centre an image on the nearest pixel, or if it `glides` on the nearest half of one."""
        x, y = x * self.scale, y * self.scale
        x, y = (round(2 * x) / 2, round(2 * y) / 2) if glides else (round(x), round(y))
        image = make((x % 1, y % 1), *arguments)
        half = image.get_width() // 2
        self.surface.blit(image, (x // 1 - half, y // 1 - half), None, pygame.BLEND_PREMULTIPLIED)

    def _blend(self, image: Surface, left: int, top: int) -> None:
        self.surface.blit(image, (left, top), special_flags=pygame.BLEND_PREMULTIPLIED)


def offscreen(side: int = FIELD) -> Canvas:
    """A canvas that needs no display."""
    return Canvas(Surface((side, side), 0, 32))


@sprites.kept
def _backdrop(side: int, draw: Callable[..., None], *arguments: Any) -> Surface:
    canvas = offscreen(side)
    draw(canvas, *arguments)
    return canvas.surface
