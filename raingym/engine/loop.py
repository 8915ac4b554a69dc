"""One slot's step, in every game: seeding, frame skip, sticky actions, fast-forward and its report."""

import functools
from typing import NamedTuple

import numpy as np

from raingym.engine import hooks, rng
from raingym.engine.compiler import f32, rare_rule, rule
from raingym.engine.draws import draw_settings
from raingym.engine.episode import DECIDING, FRAME_RATE, OVER, PLAYING, Episode
from raingym.engine.jit import memory
from raingym.engine.jit.errors import blame
from raingym.engine.jit.float_mode import use_standard_floats
from raingym.engine.records import dtype_of, fields_of, word
from raingym.engine.seeds import FROM_STREAM
from raingym.engine.settings import EngineSettings

# A slot's count of steps, when it has no episode under way.
ENDED = -1
NEVER_RESET = -2

# The rows of a step's `flags` and `numbers`.
TERMINATED, TRUNCATED, IS_SUCCESS = range(3)
SCORE, EPISODE_SEED = range(2)

Control = tuple[float, float, int]  # steering x and y, and the button
WAIT = (f32(0), f32(0), 0)

MOST_IDLE_FRAMES = 10 * 3600 * FRAME_RATE  # in one step of a checked game
_IDLES = "A step idles for hours. It goes on while game.idle is true, so clear that, or set game.phase to OVER"


class Results(NamedTuple):
    rewards: np.ndarray
    flags: np.ndarray
    numbers: np.ndarray


class Slot:
    """What a place in the batch keeps from one episode to the next."""

    settings: EngineSettings  # for its next episode
    stream: int = word()  # seeds its stream of episode seeds
    drawn: int = word()  # episode seeds taken from that stream
    seed_start: int = word()
    seed_stop: int = word()
    first_draw: int = word()  # these three mark its part of the batch's table of draws
    first_choice: int = word()
    stop_draw: int = word()


@rule
def next_episode_seed(slot: Slot) -> int:
    slot.drawn += 1
    bits = rng.mix(rng.advance(rng.mix(slot.stream), slot.drawn)) & rng.POSITIVE
    return slot.seed_start + bits % (slot.seed_stop - slot.seed_start)


@rare_rule
def begin_episode(game: Episode, slot: Slot, draws: np.ndarray, episode_seed: int) -> None:
    memory.wipe(game)
    game.settings = slot.settings
    game.episode_seed = next_episode_seed(slot) if episode_seed == FROM_STREAM else episode_seed
    draw_settings(game, draws, slot.first_draw, slot.first_choice, slot.stop_draw)
    rng.seed_streams(game, game.episode_seed)
    hooks.reset(game)


@rule
def play_frame(game: Episode, control: Control, sticks: bool) -> None:
    """If the previous action `sticks`, this one is ignored."""
    x, y, button = control
    if not sticks:
        game.held_x, game.held_y = x, y
        if button:
            hooks.press(game, button, x, y)
    game.frame += 1
    hooks.tick(game, game.held_x, game.held_y)


@rule
def play_frames(game: Episode, control: Control, count: int) -> None:
    """Play frames under one action, until the game stops. Its button is pressed on the first of them or not at all."""
    x, y, button = control
    while True:
        play_frame(game, (x, y, button), rng.sticks(game))
        button, count = 0, count - 1
        if count <= 0 or game.phase != PLAYING:
            return


@rule
def play_step(game: Episode, control: Control) -> None:
    if game.phase != PLAYING:
        if game.phase == DECIDING:
            hooks.press(game, control[2], control[0], control[1])
        return
    began = game.frame
    while True:
        play_frames(game, control, game.settings.frameskip)
        if not game.idle or game.phase != PLAYING:
            return
        if game.frame - began > MOST_IDLE_FRAMES:
            blame(hooks.tick, _IDLES)
        control = WAIT


@rule
def control_of(controls: np.ndarray, choices: np.ndarray, axes: np.ndarray, i: int) -> Control:
    """Slot `i`'s action. Whichever of `choices` and `axes` is not in use is empty, so one kernel serves both."""
    if len(choices):
        choice = np.uint64(choices[i])
        return controls[choice, 0], controls[choice, 1], int(controls[choice, 2])
    count = axes.shape[1]
    return axes[i, 0], axes[i, 1] if count > 1 else f32(0), 1 if count > 2 and axes[i, 2] > 0 else 0


@rule
def reward_for(game: Episode, control: Control) -> int:
    """Play a step, and return what it scores. A game that is over stays as it is."""
    before = game.score
    play_step(game, control)
    return game.score - before


@rule
def report(game: Episode, count: int, step_cap: int, steps: np.ndarray, i: int, results: Results) -> bool:
    """Note how slot `i` stands after so many steps of its episode. Say whether that ends the episode."""
    terminated, truncated, (_, flags, numbers) = game.phase == OVER, count >= step_cap, results
    is_success, score, episode_seed = game.is_success, game.score, game.episode_seed
    steps[i] = ENDED if terminated | truncated else count
    flags[TERMINATED, i], flags[TRUNCATED, i], flags[IS_SUCCESS, i] = terminated, truncated, is_success
    numbers[SCORE, i], numbers[EPISODE_SEED, i] = score, episode_seed
    return terminated | truncated


@rule
def play_one_frame(game: Episode, control: Control, frame: int) -> bool:
    """Play this frame of a step, for those who draw it. Say whether the step goes on."""
    x, y, button = control
    if game.phase == DECIDING:
        hooks.press(game, button, x, y)
        return False
    frameskip = game.settings.frameskip
    play_frames(game, (x, y, button if frame == 0 else 0) if frame < frameskip else WAIT, 1)
    return game.phase == PLAYING and ((frame + 1) % frameskip != 0 or game.idle)


def step_one_frame(games: np.ndarray, controls: np.ndarray, choices: np.ndarray, axes: np.ndarray, frame: int) -> bool:
    """A kernel, apart from the entry since few need it. So is the next."""
    use_standard_floats()
    return play_one_frame(games[0], control_of(controls, choices, axes, 0), frame)


def refresh_all(games: np.ndarray) -> None:
    use_standard_floats()
    for n in range(len(games)):
        hooks.refresh(games[n])


@functools.cache
def slot_dtype(rules: hooks.Rules) -> np.dtype:
    """`Slot`, with room for this game's settings."""
    return dtype_of(type("Slot", (Slot,), {"__annotations__": {"settings": fields_of(rules.state)["settings"]}}), 8)
