"""The compiled loop that every game runs in: seeding, frame skip, sticky actions, fast-forward and autoreset."""

import functools
from typing import Any

import numpy as np

from raingym.engine import hooks, memory, rng
from raingym.engine.compiler import INDEX, array, f32, rare_rule, rule
from raingym.engine.episode import DECIDING, OVER, PLAYING, Episode
from raingym.engine.records import dtype_of, fields_of, word
from raingym.engine.seeds import FROM_STREAM
from raingym.engine.settings import EngineSettings

# A slot's count of steps, when it has no episode under way.
ENDED = -1
NEVER_RESET = -2

# The rows of a step's `flags` and `numbers`.
TERMINATED, TRUNCATED, IS_SUCCESS = range(3)
SCORE, EPISODE_SEED = range(2)

GROUP = 16  # slots played, then reported on: two short loops run faster than one long one, while in the CPU's cache

Control = tuple[float, float, int]  # steering x and y, and the button
WAIT = (f32(0), f32(0), 0)


class Slot:
    """What a place in the batch keeps from one episode to the next."""

    settings: EngineSettings  # for its next episode
    stream: int = word()  # seeds its stream of episode seeds
    drawn: int = word()  # episode seeds taken from that stream
    seed_start: int = word()
    seed_stop: int = word()


@rule
def next_episode_seed(slot: Slot) -> int:
    slot.drawn += 1
    bits = rng.mix(rng.advance(rng.mix(slot.stream), slot.drawn)) & (2**63 - 1)
    return slot.seed_start + bits % (slot.seed_stop - slot.seed_start)


@rare_rule
def begin_episode(game: Episode, slot: Slot, episode_seed: int) -> None:
    memory.wipe(game)
    game.settings = slot.settings
    game.episode_seed = next_episode_seed(slot) if episode_seed == FROM_STREAM else episode_seed
    rng.seed_streams(game, game.episode_seed)
    hooks.reset(game)


@rule
def play_frames(game: Episode, control: Control, count: int) -> None:
    """Play frames under one action, until the game stops. Its button is pressed on the first of them or not at all."""
    x, y, button = control
    while True:
        if not rng.sticks(game):
            game.held_x, game.held_y = x, y
            if button:
                hooks.press(game, button, x, y)
        game.frame += 1
        hooks.tick(game, game.held_x, game.held_y)
        button, count = 0, count - 1
        if count <= 0 or game.phase != PLAYING:
            return


@rule
def play_step(game: Episode, control: Control) -> None:
    if game.phase == DECIDING:
        hooks.press(game, control[2], control[0], control[1])
        return
    while True:
        play_frames(game, control, game.settings.frameskip)
        if not game.idle or game.phase != PLAYING:
            return
        control = WAIT


@rule
def control_of(controls: np.ndarray, choices: np.ndarray, axes: np.ndarray, i: int) -> Control:
    """Slot `i`'s action. Whichever of `choices` and `axes` is not in use is empty, so one kernel serves both."""
    if len(choices):
        choice = np.uint64(choices[i])
        return controls[choice, 0], controls[choice, 1], int(controls[choice, 2])
    count = axes.shape[1]
    return axes[i, 0], axes[i, 1] if count > 1 else f32(0), 1 if count > 2 and axes[i, 2] > 0 else 0


def step(
    games: np.ndarray,
    slots: np.ndarray,
    steps: np.ndarray,
    step_cap: int,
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
    """Step the slots from `first` to `stop`, or reset those that had ended. Return how many end now."""
    ended = 0
    for start in range(first, stop, GROUP):
        group = range(np.uint64(start), np.uint64(min(start + GROUP, stop)))  # unsigned indices need no test of sign
        for i in group:
            game = games[i]
            if steps[i] == ENDED:
                begin_episode(game, slots[i], FROM_STREAM)
                steps[i], rewards[i] = 0, 0
            else:
                before = game.score
                play_step(game, control_of(controls, choices, axes, i))
                steps[i], rewards[i] = steps[i] + 1, game.score - before
        for i in group:
            game = games[i]
            memory.prefetch(games[min(i + np.uint64(GROUP), np.uint64(stop - 1))])
            terminated, truncated = game.phase == OVER, steps[i] >= step_cap
            flags[TERMINATED, i], flags[TRUNCATED, i], flags[IS_SUCCESS, i] = terminated, truncated, game.is_success
            numbers[SCORE, i], numbers[EPISODE_SEED, i] = game.score, game.episode_seed
            if terminated or truncated:
                steps[i] = ENDED
                ended += 1
            if len(vectors):
                hooks.observe(game, vectors[i])
    return ended


def step_one_frame(games: np.ndarray, controls: np.ndarray, choices: np.ndarray, axes: np.ndarray, frame: int) -> bool:
    """Play one frame of the first game's step, for those who draw it. Say whether the step goes on."""
    game, (x, y, button) = games[0], control_of(controls, choices, axes, 0)
    if game.phase == DECIDING:
        hooks.press(game, button, x, y)
        return False
    frameskip = game.settings.frameskip
    play_frames(game, (x, y, button if frame == 0 else 0) if frame < frameskip else WAIT, 1)
    return game.phase == PLAYING and ((frame + 1) % frameskip != 0 or game.idle)


def reset(games: np.ndarray, slots: np.ndarray, indices: np.ndarray, episode_seeds: np.ndarray) -> None:
    for n in range(len(indices)):
        begin_episode(games[indices[n]], slots[indices[n]], episode_seeds[n])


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


def describe(games: np.ndarray, indices: np.ndarray, tables: np.ndarray, first: int, stop: int) -> int:
    for n in range(first, stop):
        hooks.describe(games[indices[n]], tables[n])
    return 0


@functools.cache
def slot_dtype(rules: hooks.Rules) -> np.dtype:
    """`Slot`, with room for this game's settings."""
    return dtype_of(type("Slot", (Slot,), {"__annotations__": {"settings": fields_of(rules.state)["settings"]}}), 8)


def arguments_of(function: Any, rules: hooks.Rules) -> tuple[Any, ...]:
    """The types that one of the kernels above takes, after the games."""
    slots, ints, floats = array(slot_dtype(rules)), array(np.int64), array(np.float32, 2)
    results = (floats, array(np.float64), array(np.bool_, 2), array(np.int64, 2))
    return {
        step: (slots, ints, INDEX, floats, ints, floats, *results, INDEX, INDEX),
        step_one_frame: (floats, ints, floats, INDEX),
        reset: (slots, ints, ints),
        reseed: (ints, ints),
        refresh: (),
        observe: (ints, floats),
        describe: (ints, array(np.float32, 3), INDEX, INDEX),
    }[function]


@functools.cache
def compiled(function: Any, rules: hooks.Rules) -> Any:
    """One of the kernels above, for one game."""
    return rules.kernel(function, *arguments_of(function, rules))
