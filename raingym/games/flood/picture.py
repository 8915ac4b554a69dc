"""Flood's picture."""

import math

from raingym.engine.episode import FRAME_RATE
from raingym.engine.scene import Entity, Scene
from raingym.games.flood import art, look
from raingym.render import hud
from raingym.render.canvas import BLACK, LEFT, WHITE, Canvas
from raingym.render.hud import Counter
from raingym.render.sprites import Paint, mix

PRIZE_ART = {look.BOX: art.chest, look.GEM: art.gem, look.SPONGE: art.sponge, look.UMBRELLA: art.umbrella_prize}
MARKER_RADIUS = 9
SHORE = 2.5  # px of darker water, inside a puddle's edge
DETAIL_RADIUS = 7  # a white mark would hide a smaller puddle
LARGEST_MARK = 16  # px, the radius of the waves, ripples or chevrons on a puddle


def draw(canvas: Canvas, scene: Scene) -> None:
    land, player = art.land_of(scene.value(look.LEVEL)), scene.one(look.PLAYER)
    canvas.backdrop(art.ground, land.ground)
    for prize in scene.all(*look.PRIZES):
        canvas.sprite(PRIZE_ART[prize.kind], prize.x, prize.y, prize.size)
    draw_puddles(canvas, scene.all(*look.PUDDLES), land.water)
    draw_counters(canvas, scene)
    if shelter := scene.value(look.SHELTER):
        canvas.disc(player.x, player.y, MARKER_RADIUS + 3 + shelter / 2, (*art.VIOLET, 130))
    if shelter or scene.value(look.UMBRELLA_HELD):
        canvas.disc(player.x, player.y, MARKER_RADIUS + 5, art.VIOLET, 3)
    canvas.sprite(art.marker, player.x, player.y, MARKER_RADIUS)


def draw_puddles(canvas: Canvas, puddles: list[Entity], water: Paint) -> None:
    """All the shores come first, so that puddles which meet run together."""
    shore, foam = mix(water, BLACK, 0.3), mix(water, WHITE, 0.5)
    paints = {look.PUDDLE: water, look.DRIFTER: mix(water, WHITE, 0.25), look.PULSER: mix(water, BLACK, 0.15)}
    for puddle in puddles:
        canvas.disc(puddle.x, puddle.y, puddle.size, shore)
    for kind, x, y, vx, vy, radius, _ in reversed(puddles):  # hazards are first in the table, and belong on top
        canvas.disc(x, y, radius - min(SHORE, radius / 4), paints[kind], smooth=False)  # its shore has the edge
        if radius < DETAIL_RADIUS:
            continue
        mark = min(round(radius * 0.48), LARGEST_MARK)
        if kind == look.DRIFTER:
            heading = round(math.degrees(math.atan2(vy, vx)) / 15) * 15
            canvas.sprite(art.current, x, y, mark, heading, glides=False)
        elif kind == look.PULSER:
            for ripple in (0.7, 1.4):
                canvas.disc(x, y, mark * ripple, (*WHITE, 190), 1.5)
        else:
            canvas.sprite(art.waves, x, y, mark, foam, glides=False)


def draw_counters(canvas: Canvas, scene: Scene) -> None:
    counters = [
        Counter(f"{scene.value(look.SCORE):.0f}", art.chest),
        Counter(f"Level {scene.value(look.LEVEL):.0f}"),
        Counter(f"{math.ceil(scene.value(look.CLOCK) / FRAME_RATE)}", hud.clock),
    ]
    if scene.value(look.UMBRELLA_HELD):
        counters.append(Counter("1", art.umbrella))
    hud.draw_counters(canvas, counters, hud.MARGIN, LEFT)
