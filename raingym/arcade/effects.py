"""Splashes and floating words. They are decoration, and no game knows of them."""

import math
import random
from dataclasses import dataclass

from raingym.engine.episode import FIELD
from raingym.render.canvas import Canvas
from raingym.render.sprites import Paint, faded

SPECK_FRAMES, WORD_FRAMES = 24, 48
GRAVITY, RISE = 0.16, -0.7  # px a frame


@dataclass
class Speck:
    x: float
    y: float
    vx: float
    vy: float
    paint: Paint
    frames_left: int
    text: str = ""


class Effects:
    def __init__(self) -> None:
        self._specks: list[Speck] = []
        self._chance = random.Random(0)

    def splash(self, x: float, y: float, paint: Paint, count: int = 7) -> None:
        for _ in range(count):
            angle, speed = self._chance.uniform(0.15, 0.85) * math.pi, self._chance.uniform(1.4, 3.2)
            self._specks.append(Speck(x, y, speed * math.cos(angle), -speed * math.sin(angle), paint, SPECK_FRAMES))

    def say(self, text: str, x: float, y: float, paint: Paint) -> None:
        margin = 6 * len(text) + 6
        self._specks.append(Speck(min(max(x, margin), FIELD - margin), max(y, 50), 0, RISE, paint, WORD_FRAMES, text))

    def tick(self) -> None:
        for speck in self._specks:
            speck.x, speck.y = speck.x + speck.vx, speck.y + speck.vy
            speck.vy += 0 if speck.text else GRAVITY
            speck.frames_left -= 1
        self._specks = [speck for speck in self._specks if speck.frames_left > 0]

    def draw(self, canvas: Canvas) -> None:
        for speck in self._specks:
            paint = faded(speck.paint, speck.frames_left / (SPECK_FRAMES / 2))
            if speck.text:
                canvas.text(speck.text, speck.x, speck.y, 18, paint)
            else:
                canvas.disc(round(speck.x), round(speck.y), 2, paint)
