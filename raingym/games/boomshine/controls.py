"""How a person plays Boomshine: by clicking."""

from raingym.engine.episode import FIELD
from raingym.engine.scene import Scene
from raingym.render.hands import Control, Hands

KEYS: dict[tuple[int, ...], Control] = {}


def steer(scene: Scene, hands: Hands, frameskip: int) -> Control:
    for x, y in hands.clicks:
        if 0 <= x <= FIELD and 0 <= y <= FIELD:
            return Control(2 * x / FIELD - 1, 2 * y / FIELD - 1, button=1)
    return Control()
