"""The entity table: a game's one description of its scene, from which pixels and pictures are made."""

from typing import NamedTuple

import numpy as np

from raingym.engine.compiler import f32, rule
from raingym.engine.episode import FIELD, MAX_SCORE
from raingym.engine.lanes import lesser

COLUMNS = ("kind", "x", "y", "vx", "vy", "size", "value")
KIND, X, Y, VX, VY, SIZE, VALUE = range(len(COLUMNS))
PADDING = 0
MAX_KIND = 31
LOWS = np.array([0, -64, -64, -2048, -2048, 0, -MAX_SCORE], np.float32)
HIGHS = np.array([MAX_KIND, FIELD + 64, FIELD + 64, 2048, 2048, 2048, MAX_SCORE], np.float32)

GAUGE_HEIGHT = 16  # px


@rule
def put(
    table: np.ndarray, row: int, kind: int, x: float, y: float, vx: float, vy: float, size: float, value: float
) -> int:
    """Write one row of the entity table, and return the index of the next. `size` is a radius, in pixels."""
    if row >= len(table):
        raise IndexError("the game has more entities than its table has rows")
    table[row, KIND] = kind
    table[row, X] = x
    table[row, Y] = y
    table[row, VX] = vx
    table[row, VY] = vy
    table[row, SIZE] = size
    table[row, VALUE] = value
    return row + 1


@rule
def status(table: np.ndarray, row: int, kind: int, value: float) -> int:
    """Write a row that is only a number, and return the index of the next."""
    return put(table, row, kind, f32(0), f32(0), f32(0), f32(0), f32(0), f32(value))


@rule
def gauge(table: np.ndarray, row: int, kind: int, value: float, full: float, place: tuple[int, int, int]) -> int:
    """Write a number that is also a bar. `place` is its left end, its line from the top, and its length when `full`."""
    left, line, longest = place
    size = f32(longest) * lesser(f32(value) / f32(full), 1) if value > 0 else f32(0)
    return put(table, row, kind, f32(left), f32((line + 0.5) * GAUGE_HEIGHT), f32(0), f32(0), size, f32(value))


class Entity(NamedTuple):
    """One row of the entity table."""

    kind: int
    x: float
    y: float
    vx: float
    vy: float
    size: float
    value: float


class Scene:
    """One game's entity table, for Python code to read."""

    def __init__(self, table: np.ndarray) -> None:
        self.entities = [Entity(int(row[KIND]), *row[X:]) for row in table[table[:, KIND] != PADDING].tolist()]

    def all(self, *kinds: int) -> list[Entity]:
        """The entities of these kinds, in the table's order."""
        return [entity for entity in self.entities if entity.kind in kinds]

    def one(self, kind: int) -> Entity:
        """The first entity of a kind that is always there."""
        return next(entity for entity in self.entities if entity.kind == kind)

    def value(self, kind: int, default: float = 0) -> float:
        """The value of a status row, or `default` where the game has none."""
        return next((entity.value for entity in self.entities if entity.kind == kind), default)
