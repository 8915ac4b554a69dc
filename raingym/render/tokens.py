"""The token observation: entity tables made ready for a set or attention network, by compiled code."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from raingym.engine.compiler import f32, rule
from raingym.engine.entry import CONVERTER_ARGUMENTS
from raingym.engine.episode import FIELD
from raingym.engine.jit import memory
from raingym.engine.jit.build import kernel
from raingym.engine.jit.pointers import view
from raingym.engine.lanes import (
    LANES,
    Lanes,
    block_at,
    blocks,
    clip,
    index_of_lowest,
    indices,
    lesser,
    spread,
    squared,
    where,
)
from raingym.engine.scene import COLUMNS, KIND, MAX_KIND, PADDING, VALUE, X, Y
from raingym.render.look import Look

MAX_TOKENS = 4096
SPEED_UNIT, SIZE_UNIT = 4, 32  # these show as one half
MIDDLE, FAR = f32(FIELD / 2), f32(1e30)

NUMBER, THING, PLAYER = range(1, 4)  # the roles; a kind that the look does not have is left out
STYLE = np.dtype([("role", "u4"), ("column", "u4"), ("units", "f4", LANES)])
LAYOUT = np.dtype([(name, "i8") for name in ("tokens", "columns", "first_mark", "first_place", "nearest_first")])
STYLES_AT = LAYOUT.itemsize  # bytes into a tokenizer's style

# A thing is scaled as one block of the table, which ends with its row. The first two lanes hold nothing of use.
WIDTH = len(COLUMNS)
X_LANE, Y_LANE, VALUE_LANE = (column + LANES - WIDTH for column in (X, Y, VALUE))


class Tokenizer:
    """The first row is the player, with the game's numbers. Each later row is one thing on the field."""

    def __init__(self, look: Look, table_rows: int, max_tokens: int | None) -> None:
        things = {number: kind for number, kind in look.kinds.items() if kind.is_thing}
        numbers = {number: kind for number, kind in look.kinds.items() if not kind.is_thing}
        has_player = look.player in things
        marks = [f"is_{kind.name}" for kind in things.values()] + ([] if has_player else ["is_status"])
        self.names = ("real", *marks, *COLUMNS[X:], *(f"status_{kind.name}" for kind in numbers.values()))
        every_row = max(table_rows - len(numbers) - has_player, 0) + 1
        self.shape = (max_tokens or every_row, len(self.names))
        styles = np.zeros(MAX_KIND + 1, STYLE)
        for column, (number, kind) in enumerate(things.items(), 1):
            styles[number] = PLAYER if number == look.player else THING, column, _units(kind.unit)
        for column, (number, kind) in enumerate(numbers.items(), len(self.names) - len(numbers)):
            styles[number] = NUMBER, column, _units(kind.unit)
        first_mark = styles[look.player]["column"] if has_player else len(marks)
        layout = np.array([(*self.shape, first_mark, 1 + len(marks), self.shape[0] < every_row)], LAYOUT)
        self.style = np.concatenate([layout.view(np.uint8), styles.view(np.uint8)])

    @staticmethod
    @functools.cache
    def converter() -> Callable[..., int]:
        return kernel(tokenize, *CONVERTER_ARGUMENTS)


def _units(of_value: float) -> tuple[float, ...]:
    return 1, 1, FIELD, FIELD, SPEED_UNIT, SPEED_UNIT, SIZE_UNIT, of_value


@rule
def seen_from(x: float, y: float) -> Lanes:
    """What to take off a thing's block, for its place to count from (x, y)."""
    lanes = indices(block_at(0))
    return where(lanes < X_LANE, 0, where(lanes < Y_LANE, x, where(lanes <= Y_LANE, y, 0)))


@rule
def write_thing(token: np.ndarray, at: int, thing: Lanes, style: Any) -> None:
    """Its place, velocity, size and value start at column `at`. All but the place are squashed into (-1, 1)."""
    lanes = indices(block_at(0))
    scaled = thing / (style.units[block_at(0)] + where(lanes > Y_LANE, abs(thing), 0))
    token[block_at(at - X_LANE)] = where(lanes >= X_LANE, clip(scaled, -1, 1), 0)
    token[0] = token[style.column] = 1


@rule
def take_nearest(distances: np.ndarray, count: int) -> int:
    """The nearest of `count` things that has not been taken. Of two that are as near, it is the earlier."""
    least, found = spread(FAR), spread(0)
    for things in blocks(count):
        least, found = lesser(distances[things], least), where(distances[things] < least, indices(things), found)
    thing = index_of_lowest(least, found)
    distances[thing] = FAR
    return thing


@rule
def style_of(styles: np.ndarray, table: np.ndarray, row: int) -> Any:
    return styles[int(table[row, KIND]) & MAX_KIND]


@rule
def write_first_token(
    token: np.ndarray, at: int, table: np.ndarray, blocks_of_rows: np.ndarray, styles: np.ndarray, rows: np.ndarray
) -> tuple[int, float, float]:
    """Write the player and the numbers, and list the `rows` of the other things. Return how many, and its x and y."""
    things, has_player, x, y = 0, False, MIDDLE, MIDDLE
    for row in range(len(table)):
        style = style_of(styles, table, row)
        if style.role == THING or (style.role == PLAYER and has_player):
            rows[np.uint64(things)] = row
            things += 1
        elif style.role == NUMBER:
            token[style.column] = table[row, VALUE] / (style.units[VALUE_LANE] + abs(table[row, VALUE]))
        elif style.role == PLAYER:
            has_player, x, y = True, table[row, X], table[row, Y]
            write_thing(token, at, blocks_of_rows[block_at(row * WIDTH)] - seen_from(MIDDLE, MIDDLE), style)
        elif table[row, KIND] == PADDING:
            break
    return things, x, y


def tokenize(style: np.ndarray, table: np.ndarray, spare: np.ndarray, episode_seed: int, frame: np.ndarray) -> int:
    layout, styles = view(style, 0, 1, LAYOUT)[0], view(style, STYLES_AT, MAX_KIND + 1, STYLE)
    tokens, at = view(frame, 0, (layout.tokens, layout.columns), np.float32), layout.first_place
    rows, distances = view(spare, 0, len(table), np.uint32), view(spare, 4 * len(table), len(table) + LANES, np.float32)
    blocks_of_rows = view(table, 4 * (WIDTH - LANES), table.size + LANES - WIDTH, np.float32)
    memory.wipe(tokens)
    things, x, y = write_first_token(tokens[0], at, table, blocks_of_rows, styles, rows)
    tokens[0, 0] = tokens[0, layout.first_mark] = 1
    by_distance, origin = layout.nearest_first or things >= len(tokens), seen_from(x, y)
    if by_distance:
        distances[block_at(things)] = FAR
        for place in range(things):
            distances[place] = squared(table[rows[place], X] - x, table[rows[place], Y] - y)
    for place in range(min(things, len(tokens) - 1)):
        row = rows[take_nearest(distances, things) if by_distance else place]
        thing = blocks_of_rows[block_at(row * WIDTH)]
        write_thing(tokens[place + 1], at, thing - origin, style_of(styles, table, row))
    return 0
