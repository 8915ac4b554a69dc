"""How a person plays Raindrop: left and right accelerate, and in the shop 1 to 4 or a click buys."""

import pygame

from raingym.engine.scene import Scene
from raingym.games.raindrop import shop_picture
from raingym.render.hands import CONFIRM_KEYS, LEFT_KEYS, RIGHT_KEYS, Control, Hands

BUY_KEYS = (pygame.K_1, pygame.K_2, pygame.K_3, pygame.K_4)
KEYS = {
    **{(key,): Control(x=-1) for key in LEFT_KEYS},
    **{(key,): Control(x=1) for key in RIGHT_KEYS},
    **{(key,): Control(button=1 + upgrade) for upgrade, key in enumerate(BUY_KEYS)},
    (pygame.K_RETURN,): Control(),
}


def steer(scene: Scene, hands: Hands, frameskip: int) -> Control | None:
    """None while the shop waits for a choice."""
    if not shop_picture.is_open(scene):
        return Control(x=hands.arrows()[0])
    for upgrade, (key, card) in enumerate(zip(BUY_KEYS, shop_picture.CARDS, strict=True)):
        if (key in hands.pressed or any(map(card.holds, hands.clicks))) and shop_picture.is_affordable(scene, upgrade):
            return Control(button=1 + upgrade)
    if any(key in hands.pressed for key in CONFIRM_KEYS) or any(map(shop_picture.START.holds, hands.clicks)):
        return Control()
    return None
