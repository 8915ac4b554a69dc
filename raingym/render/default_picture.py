"""The picture and the controls of a game that has none of its own, made from its kinds and its actions."""

import itertools

from raingym.engine.scene import GAUGE_HEIGHT, Scene
from raingym.engine.spec import Spec
from raingym.render import hud
from raingym.render.canvas import RIGHT, Box, Canvas
from raingym.render.hands import CONFIRM_KEYS, DOWN_KEYS, LEFT_KEYS, RIGHT_KEYS, UP_KEYS, Control, Hands, click_of
from raingym.render.look import BAR, DIAMOND, DISC, HIDDEN, SQUARE, Look

SMALLEST = 4  # px, so that a point shows
_ACROSS = [(0, ()), *((-1, (key,)) for key in LEFT_KEYS), *((1, (key,)) for key in RIGHT_KEYS)]
_DOWN = [(0, ()), *((-1, (key,)) for key in UP_KEYS), *((1, (key,)) for key in DOWN_KEYS)]
ARROWS = {one + other: Control(x, y) for (x, one), (y, other) in itertools.product(_ACROSS, _DOWN) if x or y}


class Picture:
    """Things and bars are drawn as the pixel observation has them, and the other numbers as counters."""

    def __init__(self, look: Look) -> None:
        self.look = look

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        canvas.fill(self.look.background)
        counters, top = [], 0.0
        for entity in sorted(scene.entities, key=lambda entity: self.look.kinds[entity.kind].shape == BAR):
            kind, x, y, size = self.look.kinds[entity.kind], entity.x, entity.y, max(entity.size, SMALLEST)
            paint = (*kind.colour, round(255 * kind.opacity))
            if kind.shape == DISC:
                canvas.disc(x, y, size, paint)
            elif kind.shape == SQUARE:
                canvas.panel(Box(x - size, y - size, 2 * size, 2 * size), paint)
            elif kind.shape == DIAMOND:
                canvas.polygon([(x - size, y), (x, y - size), (x + size, y), (x, y + size)], paint)
            elif kind.shape == HIDDEN:
                counters.append(hud.Counter(f"{kind.name.replace('_', ' ').capitalize()} {entity.value:g}"))
            elif entity.size >= 1:
                canvas.panel(Box(x, y - GAUGE_HEIGHT / 2, entity.size, GAUGE_HEIGHT), paint)
                top = max(top, y + GAUGE_HEIGHT / 2)
        hud.draw_counters(canvas, counters, RIGHT, min(top, 4 * GAUGE_HEIGHT) + hud.MARGIN)


class Controls:
    """The arrow keys steer. Space is the first button, and so is a click, which also says where."""

    def __init__(self, game: Spec) -> None:
        self._has_button = any(action.button for action in game.actions)
        self.KEYS = ARROWS | {(key,): Control(button=1) for key in CONFIRM_KEYS if self._has_button}

    def steer(self, scene: Scene, hands: Hands, frameskip: int) -> Control:
        if not self._has_button:
            return Control(*hands.arrows())
        return click_of(hands) or Control(*hands.arrows(), button=int(hands.down(CONFIRM_KEYS)))
