"""Boomshine's picture. Classic keeps the look of the original: white on black."""

import math

from raingym.engine.episode import FRAME_RATE
from raingym.engine.scene import Scene
from raingym.games.boomshine import art, look
from raingym.render import hud
from raingym.render.canvas import BLACK, LEFT, RIGHT, WHITE, Canvas
from raingym.render.hud import Counter
from raingym.render.sprites import Paint

BURST_ALPHA = 104
HURRY_SECONDS = 5  # clicks that are about to expire show their time


def draw(canvas: Canvas, scene: Scene) -> None:
    is_campaign = bool(scene.all(look.LEVEL))
    if is_campaign:
        canvas.backdrop(art.deep)
    else:
        canvas.fill(BLACK)
    for kind, x, y, _, _, radius, _ in scene.all(look.BURST, look.CLICK):
        paint = _colour(x + y) if is_campaign and kind == look.BURST else WHITE
        canvas.disc(x, y, radius, (*paint, BURST_ALPHA) if is_campaign else art.CLASSIC_BUBBLE)
    for _, x, y, vx, vy, radius, _ in scene.all(look.BUBBLE):
        if is_campaign:
            canvas.sprite(art.bubble, x, y, radius, _colour(abs(vx) + abs(vy)))  # a bounce leaves this unchanged
        else:
            canvas.disc(x, y, radius, art.CLASSIC_BUBBLE)
    draw_counters(canvas, scene, is_campaign)
    for kind, x, y, _, _, radius, _ in scene.all(look.GOLD, look.MINE):  # last, so that nothing hides one
        canvas.sprite(art.gold if kind == look.GOLD else art.mine, x, y, radius)


def draw_counters(canvas: Canvas, scene: Scene, is_campaign: bool) -> None:
    count, goal, clicks = scene.value(look.COUNT), scene.value(look.GOAL), scene.value(look.CLICKS)
    icon = art.bubble if is_campaign else art.plain_bubble
    left = [
        Counter(f"{count:.0f} / {goal:.0f}", icon, hud.GREEN if count >= goal else WHITE),
        Counter("Free play" if clicks < 0 else f"{clicks:.0f}", art.cursor, WHITE if clicks else hud.PALE),
    ]
    seconds = math.ceil(scene.value(look.CLOCK) / FRAME_RATE)
    if clicks and seconds <= HURRY_SECONDS:
        left.append(Counter(f"{seconds}", hud.clock, hud.RED))
    hud.draw_counters(canvas, left, LEFT)
    if is_campaign:
        right = [
            Counter(f"Score {scene.value(look.SCORE):.0f}"),
            Counter(f"Level {scene.value(look.LEVEL):.0f}"),
            Counter(f"{scene.value(look.LIVES):.0f}", hud.heart),
        ]
        hud.draw_counters(canvas, right, RIGHT)


def _colour(number: float) -> Paint:
    return art.COLOURS[int(number * 997) % len(art.COLOURS)]
