"""The token observation: entity tables made ready for a set or attention network, by compiled code."""

import numpy as np

from raingym.engine.compiler import INDEX, array, f32, kernel, rule
from raingym.engine.episode import FIELD
from raingym.engine.lanes import LANES, block_at, blocks, clip, indices
from raingym.engine.scene import COLUMNS, KIND, MAX_KIND, PADDING, SIZE, VALUE, VX, VY, X, Y
from raingym.engine.sets import count_members, members
from raingym.engine.workers import Workers
from raingym.render.look import Look

MAX_TOKENS = 4096
SPEED_UNIT, SIZE_UNIT = f32(4), f32(32)  # these show as one half
MIDDLE, FAR = f32(FIELD / 2), f32(1e30)

ROLE, COLUMN, UNIT = range(3)  # the columns of a tokenizer's styles
NUMBER, THING, PLAYER = range(1, 4)  # the roles; a kind that the look does not have is left out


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
        self._nearest_first, self._first_place = self.shape[0] < every_row, 1 + len(marks)
        self._styles = np.zeros((MAX_KIND + 1, 3), np.float32)
        for column, (number, kind) in enumerate(things.items(), 1):
            self._styles[number] = PLAYER if number == look.player else THING, column, kind.unit
        for column, (number, kind) in enumerate(numbers.items(), len(self.names) - len(numbers)):
            self._styles[number] = NUMBER, column, kind.unit
        self._first_mark = int(self._styles[look.player, COLUMN]) if has_player else len(marks)

    def fill(self, tables: np.ndarray, workers: Workers, tokens: np.ndarray) -> None:
        tokens.fill(0)
        distances = np.empty((len(tables), tables.shape[1] + LANES), np.float32)
        layout = (self._styles, self._first_mark, self._first_place, int(self._nearest_first))
        workers.run(kernel(tokenize, *TOKENIZE_ARGUMENTS), len(tables), (tables, *layout, distances, tokens))


@rule
def squash(value: float, unit: float) -> float:
    """Any number, in (-1, 1). It keeps their order, and is nearly a straight line for small ones."""
    return value / (unit + abs(value))


@rule
def write_thing(token: np.ndarray, at: int, entity: np.ndarray, style: np.ndarray, x: float, y: float) -> None:
    """A thing as seen from (x, y). Its place, velocity, size and value start at column `at`."""
    token[0] = token[int(style[COLUMN])] = 1
    token[at] = clip((entity[X] - x) / f32(FIELD), -1, 1)
    token[at + 1] = clip((entity[Y] - y) / f32(FIELD), -1, 1)
    token[at + 2], token[at + 3] = squash(entity[VX], SPEED_UNIT), squash(entity[VY], SPEED_UNIT)
    token[at + 4], token[at + 5] = squash(entity[SIZE], SIZE_UNIT), squash(entity[VALUE], style[UNIT])


@rule
def rank(distances: np.ndarray, count: int, row: int) -> int:
    """How many rows are nearer than this one. Of two that are as near, the earlier counts as nearer."""
    nearer = 0
    for rows in blocks(count):
        others, own = distances[rows], distances[row]
        nearer += count_members(members((others < own) | ((others <= own) & (indices(rows) < row)), block_at(0)))
    return nearer


def tokenize(
    tables: np.ndarray,
    styles: np.ndarray,
    first_mark: int,
    at: int,
    nearest_first: int,
    all_distances: np.ndarray,
    all_tokens: np.ndarray,
    first: int,
    stop: int,
) -> int:
    for n in range(first, stop):
        table, distances, tokens = tables[n], all_distances[n], all_tokens[n]
        tokens[0, 0] = tokens[0, first_mark] = 1
        count, things, player, x, y = 0, 0, -1, MIDDLE, MIDDLE
        while count < len(table) and table[count, KIND] != PADDING:
            style = styles[int(table[count, KIND]) & MAX_KIND]
            distances[count] = FAR
            if style[ROLE] == NUMBER:
                tokens[0, int(style[COLUMN])] = squash(table[count, VALUE], style[UNIT])
            elif style[ROLE] == PLAYER and player < 0:
                player, x, y = count, table[count, X], table[count, Y]
                write_thing(tokens[0], at, table[count], style, MIDDLE, MIDDLE)
            elif style[ROLE]:
                distances[count], things = 0, things + 1
            count += 1
        by_distance = nearest_first or things >= len(tokens)
        if by_distance:
            distances[block_at(count)] = FAR
            for row in range(count):
                dx, dy = table[row, X] - x, table[row, Y] - y
                distances[row] += dx * dx + dy * dy
        place = 0
        for row in range(count):
            if distances[row] < FAR:
                place = 1 + (rank(distances, count, row) if by_distance else place)
                if place < len(tokens):
                    write_thing(tokens[place], at, table[row], styles[int(table[row, KIND]) & MAX_KIND], x, y)
    return 0


TOKENIZE_ARGUMENTS = (
    *(array(np.float32, 3), array(np.float32, 2), INDEX, INDEX, INDEX),
    *(array(np.float32, 2), array(np.float32, 3), INDEX, INDEX),
)
