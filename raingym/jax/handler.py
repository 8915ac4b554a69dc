"""The kernel that XLA calls: it checks what was traced, and calls a game's entry on XLA's buffers. It knows no game."""

from typing import Any, NamedTuple

import numpy as np

from raingym.engine import rng
from raingym.engine.compiler import rare_rule, rule, signed, unsigned
from raingym.engine.entry import BEGIN, RESEED, STEP, Setup
from raingym.engine.jit import memory
from raingym.engine.jit.float_mode import use_standard_floats
from raingym.engine.jit.pointers import call_kernel_at, view
from raingym.engine.lanes import clip, span
from raingym.engine.loop import TERMINATED
from raingym.engine.seeds import FROM_STREAM
from raingym.jax.xla import Args, Buffer, Frame, Rets, word_at

CHUNK = 128  # games for each call of the entry
MAX_AXES = 3

# The buffers of a call, in order. The first two results are the first two arguments, changed in place.
ROWS, TIME, KEYS, ACTIONS, SETTINGS, OPERATION = range(6)
_, _, OBSERVATIONS, REWARDS, IS_TERMINATED, IS_TRUNCATED, FINAL_ROWS, FINAL_OBSERVATIONS, WORK = range(9)
COPY, SCRATCH, SLOT = range(WORK + 1, WORK + 4)

# A failure's code is its kind, plus KINDS times the index of its game or of its settings.
BAD_STATE, BAD_TIME, BAD_ACTION, BAD_SETTING, KINDS = range(1, 6)

# What the entry reads and writes for one chunk, where XLA's buffers have other types.
WORKSPACE = np.dtype(
    [
        *((name, "i8", CHUNK) for name in ("steps", "seeds", "choices")),
        ("rewards", "f8", CHUNK),
        ("numbers", "i8", (2, CHUNK)),
        ("axes", "f4", MAX_AXES * CHUNK),
        ("flags", "u1", (3, CHUNK)),
    ]
)
DATA_AT, RANK_AT, DIMS_AT = Buffer.data.offset, Buffer.rank.offset, Buffer.dims.offset
ARGUMENTS_AT, RESULTS_AT = Frame.args.offset + Args.args.offset, Frame.rets.offset + Rets.rets.offset


class Plan(NamedTuple):
    """All that the handler knows of one env."""

    entry: int  # these four are addresses
    veil: int
    describer: int
    converter: int
    setup: Setup
    style: np.ndarray
    is_vector: int
    item_bytes: int  # of an observation's dtype
    choices: int  # how many discrete actions there are, or 0 for continuous ones
    slot: np.ndarray  # the bytes of a `Slot`, which lacks only the settings in `params` and its stream
    stream_at: int
    limits: np.ndarray  # of each of `params`. The last is the cap on steps


@rule
def buffer(frame: int, side: int, number: int) -> tuple[int, int, int]:
    """The address of an argument or a result, its count of rows and their length. All but its last axis count rows."""
    found = word_at(word_at(frame, side), 8 * number)
    dims, rows = view(word_at(found, DIMS_AT), 0, word_at(found, RANK_AT), np.int64), 1
    for axis in range(len(dims) - 1):
        rows *= dims[axis]
    return word_at(found, DATA_AT), rows, dims[len(dims) - 1]


@rule
def result(frame: int, number: int) -> int:
    return word_at(word_at(word_at(frame, RESULTS_AT), 8 * number), DATA_AT)


@rule
def are_allowed(values: np.ndarray, limits: np.ndarray) -> bool:
    for n in range(len(limits)):
        value, limit = values[n], limits[n]
        if not (limit.low <= value <= limit.high or (value == 0 and limit.may_be_none)):
            return False
        if (not limit.is_real and value != np.floor(value)) or (limit.at_most >= 0 and value > values[limit.at_most]):
            return False
    return True


@rule
def word_of(key: np.ndarray) -> int:
    """For a key of two words, this is the seed that it was made from."""
    word = 0
    for pair in range(0, len(key) - 1, 2):
        word = rng.mix(word) ^ (signed(key[pair]) << 32 | signed(key[pair + 1]))
    return word


@rule
def fill_slot(slot: np.ndarray, plan: Plan, key: np.ndarray, values: np.ndarray) -> None:
    memory.copy(slot, plan.slot)
    view(slot, plan.stream_at, 1, np.int64)[0] = word_of(key)
    for n in range(len(values) - 1):
        limit = plan.limits[n]
        stored = int(np.float32(values[n]).view(np.int32)) if limit.is_real else signed(values[n])
        memory.overwrite(slot, limit.offset, stored, limit.width)


@rule
def take_actions(work: Any, actions: np.ndarray, choices: int) -> int:
    """Put a chunk's actions where the entry reads them. Return the place of the first that is wrong, or -1."""
    for n in span(0, len(actions)):
        action = actions[n]
        if choices and 0 <= action < choices and action == signed(action):
            work.choices[n] = signed(action)
        elif not choices and abs(action) < np.inf:
            work.axes[n] = clip(action, -1, 1)
        else:
            return signed(n)
    return -1


@rare_rule
def call_entry(frame: int, plan: Plan, operation: int, first: int, count: int, work: Any) -> int:
    """Do the operation to so many games from `first` on. Their seeds, actions and results are those of `work`."""
    rows, _, width = buffer(frame, RESULTS_AT, ROWS)
    observations, _, size = buffer(frame, RESULTS_AT, OBSERVATIONS)
    axes, size = buffer(frame, ARGUMENTS_AT, ACTIONS)[2], size * plan.item_bytes
    steps, no_rows = view(work.steps, 0, count, np.int64), view(rows, 0, (0, 0), np.uint8)
    slots = view(result(frame, SLOT), 0, 1, np.uint8)
    games = view(rows, first * width, (count, width), np.uint8), slots, steps, steps[:0], no_rows
    choices = view(work.choices, 0, count if plan.choices else 0, np.int64)
    actions = choices, view(work.axes, 0, (count, axes), np.float32), signed(1)
    flags, numbers = view(work.flags, 0, (3, CHUNK), np.bool_), view(work.numbers, 0, (2, CHUNK), np.int64)
    results, observed = (view(work.rewards, 0, count, np.float64), flags, numbers), count if size else 0
    vectors = view(observations, first * size, (observed * plan.is_vector, size // 4), np.float32)
    frames = view(observations, first * size, (observed - len(vectors), size), np.uint8)
    copy = view(result(frame, COPY), 0, 1, np.uint8)
    scratch = view(result(frame, SCRATCH), 0, buffer(frame, RESULTS_AT, SCRATCH)[2], np.uint8)
    view(scratch, 0, 1, np.int64)[0] = plan.veil
    seeds, out = view(work.seeds, 0, count, np.int64), (vectors, frames, plan.describer, plan.converter, plan.style)
    arguments = (copy, scratch, plan.setup, games, operation, seeds, actions, results, out, signed(0), count)
    return call_kernel_at(plan.entry, arguments)


@rare_rule
def begin(frame: int, plan: Plan, game: int, key: np.ndarray, values: np.ndarray, work: Any) -> None:
    fill_slot(view(result(frame, SLOT), 0, len(plan.slot), np.uint8), plan, key, values)
    work.seeds[0] = FROM_STREAM
    call_entry(frame, plan, signed(BEGIN), game, signed(1), work)


@rare_rule
def keep_final(frame: int, number: int, final: int, game: int, item_bytes: int) -> None:
    address, _, length = buffer(frame, RESULTS_AT, number)
    size = length * item_bytes
    memory.copy(view(result(frame, final), game * size, size, np.uint8), view(address, game * size, size, np.uint8))


def handle(frame: int, plan: Plan) -> int:
    """Each row of settings serves a run of games, so that settings which are not mapped over are checked once."""
    use_standard_floats()
    operation = signed(view(buffer(frame, ARGUMENTS_AT, OPERATION)[0], 0, 1, np.int32)[0])
    address, count, length = buffer(frame, ARGUMENTS_AT, KEYS)
    keys, time = view(address, 0, (count, length), np.uint32), view(result(frame, TIME), 0, count, np.int32)
    address, _, axes = buffer(frame, ARGUMENTS_AT, ACTIONS)
    actions, work = view(address, 0, count * axes, np.float32), view(result(frame, WORK), 0, 1, WORKSPACE)[0]
    address, kinds, length = buffer(frame, ARGUMENTS_AT, SETTINGS)
    settings = view(address, 0, (kinds, length), np.float32)
    rewards = view(result(frame, REWARDS), 0, count, np.float32)
    terminated = view(result(frame, IS_TERMINATED), 0, count, np.bool_)
    truncated = view(result(frame, IS_TRUNCATED), 0, count, np.bool_)
    for kind in range(kinds if count else 0):
        values, stop = settings[kind], (kind + 1) * (count // kinds)
        if not are_allowed(values, plan.limits):
            return BAD_SETTING + KINDS * kind
        step_cap = signed(values[length - 1])
        for first in range(stop - count // kinds, stop, CHUNK):
            size = min(CHUNK, stop - first)
            if operation == BEGIN:
                for game in range(first, first + size):
                    begin(frame, plan, game, keys[game], values, work)
                continue
            wrong = take_actions(work, actions[first * axes : (first + size) * axes], plan.choices)
            if wrong >= 0:
                return BAD_ACTION + KINDS * (first + wrong // axes)
            memory.wipe(view(work.steps, 0, size, np.int64))
            for n in range(size if operation == RESEED else 0):
                work.seeds[n] = word_of(keys[first + n])
            if call_entry(frame, plan, operation, first, size, work) < 0:
                return BAD_STATE
            for n in span(0, size if operation == STEP else 0):
                game = unsigned(first) + n
                if time[game] < 0:
                    return BAD_TIME
                is_over, is_cut = work.flags[TERMINATED, n] != 0, time[game] + 1 >= step_cap
                rewards[game], terminated[game], truncated[game] = work.rewards[n], is_over, is_cut
                time[game] = 0 if is_over | is_cut else time[game] + 1
                if is_over | is_cut:
                    keep_final(frame, ROWS, FINAL_ROWS, signed(game), 1)
                    keep_final(frame, OBSERVATIONS, FINAL_OBSERVATIONS, signed(game), plan.item_bytes)
                    begin(frame, plan, signed(game), keys[game], values, work)
    return 0
