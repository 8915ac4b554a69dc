"""Flood's picture by night: the day's, dimmed but for the lantern and the flash."""

import numpy as np
import pygame

from raingym.engine.scene import Entity, Scene
from raingym.games.flood import look, picture
from raingym.games.flood.night import FLASH_FRAMES, LANTERN
from raingym.games.flood.observe import BAR_LENGTH
from raingym.render import sprites
from raingym.render.canvas import Canvas
from raingym.render.sprites import mix

DARK, LIGHTNING, FLAME = (34, 42, 84), (250, 250, 255), (255, 238, 196)  # the colours of the light
LEAST_FLASH = 0.4  # of the way from dark to lightning: enough to see by
FRINGE = 1.45  # the glow dies away by this many times the lantern's reach, so that what it only touches shows too


def draw(canvas: Canvas, scene: Scene) -> None:
    picture.draw(canvas, scene)
    player, light = scene.one(look.PLAYER), canvas.surface.copy()
    light.fill(mix(DARK, LIGHTNING, flash(scene.one(look.CLOCK), canvas.flash)))
    glow = glow_of(round(LANTERN * FRINGE * canvas.scale))
    around_player = glow.get_rect(center=(player.x * canvas.scale, player.y * canvas.scale))
    light.blit(glow, around_player, special_flags=pygame.BLEND_RGB_MAX)
    canvas.surface.blit(light, (0, 0), special_flags=pygame.BLEND_RGB_MULT)
    picture.draw_counters(canvas, scene, backed=False)


def flash(clock: Entity, brightest: float) -> float:
    """The strength of the flash, which fades and never flickers. The clock's bar tells how long the level is."""
    played = round(clock.value * BAR_LENGTH / clock.size - clock.value) if clock.size else FLASH_FRAMES
    if played >= FLASH_FRAMES:
        return 0
    return LEAST_FLASH + (1 - LEAST_FLASH) * brightest * (1 - (played / FLASH_FRAMES) ** 2)


@sprites.kept
def glow_of(radius: int) -> pygame.Surface:
    steps = np.linspace(-FRINGE, FRINGE, 2 * radius + 1)
    reach = np.hypot(steps[:, np.newaxis], steps)[:, :, np.newaxis]
    strength = np.interp(reach, (0, 0.55, 0.97, 1.03, FRINGE), (1, 0.93, 0.66, 0.36, 0))
    return pygame.surfarray.make_surface((DARK + strength * np.subtract(FLAME, DARK)).astype(np.uint8))
