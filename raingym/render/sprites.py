"""Small anti-aliased images, made once and kept. All have premultiplied alpha, which scales without dark fringes."""

import functools
import itertools
import math
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pygame
import pygame.freetype
from pygame import Surface

Paint = tuple[int, ...]  # red, green, blue and, where it is not 255, alpha
Point = tuple[float, float]
Art = Callable[..., None]  # draws with a Pen, which is its first argument

CACHE_BYTES = 96 * 2**20
SAMPLES = 4  # art is drawn this many times too large, then shrunk
EVEN_TEXT = 72  # small type is set at about this size and shrunk, since whole-pixel letters are unevenly spaced
REACH = 2  # art may spread this many times its radius from its centre

_kept: OrderedDict[tuple[Any, ...], Surface] = OrderedDict()
_kept_bytes = 0


def kept(make: Callable[..., Surface]) -> Callable[..., Surface]:
    """Like `lru_cache`, but the limit is in bytes, since a backdrop weighs as much as a thousand drops."""

    @functools.wraps(make)
    def find(*arguments: Any) -> Surface:
        global _kept_bytes
        key = (make, *arguments)
        if (surface := _kept.get(key)) is not None:
            _kept.move_to_end(key)
            return surface
        surface = _kept[key] = make(*arguments)
        _kept_bytes += _weight(surface)
        while _kept_bytes > CACHE_BYTES:
            _kept_bytes -= _weight(_kept.popitem(last=False)[1])
        return surface

    return find


def _weight(surface: Surface) -> int:
    return surface.get_pitch() * surface.get_height() + 1024


def mix(first: Paint, second: Paint, share: float) -> Paint:
    """The colour that lies `share` of the way from `first` to `second`."""
    return tuple(round(a + (b - a) * share) for a, b in zip(first, second, strict=True))


def faded(paint: Paint, opacity: float) -> Paint:
    """`paint` at this opacity, in steps coarse enough that a fade needs few images."""
    return (*paint[:3], min(round(max(opacity, 0) * 20) * 51 // 4, 255))


def premultiplied(paint: Paint) -> tuple[int, int, int, int]:
    red, green, blue, alpha = (*paint, 255)[:4]
    return red * alpha // 255, green * alpha // 255, blue * alpha // 255, alpha


def blank(width: int, height: int) -> Surface:
    return Surface((width, height), pygame.SRCALPHA, 32)


class Pen:
    """Draws one piece of art, in units of its radius, with the origin at its centre and y downwards."""

    def __init__(self, surface: Surface, centre: Point, radius: float) -> None:
        self._surface, self._centre, self._radius = surface, centre, radius

    def scaled(self, factor: float) -> "Pen":
        return Pen(self._surface, self._centre, self._radius * factor)

    def disc(self, x: float, y: float, radius: float, paint: Paint) -> None:
        with self._layer(paint) as (surface, ink):
            pygame.draw.circle(surface, ink, self._at((x, y)), round(radius * self._radius))

    def ring(self, x: float, y: float, radius: float, width: float, paint: Paint) -> None:
        with self._layer(paint) as (surface, ink):
            pygame.draw.circle(surface, ink, self._at((x, y)), round(radius * self._radius), self._pixels(width))

    def oval(self, x: float, y: float, across: float, down: float, paint: Paint) -> None:
        self.polygon([(x + across * dx, y + down * dy) for dx, dy in arc(0, 0, 1, 0, 360)], paint)

    def box(self, left: float, top: float, right: float, bottom: float, paint: Paint, corner: float = 0) -> None:
        (x0, y0), (x1, y1) = self._at((left, top)), self._at((right, bottom))
        with self._layer(paint) as (surface, ink):
            pygame.draw.rect(surface, ink, (x0, y0, x1 - x0, y1 - y0), border_radius=round(corner * self._radius))

    def polygon(self, points: Sequence[Point], paint: Paint) -> None:
        with self._layer(paint) as (surface, ink):
            pygame.draw.polygon(surface, ink, [self._at(point) for point in points])

    def line(self, points: Sequence[Point], width: float, paint: Paint) -> None:
        with self._layer(paint) as (surface, ink):
            places = [self._at(point) for point in points]
            for corners in strips(places, self._pixels(width)):
                pygame.draw.polygon(surface, ink, corners)
            for place in places:
                pygame.draw.circle(surface, ink, place, self._pixels(width) / 2)

    def _at(self, point: Point) -> tuple[int, int]:
        return round(self._centre[0] + point[0] * self._radius), round(self._centre[1] + point[1] * self._radius)

    def _pixels(self, length: float) -> int:
        return max(round(length * self._radius), 1)

    @contextmanager
    def _layer(self, paint: Paint) -> Iterator[tuple[Surface, tuple[int, int, int, int]]]:
        """pygame's shapes replace what is under them, so a translucent one is drawn apart and then blended."""
        ink = premultiplied(paint)
        layer = self._surface if ink[3] == 255 else blank(*self._surface.get_size())
        yield layer, ink
        if layer is not self._surface:
            self._surface.blit(layer, (0, 0), special_flags=pygame.BLEND_PREMULTIPLIED)


def arc(x: float, y: float, radius: float, start: float, stop: float) -> list[Point]:
    """Points along a circle. Angles are degrees, clockwise from the right."""
    angles = np.radians(np.linspace(start, stop, 2 + int(abs(stop - start)) // 10)).tolist()
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


def star(points: int, outer: float, inner: float) -> list[Point]:
    """The corners of a star with one point straight up."""
    corners = ((math.pi * corner / points, inner if corner % 2 else outer) for corner in range(2 * points))
    return [(radius * math.sin(angle), -radius * math.cos(angle)) for angle, radius in corners]


def strips(points: Sequence[Point], width: float) -> Iterator[list[Point]]:
    """The rectangle around each stretch of a thick line."""
    for (x0, y0), (x1, y1) in itertools.pairwise(points):
        scale = width / 2 / (math.hypot(x1 - x0, y1 - y0) or 1)
        dx, dy = (y0 - y1) * scale, (x1 - x0) * scale
        yield [(x0 + dx, y0 + dy), (x1 + dx, y1 + dy), (x1 - dx, y1 - dy), (x0 - dx, y0 - dy)]


@kept
def drawn(shift: Point, art: Art, radius: float, *arguments: Any) -> Surface:
    """`art`, centred `shift` of a pixel past the middle of the image."""
    half = math.ceil(radius * REACH) + 1
    samples = SAMPLES if half < 100 else 2
    large = blank(2 * half * samples, 2 * half * samples)
    art(Pen(large, ((half + shift[0]) * samples, (half + shift[1]) * samples), radius * samples), *arguments)
    return pygame.transform.smoothscale(large, (2 * half, 2 * half))


@kept
def disc(shift: Point, radius: float, paint: Paint, width: float) -> Surface:
    """A disc, or with a `width` a ring, centred like `drawn`."""
    half = math.ceil(radius) + 2
    steps = np.arange(0.5 - half, half, dtype=np.float32)
    depth = radius + 0.5 - np.sqrt((steps[:, None] - shift[0]) ** 2 + (steps[None, :] - shift[1]) ** 2)
    return _covered(np.minimum(depth, width + 1 - depth) if width else depth, paint)


@kept
def panel(width: int, height: int, corner: float, paint: Paint, edge: float) -> Surface:
    """A rectangle with round corners, or with an `edge` only its outline."""
    corner = max(min(corner, width / 2, height / 2), 0.5)
    across, down = (np.abs(np.arange(n, dtype=np.float32) + 0.5 - n / 2) - (n / 2 - corner) for n in (width, height))
    across, down = across[:, None], down[None, :]
    outside = np.sqrt(np.maximum(across, 0) ** 2 + np.maximum(down, 0) ** 2)
    depth = corner + 0.5 - outside - np.minimum(np.maximum(across, down), 0)
    return _covered(np.minimum(depth, edge + 1 - depth) if edge else depth, paint)


@kept
def lettering(text: str, size: int, paint: Paint) -> Surface:
    return _covered(pygame.surfarray.array_alpha(letters(text, size)) / np.float32(255), paint)


@kept
def letters(text: str, size: int) -> Surface:
    """The shapes of a text, in its alpha. They are slow to set, so every paint shares them."""
    # No font is kept: one that outlives somebody's pygame.quit() crashes the process when it is next used.
    pygame.freetype.init()
    samples = max(EVEN_TEXT // size, 1)
    font = pygame.freetype.Font(None, size * samples)
    font.kerning, font.pad = False, True  # the font's own kerning parts letters, as in "At tack"
    large, _ = font.render(text.encode(errors="replace").decode() or " ", (255, 255, 255))
    width, height = (max(round(length / samples), 1) for length in large.get_size())
    return pygame.transform.smoothscale(large, (width, height))


def _covered(cover: np.ndarray, paint: Paint) -> Surface:
    """An image in one paint, from how much of each pixel (indexed by x, then y) it covers."""
    surface = blank(*cover.shape)
    pygame.surfarray.blit_array(surface, _ramp(paint).take((cover.clip(0, 1) * 255 + 0.5).astype(np.uint8)))
    return surface


@functools.lru_cache(maxsize=1024)
def _ramp(paint: Paint) -> np.ndarray:
    """The pixel for each of 256 degrees of cover."""
    channels = np.outer(np.arange(256), premultiplied(paint)) // 255
    return (channels << np.array(blank(1, 1).get_shifts())).sum(axis=1).astype(np.uint32)
