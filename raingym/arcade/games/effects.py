"""Splashes and floating words. They are decoration, and no game knows of them."""

import math
import random
from dataclasses import dataclass

from raingym.engine.episode import FIELD
from raingym.render.canvas import Canvas
from raingym.render.sprites import Paint, faded

SPLASH_FRAMES, TEXT_FRAMES = 24, 48
GRAVITY, RISE = 0.16, -0.7  # px a frame


@dataclass
class Particle:
    x: float
    y: float
    vx: float
    vy: float
    paint: Paint
    frames_left: int
    text: str = ""


class Effects:
    def __init__(self) -> None:
        self._particles: list[Particle] = []
        self._random = random.Random(0)

    def splash(self, x: float, y: float, paint: Paint, count: int = 7) -> None:
        for _ in range(count):
            angle, speed = self._random.uniform(0.15, 0.85) * math.pi, self._random.uniform(1.4, 3.2)
            self._particles.append(
                Particle(x, y, speed * math.cos(angle), -speed * math.sin(angle), paint, SPLASH_FRAMES)
            )

    def float_text(self, text: str, x: float, y: float, paint: Paint) -> None:
        margin = 6 * len(text) + 6
        self._particles.append(
            Particle(min(max(x, margin), FIELD - margin), max(y, 50), 0, RISE, paint, TEXT_FRAMES, text)
        )

    def tick(self) -> None:
        for particle in self._particles:
            particle.x, particle.y = particle.x + particle.vx, particle.y + particle.vy
            particle.vy += 0 if particle.text else GRAVITY
            particle.frames_left -= 1
        self._particles = [particle for particle in self._particles if particle.frames_left > 0]

    def draw(self, canvas: Canvas) -> None:
        for particle in self._particles:
            paint = faded(particle.paint, particle.frames_left / (SPLASH_FRAMES / 2))
            if particle.text:
                canvas.text(particle.text, particle.x, particle.y, 18, paint)
            else:
                canvas.disc(round(particle.x), round(particle.y), 2, paint)
