from raingym.engine.scene import Scene
from raingym.render.hands import Control, Hands

KEYS = {(ord("a"),): Control(x=-1), (ord("d"),): Control(x=1), (ord("w"),): Control(y=-1), (ord("s"),): Control(y=1)}


def steer(scene: Scene, hands: Hands, frameskip: int) -> Control:
    return Control(*hands.arrows())
