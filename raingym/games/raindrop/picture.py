"""Raindrop's picture."""

import math
import random
from collections.abc import Callable

from raingym.engine.episode import FRAME_RATE
from raingym.engine.scene import Scene
from raingym.games.raindrop import art, look, shop_picture
from raingym.games.raindrop.state import ROD
from raingym.render import hud
from raingym.render.canvas import CENTRE, LEFT, RIGHT, WHITE, Canvas
from raingym.render.hud import Counter
from raingym.render.sprites import Point, faded

FLASH_FRAMES = 45  # a strike is at its brightest with this many frames left, and fades from there
GATHER_FRAMES = 30  # the sky darkens over the last this many frames of a warning
HURRY_SECONDS = 10
VIOLET = (190, 150, 255)


def draw(canvas: Canvas, scene: Scene) -> None:
    draw_weather(canvas, scene, with_counters=not shop_picture.is_open(scene))
    if shop_picture.is_open(scene):
        shop_picture.draw(canvas, scene)


def draw_weather(
    canvas: Canvas, scene: Scene, with_counters: bool = False, scenery: Callable[[Canvas], None] = art.night
) -> None:
    catcher, warning, stun = scene.one(look.CATCHER), scene.value(look.WARNING), scene.value(look.LIGHTNING)
    canvas.backdrop(scenery)
    if warning:
        canvas.fill((62, 22, 104, round(110 - 70 * min(warning / GATHER_FRAMES, 1))))
    if stun:
        draw_strike(canvas, (catcher.x, catcher.y), min(stun / FLASH_FRAMES, 1))
    if with_counters:  # under the drops, so that they hide none
        draw_counters(canvas, scene)
    for drop in scene.all(look.DROP):
        canvas.sprite(art.drop, drop.x, drop.y, drop.size)
    gaze = max(-2, min(round(catcher.vx / 2), 2))
    has_rod = any(rod.vx for rod in scene.all(look.FIRST_UPGRADE + ROD))
    canvas.sprite(art.catcher, catcher.x, catcher.y, catcher.size, gaze, bool(stun), has_rod)


def draw_strike(canvas: Canvas, target: Point, strength: float) -> None:
    """One flash that fades and never flickers, and a bolt whose shape depends only on where it lands."""
    canvas.fill((226, 232, 255, round(170 * strength**5 * canvas.flash)))
    chance, (x, y) = random.Random(round(target[0])), target
    path = [(x + chance.uniform(-34, 34) * min(joint, 2) / 2, y * (1 - joint / 11)) for joint in range(12)]
    fork_x, fork_y = path[7]
    side = chance.choice((-1, 1))
    fork = [(fork_x + side * joint * chance.uniform(16, 30), fork_y + 38 * joint) for joint in range(4)]
    canvas.line(path, 6 + 10 * strength, faded(VIOLET, 0.3))
    canvas.line(fork, 0.5 + 1.5 * strength, VIOLET)
    canvas.line(path, 1 + 3 * strength, (255, 252, 214))


def draw_counters(canvas: Canvas, scene: Scene) -> None:
    caught = scene.value(look.SCORE)
    goal, frames, lives = scene.value(look.GOAL), scene.value(look.CLOCK), scene.value(look.LIVES)
    tally = f"{caught:.0f} / {goal:.0f}" if goal else f"{caught:.0f}"
    left = [Counter(tally, art.drop_icon, hud.GREEN if 0 < goal <= caught else WHITE)]
    right = [Counter(f"{lives:.0f}", hud.heart)] if lives >= 0 else []
    if scene.all(look.MONEY):
        left.append(Counter(f"{scene.value(look.MONEY):,.0f}", hud.coin, hud.GOLD))
        games = scene.one(look.GAMES)
        if (total := games.vx + games.value) > 1:
            right.insert(0, Counter(f"Game {min(games.vx + 1, total):.0f} of {total:.0f}"))
    if frames >= 0:
        seconds = math.ceil(frames / FRAME_RATE)
        paint = hud.RED if seconds <= HURRY_SECONDS else WHITE
        right.append(Counter(f"{seconds // 60}:{seconds % 60:02}", hud.clock, paint))
    hud.draw_counters(canvas, left, LEFT)
    hud.draw_counters(canvas, right, RIGHT)
    if scene.value(look.WARNING):
        hud.draw_counters(canvas, [Counter("Lightning!", art.bolt, hud.GOLD)], CENTRE)
