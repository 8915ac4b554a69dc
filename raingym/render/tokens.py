"""The token observation: entity tables made ready for a set or attention network, by compiled code."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from raingym.engine.compiler import f32, rule, signed, unsigned
from raingym.engine.entry import CONVERTER_ARGUMENTS
from raingym.engine.episode import FIELD
from raingym.engine.jit import memory
from raingym.engine.jit.build import kernel
from raingym.engine.jit.pointers import view
from raingym.engine.lanes import LANES, Lanes, block_at, blocks, clip, indices, span, spread, squared, where
from raingym.engine.scene import COLUMNS, KIND, MAX_KIND, PADDING, VALUE, X, Y
from raingym.engine.sets import EMPTY, SET_SIZE, count_members, each_member, members
from raingym.render.look import Look

MAX_TOKENS = 4096
SPEED_UNIT, SIZE_UNIT = 4, 32  # these show as one half
UNITS = (1, 1, FIELD, FIELD, SPEED_UNIT, SPEED_UNIT, SIZE_UNIT)  # of the lanes before a thing's value
MIDDLE, FAR = f32(FIELD / 2), f32(1e30)
TRIES = 3  # at a distance that takes in just enough things

NUMBER, THING, PLAYER = range(1, 4)  # the roles; a kind that the look does not have is left out
STYLE = np.dtype([("role", "u4"), ("column", "u2"), ("variant", "u2"), ("units", "f4", LANES)])
LAYOUT = np.dtype([(name, "i8") for name in ("tokens", "columns", "first_mark", "first_place", "nearest_first")])
STYLES_AT = LAYOUT.itemsize  # bytes into a tokenizer's style

# A thing is scaled as one block of the table, which ends with its row. The first two lanes hold nothing of use.
WIDTH = len(COLUMNS)
X_LANE, Y_LANE, VALUE_LANE = (column + LANES - WIDTH for column in (X, Y, VALUE))


class Columns(NamedTuple):
    """The names of the columns, and each kind's. A number has one. A thing has one to mark, and may have a second."""

    names: tuple[str, ...]
    of_kind: dict[int, tuple[int, ...]]


class Tokenizer:
    """The first row is the player, with the game's numbers. Each later row is one thing on the field."""

    def __init__(self, look: Look, table_rows: int, max_tokens: int | None, columns: Columns | None = None) -> None:
        self.names, of_kind = columns or _own_columns(look)
        every_row = rows_for_everything(look, table_rows)
        self.shape = (max_tokens or every_row, len(self.names))
        styles = np.zeros(MAX_KIND + 1, STYLE)
        for number, kind in look.kinds.items():
            role = NUMBER if not kind.is_thing else PLAYER if number == look.player else THING
            styles[number] = role, of_kind[number][0], of_kind[number][-1], (*UNITS, kind.unit)
        at = {name: column for column, name in enumerate(self.names)}
        first_mark = styles[look.player]["column"] if _has_player(look) else at["is_status"]
        layout = np.array([(*self.shape, first_mark, at["x"], self.shape[0] < every_row)], LAYOUT)
        self.style = np.concatenate([layout.view(np.uint8), styles.view(np.uint8)])

    @staticmethod
    @functools.cache
    def converter() -> Callable[..., int]:
        return kernel(tokenize, *CONVERTER_ARGUMENTS)


def rows_for_everything(look: Look, table_rows: int) -> int:
    numbers = sum(not kind.is_thing for kind in look.kinds.values())
    return max(table_rows - numbers - _has_player(look), 0) + 1


def _has_player(look: Look) -> bool:
    return look.player is not None and look.kinds[look.player].is_thing


def _own_columns(look: Look) -> Columns:
    things = {number: f"is_{kind.name}" for number, kind in look.kinds.items() if kind.is_thing}
    numbers = {number: f"status_{kind.name}" for number, kind in look.kinds.items() if not kind.is_thing}
    names = ("real", *things.values(), *["is_status"] * (not _has_player(look)), *COLUMNS[X:], *numbers.values())
    places = (*enumerate(things, 1), *enumerate(numbers, len(names) - len(numbers)))
    return Columns(names, {number: (column,) for column, number in places})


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
    token[0] = token[style.column] = token[style.variant] = 1


@rule
def keep_nearest(distances: np.ndarray, rows: np.ndarray, count: int, wanted: int) -> int:
    """Shorten a list of things, so that ranking it is quick, but keep the `wanted` nearest. Return its new length."""
    if count <= wanted + LANES:
        return count
    low, high = f32(0), f32(FAR)  # fewer than are wanted lie within `low`, and enough within `high`
    limit = f32(FIELD * FIELD / 3) * f32(wanted + LANES // 2) / f32(count)  # right for things that are spread evenly
    for _ in range(TRIES):
        within = 0
        for things in blocks(count):
            within += count_members(members(distances[things] <= limit, block_at(0)))
        low, high = (low, limit) if within >= wanted else (limit, high)
        if wanted <= within <= wanted + LANES:
            break
        limit = clip(limit * f32(wanted + LANES // 2) / f32(within + 1), low, high)
    kept = 0
    for first in range(0, count, SET_SIZE):
        near = EMPTY
        for places in blocks(min(count - first, SET_SIZE)):
            near |= members(distances[block_at(first + places.start)] <= high, places)
        for member in each_member(near):
            thing = unsigned(first + member)
            distances[unsigned(kept)], rows[unsigned(kept)] = distances[thing], rows[thing]
            kept += 1
    return kept


@rule
def ranks_of(distances: np.ndarray, count: int, things: slice) -> Lanes:
    """For each thing of a block, how many of the `count` are nearer. Of two that are as near, the earlier counts."""
    own, places, ranks, place = distances[things], indices(things), spread(0), spread(0)
    for other in span(0, count):
        is_nearer = (distances[other] < own) | ((distances[other] <= own) & (place < places))
        ranks, place = ranks + where(is_nearer, 1, 0), place + 1
    return ranks


@rule
def style_of(styles: np.ndarray, table: np.ndarray, row: int) -> Any:
    return styles[int(table[row, KIND]) & MAX_KIND]


@rule
def write_first_token(
    token: np.ndarray, at: int, table: np.ndarray, blocks_of_rows: np.ndarray, styles: np.ndarray, lists: Any
) -> tuple[int, float, float]:
    """Write the player and the numbers, and list each other thing's row, x and y. Return how many, and its x and y."""
    things, has_player, x, y, (rows, xs, ys) = unsigned(0), False, MIDDLE, MIDDLE, lists
    for row in span(0, len(table)):
        style = style_of(styles, table, row)
        if style.role == THING or (style.role == PLAYER and has_player):
            rows[things], xs[things], ys[things] = row, table[row, X], table[row, Y]
            things += unsigned(1)
        elif style.role == NUMBER:
            token[style.column] = table[row, VALUE] / (style.units[VALUE_LANE] + abs(table[row, VALUE]))
        elif style.role == PLAYER:
            has_player, x, y = True, table[row, X], table[row, Y]
            write_thing(token, at, blocks_of_rows[block_at(signed(row) * WIDTH)] - seen_from(MIDDLE, MIDDLE), style)
        elif table[row, KIND] == PADDING:
            break
    return signed(things), x, y


def tokenize(style: np.ndarray, table: np.ndarray, spare: np.ndarray, episode_seed: int, frame: np.ndarray) -> int:
    layout, styles = view(style, 0, 1, LAYOUT)[0], view(style, STYLES_AT, MAX_KIND + 1, STYLE)
    tokens, at = view(frame, 0, (layout.tokens, layout.columns), np.float32), layout.first_place
    rows, distances = view(spare, 0, len(table), np.uint32), view(spare, 4 * len(table), len(table) + LANES, np.float32)
    ranks = view(spare, 4 * len(table) + distances.nbytes, len(distances), np.float32)
    blocks_of_rows = view(table, 4 * (WIDTH - LANES), table.size + LANES - WIDTH, np.float32)
    memory.wipe(tokens)
    xs, ys = distances, ranks  # their room is free until the distances are known
    things, x, y = write_first_token(tokens[0], at, table, blocks_of_rows, styles, (rows, xs, ys))
    tokens[0, 0] = tokens[0, layout.first_mark] = 1
    origin, wanted = seen_from(x, y), len(tokens) - 1
    if layout.nearest_first or things > wanted:
        for block in blocks(things):
            distances[block] = where(indices(block) < things, squared(xs[block] - x, ys[block] - y), np.inf)
        things = keep_nearest(distances, rows, things, wanted)
        for block in blocks(things):
            ranks[block] = ranks_of(distances, things, block)
    else:
        for block in blocks(things):
            ranks[block] = indices(block)
    for thing in span(0, things):
        if ranks[thing] < wanted:
            row, token = rows[thing], tokens[unsigned(int(ranks[thing]) + 1)]
            write_thing(token, at, blocks_of_rows[block_at(row * WIDTH)] - origin, style_of(styles, table, row))
    return 0
