"""The loops over a batch that are compiled for the CPU. What happens in each slot is in `loop`."""

import functools
from typing import Any

import numpy as np

from raingym.engine import hooks, rng
from raingym.engine.compiler import rule
from raingym.engine.draws import DRAW
from raingym.engine.jit import memory
from raingym.engine.jit.build import INDEX, array
from raingym.engine.loop import begin_episode, control_of, play_one_frame, slot_dtype, step_slot

GROUP = 32  # slots: two short loops run faster than one long one, while their records stay in the CPU's cache


@rule
def fetch_ahead(games: np.ndarray, slot: int, lines: np.ndarray) -> None:
    if memory.are_large(games):
        for n in range(len(lines)):
            memory.prefetch(games, slot * games.itemsize + lines[n])


@rule
def slots_from(start: int, stop: int) -> range:
    return range(np.uint64(start), np.uint64(stop))  # unsigned indices need no test of sign


def step(
    games: np.ndarray,
    slots: np.ndarray,
    draws: np.ndarray,
    steps: np.ndarray,
    step_cap: int,
    lines: np.ndarray,
    controls: np.ndarray,
    choices: np.ndarray,
    axes: np.ndarray,
    vectors: np.ndarray,
    rewards: np.ndarray,
    flags: np.ndarray,
    numbers: np.ndarray,
    first: int,
    stop: int,
) -> int:
    """Step the slots from `first` to `stop`. Return how many end now.

    Small records are played in groups, and each group is then observed. Large ones go one by one, which spreads out
    their fetching, and each is observed after the next has been played, so that the CPU need not wait for it.
    """
    size, lag = (1, 1) if memory.are_large(games) else (GROUP, 0)
    ended = 0
    for start in range(first, stop + lag, size):
        fetch_ahead(games, start, lines)
        for i in slots_from(start, min(start + size, stop)):
            control = control_of(controls, choices, axes, i)
            ended += step_slot(games[i], slots[i], draws, control, step_cap, i, steps, rewards, flags, numbers)
        if len(vectors) and start - lag >= first:
            for i in slots_from(start - lag, min(start - lag + size, stop)):
                hooks.observe(games[i], vectors[i])
    return ended


def step_one_frame(games: np.ndarray, controls: np.ndarray, choices: np.ndarray, axes: np.ndarray, frame: int) -> bool:
    return play_one_frame(games[0], control_of(controls, choices, axes, 0), frame)


def reset(games: np.ndarray, slots: np.ndarray, draws: np.ndarray, indices: np.ndarray, seeds: np.ndarray) -> None:
    for n in range(len(indices)):
        begin_episode(games[indices[n]], slots[indices[n]], draws, seeds[n])


def reseed(games: np.ndarray, indices: np.ndarray, words: np.ndarray) -> None:
    """Give running games new futures, unlike those of any episode seed."""
    for n in range(len(indices)):
        rng.seed_streams(games[indices[n]], rng.mix(rng.advance(words[n], 1)))
        hooks.reroll(games[indices[n]])


def refresh(games: np.ndarray) -> None:
    for n in range(len(games)):
        hooks.refresh(games[n])


def observe(games: np.ndarray, indices: np.ndarray, vectors: np.ndarray) -> None:
    for n in range(len(indices)):
        hooks.observe(games[indices[n]], vectors[n])


def describe(
    games: np.ndarray, indices: np.ndarray, lines: np.ndarray, tables: np.ndarray, first: int, stop: int
) -> int:
    for n in range(first, stop):
        fetch_ahead(games, indices[n], lines)
        memory.wipe(tables[n])
        hooks.describe(games[indices[n]], tables[n])
    return 0


def arguments_of(function: Any, rules: hooks.Rules) -> tuple[Any, ...]:
    """The types that one of the kernels above takes, after the games. Any other takes no more."""
    slots, ints, floats = array(slot_dtype(rules)), array(np.int64), array(np.float32, 2)
    results = (floats, array(np.float64), array(np.bool_, 2), array(np.int64, 2))
    return {
        step: (slots, array(DRAW), ints, INDEX, ints, floats, ints, floats, *results, INDEX, INDEX),
        step_one_frame: (floats, ints, floats, INDEX),
        reset: (slots, array(DRAW), ints, ints),
        reseed: (ints, ints),
        observe: (ints, floats),
        describe: (ints, ints, array(np.float32, 3), INDEX, INDEX),
    }.get(function, ())


@functools.cache
def compiled(function: Any, rules: hooks.Rules) -> Any:
    """One of the kernels above, or a game's veil, for one game."""
    return rules.kernel(function, *arguments_of(function, rules))
