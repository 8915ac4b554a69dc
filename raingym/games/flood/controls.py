"""How a person plays Flood: the player makes for the mouse, or follows the arrow keys."""

import math

from raingym.engine.episode import FIELD
from raingym.engine.scene import Scene
from raingym.games.flood import look
from raingym.render.default_picture import ARROWS
from raingym.render.hands import Control, Hands

FASTEST_BY_KEY = 25  # px a frame; keys cannot steer a player that is faster than this,
KEY_SPEED = 5  # so they move it at this speed instead
KEYS = ARROWS


def steer(scene: Scene, hands: Hands, frameskip: int) -> Control:
    player, (x, y) = scene.one(look.PLAYER), hands.arrows()
    if x or y:
        share = 1 if player.value <= FASTEST_BY_KEY else KEY_SPEED / player.value / math.hypot(x, y)
        return Control(x * share, y * share)
    if hands.pointer is None:
        return Control()
    target_x, target_y = (min(max(place, 0), FIELD) for place in hands.pointer)
    dx, dy = target_x - player.x, target_y - player.y
    stride = max(player.value * frameskip, abs(dx), abs(dy))  # scaling both alike keeps the direction
    return Control(dx / stride, dy / stride)
