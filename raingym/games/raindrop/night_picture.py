"""Raindrop's picture by night: drops fall through moonlight into fog, which only lightning gets through."""

import math
import random

from raingym.engine.episode import FIELD
from raingym.engine.scene import Scene
from raingym.games.raindrop import art, look, picture
from raingym.games.raindrop.night import DARK_Y
from raingym.render.canvas import Box, Canvas
from raingym.render.sprites import mix

MOON, MOONLIGHT = (520, 96), (255, 240, 190)
SKY, RIM, FOG, DEEP = (44, 62, 116), (112, 130, 180), (30, 38, 68), (7, 10, 22)


def draw(canvas: Canvas, scene: Scene) -> None:
    picture.draw_weather(canvas, scene, True, lit_village if scene.value(look.LIGHTNING) else fogbound_village)


def lit_village(canvas: Canvas) -> None:
    art.night(canvas)
    _moonlit_sky(canvas)


def fogbound_village(canvas: Canvas) -> None:
    lit_village(canvas)
    chance = random.Random(3)
    for y in range(DARK_Y + 30, FIELD, 2):  # it thins near the ground, where the windows shine through
        depth = (y - DARK_Y) / (FIELD - DARK_Y)
        canvas.panel(Box(0, y, FIELD, 2), (*mix(FOG, DEEP, min(2 * depth, 1)), round(255 - 120 * depth**6)))
    puffs = [(x + chance.uniform(-8, 8), chance.uniform(24, 36)) for x in range(0, FIELD + 34, 34)]
    for sink, paint in ((-8, RIM), (-5, mix(RIM, FOG, 0.55)), (4, mix(RIM, FOG, 0.85)), (14, FOG)):
        for x, size in puffs:
            canvas.disc(x, DARK_Y + size + sink + 3 * math.sin(x / 50), size - max(sink, 0) / 2, (*paint, 255))


def _moonlit_sky(canvas: Canvas) -> None:
    chance = random.Random(11)
    for y in range(0, DARK_Y + 60, 2):
        canvas.panel(Box(0, y, FIELD, 2), (*SKY, round(150 * math.sin(math.pi * y / (DARK_Y + 60)) ** 0.7)))
    for _ in range(46):  # stars, too faint and too small to be taken for drops
        x, height = chance.uniform(0, FIELD), chance.uniform(100, DARK_Y - 14)
        canvas.disc(x, height, chance.uniform(0.5, 1), (*MOONLIGHT, 130))
    for ring in range(16):
        canvas.disc(*MOON, 28 + ring**2 / 4, (*MOONLIGHT, 8 - ring // 2))
    canvas.disc(*MOON, 26, (*mix(MOONLIGHT, SKY, 0.45), 255))  # dimmer than a drop, which may cross it
    for dx, dy, size in ((-8, -7, 6), (9, 4, 5), (-3, 12, 3.5)):
        canvas.disc(MOON[0] + dx, MOON[1] + dy, size, (*mix(MOONLIGHT, SKY, 0.55), 255))
