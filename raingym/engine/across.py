"""A step across slots, eight at a time in vector instructions, for games whose state has no arrays.

It gives the same bytes as the entry, and leaves to that whatever does not suit it: the slots after the last whole
group, and any group with sticky actions, a choice to make, a step that idles, or a rule that raises an exception.
"""

import functools
import time
from typing import Any

import numpy as np

from raingym.engine import entry
from raingym.engine.compiler import rare_rule, rule, signed, unsigned
from raingym.engine.entry import OBSERVE, STEP, Actions, Games, Observations, Setup
from raingym.engine.episode import DECIDING, PLAYING
from raingym.engine.jit import HAS_OWN_PIPELINE, columns, memory
from raingym.engine.jit.build import INDEX, Kernel, address_of, array, kernel
from raingym.engine.jit.columns import GROUP, RUN
from raingym.engine.jit.float_mode import use_standard_floats
from raingym.engine.jit.pointers import call_kernel_at, never_inline, view
from raingym.engine.lanes import LANES, span
from raingym.engine.loop import ENDED, Results, begin_episode, control_of, play_frame, report
from raingym.engine.records import CACHE_LINE
from raingym.engine.seeds import FROM_STREAM
from raingym.engine.sets import each_member
from raingym.engine.spec import Spec

MOST_BYTES = 256  # of a record
DECLINED = -1
TRIALS, TRIAL_SLOTS = 5, 16 * GROUP
_COLUMN = 4 * GROUP  # bytes
_ROOM = 4 * _COLUMN + GROUP * MOST_BYTES
_OBSERVED_TOGETHER = 4 * GROUP


def suits(spec: Spec, slots: int) -> bool:
    dtype = spec.rules.dtype
    return HAS_OWN_PIPELINE and slots >= GROUP and dtype.itemsize <= MOST_BYTES and not _has_arrays(dtype)


def _has_arrays(dtype: np.dtype) -> bool:
    return bool(dtype.shape) or any(_has_arrays(dtype[name]) for name in dtype.names or ())


def compiled(spec: Spec) -> Kernel:
    """A function that steps an env's slots, and takes the entry's arguments."""
    rules = spec.rules
    arguments = (INDEX, array(rules.dtype), *entry.arguments_of(rules))
    step = kernel(step_across, *arguments, source=rules.source, checked=rules.is_checked)
    return functools.partial(step, address_of(entry.compiled(spec)))


def quicker(
    steppers: list[Kernel], scratch: tuple[np.ndarray, ...], setup: Setup, games: Games, actions: Any
) -> Kernel:
    """The one that plays the coming step soonest, tried on copies of the first slots.

    Across slots, both sides of every `if` are worked out, and some rules cannot be vectorised at all.
    """
    count = min(len(games.rows), TRIAL_SLOTS)
    results = np.empty(count), np.empty((3, count), bool), np.empty((2, count), np.int64)

    def seconds(step: Kernel) -> float:
        copies = Games(*(part[:count].copy() for part in games[:3]))
        began = time.perf_counter()
        step(*scratch, setup, copies, STEP, entry.NO_INTS, actions, results, entry.NO_OBSERVATIONS, 0, count)
        return time.perf_counter() - began

    return steppers[np.min([[seconds(step) for step in steppers] for _ in range(TRIALS)], axis=0).argmin()]


def step_across(
    scalar: int,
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
    """`scalar` is the address of the entry."""
    use_standard_floats()
    records, room, ended, seen = view(games.rows, 0, len(games.rows), copies.dtype), columns.stack_room(_ROOM), 0, first
    for start in range(first, stop, GROUP):
        end = min(start + GROUP, stop)
        more = play_group(records, room, setup, games, actions, results, start) if end == start + GROUP else DECLINED
        unseen = start if more == DECLINED else end
        if unseen > seen and (more == DECLINED or end == stop or end - seen >= _OBSERVED_TOGETHER):
            call_kernel_at(
                scalar, (copies, scratch, setup, games, signed(OBSERVE), seeds, actions, results, out, seen, unseen)
            )
            seen = unseen
        if more == DECLINED:
            more = call_kernel_at(
                scalar, (copies, scratch, setup, games, operation, seeds, actions, results, out, start, end)
            )
            seen = end
        ended += more
    return ended


@rule
def play_group(
    records: np.ndarray, room: int, setup: Setup, games: Games, actions: Actions, results: Results, start: int
) -> int:
    """Step the slots from `start` on, and return how many end. If it returns DECLINED, it has changed nothing."""
    _, slots, steps, _, _ = games
    restarting = columns.places_of(ENDED, steps, start)
    for n in each_member(restarting):
        memory.prefetch(slots, (start + n) * slots.itemsize)
    take_actions(room, setup.controls, actions, start)
    frames = load(records, room, start)
    if frames == DECLINED:
        return DECLINED
    changed = 0
    for frame in range(frames):
        squares = play_frames(records, room, start, frame)
        if squares == DECLINED:
            return DECLINED
        changed |= squares
    ended = report_all(records, room, start, steps, setup.step_cap, results)
    for place in range(0, GROUP, LANES):
        columns.to_records(records, start + place, parts_of(room)[3], place, changed)
    for n in each_member(restarting):
        i = unsigned(start + n)
        begin_episode(records[i], slots[i], setup.draws, FROM_STREAM)
        results.rewards[i] = 0
        ended += report(records[i], 0, setup.step_cap, steps, i, results)
    return ended


@rule
def parts_of(room: int) -> tuple[np.ndarray, ...]:
    """The steering, the buttons, the scores before the step, and the games as columns."""
    return (
        view(room, 0, (2, GROUP), np.float32),
        view(room, 2 * _COLUMN, GROUP, np.int32),
        view(room, 3 * _COLUMN, GROUP, np.int32),
        view(room, 4 * _COLUMN, GROUP * MOST_BYTES // 4, np.int32),
    )


@rare_rule
def take_actions(room: int, controls: np.ndarray, actions: Actions, start: int) -> None:
    never_inline()
    steering, buttons, _, _ = parts_of(room)
    controls = view(controls, 0, (len(controls), 3), np.float32)
    for n in span(0, GROUP):
        control = control_of(controls, actions.choices, actions.axes, unsigned(start) + n)
        steering[0, n], steering[1, n], buttons[n] = control


@rare_rule
def load(records: np.ndarray, room: int, start: int) -> int:
    """Return the most frames that a slot's step has, or DECLINED."""
    never_inline()
    _, _, before, words = parts_of(room)
    for place in range(0, GROUP, LANES):
        columns.to_columns(records, start + place, words, place)
    frames, is_unsuited = np.int32(0), False
    for n in span(0, GROUP):
        game = columns.game_at(records, words, n)
        before[n], frames = game.score, max(frames, np.int32(game.settings.frameskip))
        is_unsuited |= (game.settings.repeat_action_probability != 0) | (game.phase == DECIDING)
        columns.vectorise_this_loop()
    return DECLINED if is_unsuited else int(frames)


@rare_rule
def play_frames(records: np.ndarray, room: int, start: int, frame: int) -> int:
    """Play this frame of each slot's step. Return the set of squares that rules change, or DECLINED."""
    never_inline()
    steering, buttons, _, words = parts_of(room)
    has_failed, changed = False, 0
    for first in range(0, GROUP, RUN):
        for offset in range(0, RUN * records.itemsize if frame == 0 else 0, CACHE_LINE):
            memory.prefetch(records, (start + GROUP + first) * records.itemsize + offset)  # the next group, meanwhile
        for place in span(0, RUN):
            n = unsigned(first) + place
            game, x, y = (
                columns.game_at(records, words, n),
                columns.opaque(steering[0, n]),
                columns.opaque(steering[1, n]),
            )
            button = signed(buttons[n]) * (frame == 0)
            if (game.phase == PLAYING) & (np.int32(frame) < game.settings.frameskip):
                has_failed |= columns.raises(play_frame, (game, (x, y, button), False))
            changed |= columns.put_game(game, words, n)
            has_failed |= game.idle
            columns.vectorise_this_loop()
    return DECLINED if has_failed else changed


@rare_rule
def report_all(records: np.ndarray, room: int, start: int, steps: np.ndarray, step_cap: int, results: Results) -> int:
    """Return how many end, of the slots that had not ended before."""
    never_inline()
    _, _, before, words = parts_of(room)
    ended = np.int32(0)
    for n in span(0, GROUP):
        game, i = columns.game_at(records, words, n), unsigned(start) + n
        count = steps[i]
        results.rewards[i] = np.float64(game.score) - np.float64(before[n])
        ended = np.int32(ended + (report(game, count + 1, step_cap, steps, i, results) & (count != ENDED)))
        columns.vectorise_this_loop()
    return int(ended)
