"""Flood's picture."""

import math

from raingym.engine.episode import FRAME_RATE
from raingym.engine.scene import Entity, Scene
from raingym.games.flood import art, look
from raingym.render import hud
from raingym.render.canvas import BLACK, LEFT, WHITE, Canvas
from raingym.render.hud import Counter
from raingym.render.sprites import Paint, mix

PRIZE_ART = {look.GEM: art.gem, look.SPONGE: art.sponge, look.UMBRELLA: art.umbrella_prize}
MARKER_RADIUS = 9
SHORE = 2.5  # px of darker water, inside a puddle's edge
DETAIL_RADIUS = 7  # a smaller puddle is mostly dark, so that it stands out from any ground
SMALL_RADIUS = 12  # a counter could hide a smaller puddle
LARGEST_MARK = 16  # px, the radius of the waves, ripples or chevrons on a puddle


def draw(canvas: Canvas, scene: Scene) -> None:
    land, player = art.land_of(scene.value(look.LEVEL)), scene.one(look.PLAYER)
    canvas.backdrop(art.ground, land.ground)
    draw_counters(canvas, scene)
    for kind, x, y, _, _, size, _ in scene.all(*look.PRIZES):
        if kind == look.BOX:
            canvas.sprite(art.chest, x, y, size, land.wood)
        else:
            canvas.sprite(PRIZE_ART[kind], x, y, size)
    puddles = scene.all(*look.PUDDLES)
    draw_puddles(canvas, puddles, land.water)
    # The counters' words lie over all that covers their plates, but under any puddle that they could hide.
    draw_counters(canvas, scene, backed=False)
    small = [each for each in puddles if each.size < SMALL_RADIUS and each.y - each.size < hud.BOTTOM]
    draw_puddles(canvas, small, land.water)
    if shelter := scene.value(look.SHELTER):
        canvas.disc(player.x, player.y, MARKER_RADIUS + 3 + shelter / 2, (*art.VIOLET, 130))
    if shelter or scene.value(look.UMBRELLA_HELD):
        canvas.disc(player.x, player.y, MARKER_RADIUS + 5, art.VIOLET, 3)
    canvas.sprite(art.marker, player.x, player.y, MARKER_RADIUS)


def paints_of(water: Paint) -> tuple[Paint, Paint, Paint, dict[int, Paint]]:
    """Those of a shore, of a new puddle and of foam, and then each kind of puddle's own."""
    paints = {look.PUDDLE: water, look.DRIFTER: mix(water, WHITE, 0.25), look.PULSER: mix(water, BLACK, 0.15)}
    return mix(water, BLACK, 0.45), mix(water, BLACK, 0.8), mix(water, WHITE, 0.5), paints


def draw_puddles(canvas: Canvas, puddles: list[Entity], water: Paint) -> None:
    """All the shores come first, so that puddles which meet run together."""
    shore, deep, foam, paints = paints_of(water)
    for puddle in puddles:
        canvas.disc(puddle.x, puddle.y, puddle.size, deep if puddle.size < DETAIL_RADIUS else shore)
    for kind, x, y, vx, vy, radius, _ in reversed(puddles):  # hazards are first in the table, and belong on top
        if radius < DETAIL_RADIUS:
            canvas.disc(x, y, radius - DETAIL_RADIUS / 2, paints[kind])
            continue
        canvas.disc(x, y, radius - SHORE, paints[kind], smooth=False)  # its shore has the edge
        mark = min(round(radius * 0.48), LARGEST_MARK)
        if kind == look.DRIFTER:
            heading = round(math.degrees(math.atan2(vy, vx)) / 15) * 15
            canvas.sprite(art.current, x, y, mark, heading, glides=False)
        elif kind == look.PULSER:
            for ripple in (0.7, 1.4):
                canvas.disc(x, y, mark * ripple, (*WHITE, 190), 1.5)
        else:
            canvas.sprite(art.waves, x, y, mark, foam, glides=False)


def draw_counters(canvas: Canvas, scene: Scene, backed: bool = True) -> None:
    counters = [
        Counter(f"{scene.value(look.SCORE):.0f}", art.chest),
        Counter(f"Level {scene.value(look.LEVEL):.0f}: {art.land_of(scene.value(look.LEVEL)).name}"),
        Counter(f"{math.ceil(scene.value(look.CLOCK) / FRAME_RATE)}", hud.clock),
    ]
    if scene.value(look.UMBRELLA_HELD):
        counters.append(Counter("1", art.umbrella))
    hud.draw_counters(canvas, counters, LEFT, backed=backed)
