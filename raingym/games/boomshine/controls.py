"""How a person plays Boomshine: by clicking."""

from raingym.engine.scene import Scene
from raingym.render.hands import Control, Hands, click_of

KEYS: dict[tuple[int, ...], Control] = {}


def steer(scene: Scene, hands: Hands, frameskip: int) -> Control:
    return click_of(hands) or Control()
