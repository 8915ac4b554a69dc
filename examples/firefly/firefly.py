"""Firefly: a net chases a firefly, which turns up somewhere else each time that it is caught."""

import numpy as np

from raingym import authoring as rg
from raingym.authoring import FIELD, f32, rule

REACH = 30  # px
NET, FLY, SCORE, CLOCK = range(1, 5)  # the kinds of entity


class Settings(rg.EngineSettings):
    duration: int = rg.setting(1800, 1, 36_000, "Frames on the clock.")
    speed: float = rg.setting(5.0, 0.5, 20.0, "The net's speed on each axis.")


class Firefly(rg.Episode):
    settings: Settings
    x: float = rg.real(0, FIELD)
    y: float = rg.real(0, FIELD)
    fly_x: float = rg.real(0, FIELD)
    fly_y: float = rg.real(0, FIELD)
    catches: int = rg.counter("Fireflies netted.")
    frames_still: int = rg.counter("Frames in which the net was not steered.")
    is_dawn: bool = rg.ending("ran out of time")


@rule
def reset(game: Firefly) -> None:
    game.x = game.y = f32(FIELD / 2)
    place_firefly(game)


@rule
def tick(game: Firefly, steer_x: float, steer_y: float) -> None:
    game.x = rg.clip(game.x + steer_x * game.settings.speed, 0, FIELD)
    game.y = rg.clip(game.y + steer_y * game.settings.speed, 0, FIELD)
    game.frames_still += steer_x == 0 and steer_y == 0
    if rg.length(game.fly_x - game.x, game.fly_y - game.y) < REACH:
        game.score += 1
        game.catches += 1
        place_firefly(game)
    if game.frame >= game.settings.duration:
        game.phase = rg.OVER
        game.is_dawn = True


@rule
def place_firefly(game: Firefly) -> None:
    game.fly_x, game.fly_y = rg.uniform(game, 0, FIELD), rg.uniform(game, 0, FIELD)


@rule
def observe(game: Firefly, out: np.ndarray) -> None:
    out[0], out[1] = (game.fly_x - game.x) / f32(FIELD), (game.fly_y - game.y) / f32(FIELD)


@rule
def describe(game: Firefly, table: np.ndarray) -> None:
    zero, duration = f32(0), game.settings.duration
    row = rg.status(table, 0, SCORE, game.score)
    row = rg.gauge(table, row, CLOCK, duration - game.frame, duration, (0, 0, FIELD))
    row = rg.put(table, row, NET, game.x, game.y, zero, zero, f32(REACH), zero)
    rg.put(table, row, FLY, game.fly_x, game.fly_y, zero, zero, f32(6), zero)


KINDS = {
    NET: rg.Kind("net", "`size` is its reach.", rg.DISC, (120, 160, 220)),
    FLY: rg.Kind("firefly", "`size` is its radius.", rg.DISC, (255, 230, 90), role="prize"),
    SCORE: rg.Kind("score", "The catches so far.", unit=32),
    CLOCK: rg.Kind("clock", "The frames left.", rg.BAR, (110, 200, 130), unit=900),
}
MOVES = {"stay": (0, 0), "left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


def expert(observation: np.ndarray) -> int:
    """Close the larger of the two gaps to the firefly."""
    dx, dy = observation[0], observation[1]
    move = ("right" if dx > 0 else "left") if abs(dx) > abs(dy) else ("down" if dy > 0 else "up")
    return list(MOVES).index(move)


FIREFLY = rg.Game(
    title="Firefly",
    summary="Net the firefly as often as you can.",
    rules=rg.Rules(Firefly, reset, tick, observe, describe),
    settings=rg.offer(Settings),
    actions=[rg.Action(name, x, y) for name, (x, y) in MOVES.items()],
    axes=[rg.Axis("vx", "The speed to the right, as a share of `speed`."), rg.Axis("vy", "The speed downwards.")],
    features=[rg.Feature(name, -1, 1, "The offset to the firefly, divided by 640.") for name in ("dx", "dy")],
    rows=4,
    look=rg.Look((10, 14, 30), KINDS, player=NET),
    longest_episode=lambda duration, frameskip: duration / frameskip,
    agents={"expert": expert},
    anchors=(0.27, 23.31),  # from raingym_agents.measure_anchors("Firefly-v0")
)
