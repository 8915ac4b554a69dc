"""The one compiled entry of a game: from states and actions to states, results and observations.

The envs, the simulator and JAX all call it. It is the loop over a batch; what happens in each slot is in
`loop`. It trusts its arguments, except for rows that carry a checksum.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from raingym.engine import hooks, rng
from raingym.engine.compiler import rare_rule, rule, signed, unsigned
from raingym.engine.draws import DRAW
from raingym.engine.episode import OVER, Episode
from raingym.engine.jit import memory
from raingym.engine.jit.build import INDEX, address_of, array, type_of
from raingym.engine.jit.checksum import checksum_matches, write_checksum
from raingym.engine.jit.errors import blame, is_checked
from raingym.engine.jit.float_mode import use_standard_floats
from raingym.engine.jit.pointers import call_kernel_at, never_inline, view
from raingym.engine.lanes import span
from raingym.engine.loop import ENDED, NEVER_RESET, Results, begin_episode, control_of, report, reward_for, slot_dtype
from raingym.engine.records import CACHE_LINE, allocate
from raingym.engine.rows import Ahead, Like, Span, fetch_ahead, game_in, group_size, index_of, slot_of
from raingym.engine.scene import COLUMNS
from raingym.engine.seeds import FROM_STREAM
from raingym.engine.spec import Spec

# What a call does to each game before observing it. Those from OBSERVE on read rows, and so check their checksums.
BEGIN, ADOPT, OBSERVE, STEP, RESEED = range(5)
REFUSED = -(2**40)  # returned for a row with a wrong checksum, and put in its `steps`. No sum over threads hides it

WIDTH = len(COLUMNS)
SPARE_BYTES_A_ROW = 16  # of an entity table, that a converter may work in
UNWRITTEN = "observe leaves a feature unwritten, or NaN. Write every feature in every call"

NO_INTS, NO_FLOATS, NO_BYTES = np.zeros(0, np.int64), np.zeros((0, 0), np.float32), np.zeros((0, 0), np.uint8)
NO_RESULTS = Results(np.zeros(0), np.zeros((0, 0), bool), np.zeros((0, 0), np.int64))
Seen = tuple[np.ndarray, np.ndarray]  # the rows to observe, and their indices as in `Games`


class Setup(NamedTuple):
    """What stays the same from call to call."""

    controls: np.ndarray  # the steering and the button of each discrete action
    draws: np.ndarray  # the table that the slots point into, for the settings that they draw
    table_rows: int
    step_cap: int
    autoresets: bool = True  # if not, a game that is over stays as it is
    checksum_key: int = 0  # 0 for the envs' own records, which have no checksum
    lines: np.ndarray = NO_INTS  # the cache lines to fetch ahead


class Games(NamedTuple):
    """The games of one call. Every other array has one item for each game that the call covers."""

    rows: np.ndarray  # bytes: a record, and then any checksum. The call changes them in place
    slots: np.ndarray  # what the next episode is made from: one for each row, or one for all
    steps: np.ndarray = NO_INTS  # each row's count of steps
    indices: np.ndarray = NO_INTS  # the rows that the call covers, if it is not all. A STEP covers all
    source: np.ndarray = NO_BYTES  # to be copied into `rows` first


class Actions(NamedTuple):
    """Checked actions: for each game, those of `horizon` steps in a row. The kind that is not in use is empty."""

    choices: np.ndarray = NO_INTS
    axes: np.ndarray = NO_FLOATS
    horizon: int = 1


class Observations(NamedTuple):
    """Where to write observations. Those that are not wanted are empty.

    `frames` are the bytes of entity tables, or of what a converter makes of them, such as tokens or pixels. That is a
    kernel of `CONVERTER_ARGUMENTS`, which gets `style`, a table, spare bytes, the episode seed and a frame to fill.
    """

    vectors: np.ndarray = NO_FLOATS
    frames: np.ndarray = NO_BYTES
    describer: int = 0  # these two are addresses. This one is from `describer_of`
    converter: int = 0
    style: np.ndarray = np.zeros(0, np.uint8)


NO_ACTIONS, NO_OBSERVATIONS = Actions(), Observations()
CONVERTER_ARGUMENTS = (array(np.uint8), array(np.float32, 2), array(np.uint8), INDEX, array(np.uint8))


def new_scratch(spec: Spec) -> tuple[np.ndarray, np.ndarray]:
    """The entry's first two arguments: room for copies of records, and for a table. Each thread needs its own.

    The second begins with the address of the veil. A converter may read that cache line, which lies before its
    table, and has another to spare at the end.
    """
    dtype, table_bytes = spec.rules.dtype, 2 * CACHE_LINE + spec.rows * (4 * WIDTH + SPARE_BYTES_A_ROW)
    copies = allocate(dtype, group_size(dtype.itemsize), np.empty) if spec.veil else np.empty(1, dtype)
    scratch = np.empty(table_bytes, np.uint8)
    scratch[:8].view(np.int64)[0] = veil_of(spec)
    return copies, scratch


def frames_of(observations: np.ndarray) -> np.ndarray:
    """A view with one row of bytes for each of these observations."""
    return np.ndarray((len(observations), observations.strides[0]), np.uint8, observations)


@rule
def reseed(game: Episode, word: int) -> None:
    """Give a running game a new future, unlike that of any episode seed."""
    if game.phase != OVER:
        rng.seed_streams(game, rng.mix(rng.advance(word, 1)))
        hooks.reroll(game)


@rare_rule
def copy_and_check(like: Like, games: Games, key: int, group: Span) -> bool:
    """Copy these rows from their source, if they have one, and say whether their checksums match."""
    never_inline()
    for i in span(*group):
        if len(games.source):
            matches = checksum_matches(game_in(games.source, i, like), key, game_in(games.rows, i, like))
        else:
            matches = checksum_matches(game_in(games.rows, i, like), key, None)
        if not matches:
            games.steps[i] = REFUSED
            return False
    return True


@rare_rule
def write_checksums(like: Like, rows: np.ndarray, key: int, group: Span) -> None:
    never_inline()
    for i in span(*group):
        write_checksum(game_in(rows, i, like), key)


@rare_rule
def play(
    like: Like, setup: Setup, games: Games, ahead: Ahead, actions: Actions, step: int, results: Results, group: Span
) -> int:
    """Play this step of each game's actions, or begin its next episode if it had ended. Return how many end now."""
    never_inline()
    rows, slots, steps, indices, source = games
    if not memory.are_large(like) and len(actions.choices) and setup.autoresets and not setup.checksum_key:
        # An env's discrete step. A second copy of the loop, in which more is constant, is worth it for a quick game.
        packed = Games(view(rows, 0, (len(rows), like.itemsize), np.uint8), slots, steps, indices, source)
        single = Actions(actions.choices, actions.axes, signed(1))
        return play_each(like, setup, packed, ahead, single, signed(0), results, group)
    return play_each(like, setup, games, ahead, actions, step, results, group)


@rule
def play_each(
    like: Like, setup: Setup, games: Games, ahead: Ahead, actions: Actions, step: int, results: Results, group: Span
) -> int:
    rows, slots, steps, _, _ = games
    controls = view(setup.controls, 0, (len(setup.controls), 3), np.float32)  # so that its width is a constant
    ended, restarts_at = 0, ENDED if setup.autoresets else NEVER_RESET  # which no game that is stepped has
    for i in span(*group):
        fetch_ahead(like, ahead, i)
        game, count, at = game_in(rows, i, like), steps[i] + 1, unsigned(signed(i) * actions.horizon + step)
        if steps[i] == restarts_at:
            begin_episode(game, slot_of(slots, i), setup.draws, FROM_STREAM)
            results.rewards[at] = 0
        else:
            results.rewards[at] = reward_for(game, control_of(controls, actions.choices, actions.axes, at))
        ended += report(game, count, setup.step_cap, steps, i, results)
    return ended


@rare_rule
def write_vectors(like: Like, seen: Seen, ahead: Ahead, out: np.ndarray, group: Span) -> None:
    never_inline()
    rows, indices = seen
    written = view(out, group[0] * out.strides[0], (group[1] - group[0]) * out.shape[1], np.float32)
    if is_checked():
        memory.fill_with_nan(written)
    for n in span(*group):
        fetch_ahead(like, ahead, n)
        hooks.observe(game_in(rows, index_of(indices, n), like), out[n])
    if is_checked() and memory.has_nan(written):
        blame(hooks.observe, UNWRITTEN)


@rule
def write_table(game: Episode, table: np.ndarray) -> None:
    memory.wipe(table)
    hooks.describe(game, table)


def write_frames(
    like: Like, seen: Seen, ahead: Ahead, height: int, scratch: np.ndarray, out: Observations, group: Span
) -> int:
    """A kernel of its own, which is compiled only for those who ask for more than vectors."""
    (rows, indices), (_, frames, _, converter, style) = seen, out
    for n in span(*group):
        fetch_ahead(like, ahead, n)
        game = game_in(rows, index_of(indices, n), like)
        table = view(scratch[CACHE_LINE:] if converter else frames[n], 0, (height, WIDTH), np.float32)
        write_table(game, table)
        if converter:
            spare = scratch[CACHE_LINE + table.nbytes :]
            call_kernel_at(converter, (style, table, spare, game.episode_seed, frames[n]))
    return 0


def entry(
    copies: np.ndarray,
    scratch: np.ndarray,
    setup: Setup,
    games: Games,
    operation: int,
    seeds: np.ndarray,
    actions: Actions,
    results: Results,
    out: Observations,
    first: int,
    stop: int,
) -> int:
    """Do the operation to the games from `first` to `stop`, and observe them. Return how many steps end one."""
    use_standard_floats()
    rows, slots, _, indices, _ = games
    key, ended, observes = setup.checksum_key, 0, len(out.vectors) + len(out.frames) > 0
    ahead, ahead_of_play = (rows, setup.lines), (rows, setup.lines[:0] if observes else setup.lines)
    veil = view(scratch, 0, 1, np.int64)[0]
    size = len(copies) if veil else max(group_size(copies.itemsize), memory.AHEAD)
    shown = view(copies, 0, (stop, copies.itemsize), np.uint8) if veil else rows
    shown_indices = indices[:0] if veil else indices
    for start in range(first, stop, size):
        group = start, min(start + size, stop)
        if key and operation >= OBSERVE and not copy_and_check(copies, games, key, group):
            return REFUSED
        if operation == STEP:
            for step in range(actions.horizon):
                ended += play(copies, setup, games, ahead_of_play, actions, step, results, group)
        elif operation == BEGIN:
            for n in span(*group):
                index = index_of(indices, n)
                begin_episode(game_in(rows, index, copies), slot_of(slots, index), setup.draws, seeds[n])
        elif operation == RESEED:
            for n in span(*group):
                reseed(game_in(rows, index_of(indices, n), copies), seeds[n])
        if key and operation != OBSERVE:
            write_checksums(copies, rows, key, group)
        if veil and observes:
            for n in span(*group):
                copies[signed(n) - start] = game_in(rows, index_of(indices, n), copies)
            call_kernel_at(veil, (copies[: group[1] - start],))
        # The offset gives the copies the games' own numbers.
        seen = view(shown, -start * copies.itemsize if veil else 0, shown.shape, np.uint8), shown_indices
        if len(out.vectors):
            write_vectors(copies, seen, ahead, out.vectors, group)
        if len(out.frames):
            call_kernel_at(out.describer, (copies, seen, ahead, setup.table_rows, scratch, out, group))
    return ended


@functools.cache
def arguments_of(rules: hooks.Rules) -> tuple[Any, ...]:
    """The types that the entry takes, after the records to copy into."""
    setup = Setup(NO_FLOATS, np.zeros(0, DRAW), 0, 0)
    games = Games(NO_BYTES, np.zeros(0, slot_dtype(rules)))
    examples = (NO_OBSERVATIONS.style, setup, games, STEP, NO_INTS, NO_ACTIONS, NO_RESULTS, NO_OBSERVATIONS, 0, 0)
    return type_of(examples)


def compiled(spec: Spec) -> Callable[..., int]:
    """A game's entry. Plain tuples serve for the named ones."""
    return spec.rules.kernel(entry, *arguments_of(spec.rules))


@functools.cache
def describer_of(rules: hooks.Rules) -> int:
    """The address of a game's `write_frames`."""
    rows = NO_BYTES, NO_INTS
    examples = (rows, rows, 0, NO_OBSERVATIONS.style, NO_OBSERVATIONS, (0, 0))
    return address_of(rules.kernel(write_frames, *type_of(examples)))


def veil_of(spec: Spec) -> int:
    """The address of a game's veil, or 0. It is a kernel of its own, so that a night id has its day id's entry."""
    return address_of(spec.rules.kernel(_veiling(spec.veil))) if spec.veil else 0


@functools.cache
def _veiling(veil: Callable[[Any], None]) -> Callable[[np.ndarray], int]:
    hide = hooks.veil_rule(veil)

    def veil_copies(copies: np.ndarray) -> int:
        hide(copies)
        return 0

    return veil_copies
