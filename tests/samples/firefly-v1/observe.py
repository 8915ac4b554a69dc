import numpy as np
from raingym.games.firefly import look
from raingym.games.firefly.rules import REACH
from raingym.games.firefly.state import State

from raingym.engine.compiler import f32, rule
from raingym.engine.episode import FIELD
from raingym.engine.scene import gauge, put, status
from raingym.engine.spec import Feature

FEATURES = [Feature(name, -1, 1, "The way to the firefly, over 640.") for name in ("dx", "dy")]


@rule
def observe(game: State, out: np.ndarray) -> None:
    out[0], out[1] = (game.fly_x - game.x) / f32(FIELD), (game.fly_y - game.y) / f32(FIELD)


@rule
def describe(game: State, table: np.ndarray) -> None:
    zero, duration = f32(0), game.settings.duration
    row = status(table, 0, look.SCORE, game.score)
    row = gauge(table, row, look.CLOCK, duration - game.frame, duration, (0, 0, FIELD))
    row = put(table, row, look.NET, game.x, game.y, zero, zero, f32(REACH), zero)
    put(table, row, look.FLY, game.fly_x, game.fly_y, zero, zero, f32(6), zero)
