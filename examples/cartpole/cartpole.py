"""CartPole (Barto, Sutton and Anderson, 1983), with the physics and the limits of Gymnasium's CartPole-v1.

Its state has no arrays, so raingym plays eight slots at a time in vector instructions. The rules do nothing for that.
"""

import math

import numpy as np

from raingym import authoring as rg
from raingym.authoring import FIELD, f32, rule

CART_MASS, POLE_MASS, HALF_POLE, PUSH, GRAVITY, DT = map(f32, (1, 0.1, 0.5, 10, 9.8, 0.02))  # in kg, m, N and s
MASS = CART_MASS + POLE_MASS
TRACK_END, FALLEN, WINNING_FRAME = f32(2.4), f32(math.radians(12)), 500
CART, POLE = 1, 2  # the kinds of entity
BEADS, TRACK_Y, PIXELS_A_METRE = 12, 420, f32(120)  # the pole is drawn as a row of beads


class CartPole(rg.Episode):
    settings: rg.EngineSettings
    x: float = rg.real(-4.8, 4.8)
    speed: float = rg.real(-50, 50)
    angle: float = rg.real(-1, 1)
    spin: float = rg.real(-50, 50)
    has_fallen: bool = rg.ending("the pole fell")
    has_left: bool = rg.ending("left the track")


@rule
def reset(game: CartPole) -> None:
    game.x, game.speed, game.angle, game.spin = nudge(game), nudge(game), nudge(game), nudge(game)


@rule
def nudge(game: CartPole) -> float:
    return rg.uniform(game, -0.05, 0.05)


@rule
def tick(game: CartPole, steer: float, unused: float) -> None:
    sin, cos = rg.sin(game.angle), rg.cos(game.angle)
    shove = (PUSH * steer + POLE_MASS * HALF_POLE * game.spin * game.spin * sin) / MASS
    turn = (GRAVITY * sin - cos * shove) / (HALF_POLE * (f32(4 / 3) - POLE_MASS * cos * cos / MASS))
    game.x += DT * game.speed
    game.angle += DT * game.spin
    game.speed += DT * (shove - POLE_MASS * HALF_POLE * turn * cos / MASS)
    game.spin += DT * turn
    game.score += 1
    if abs(game.angle) > FALLEN:
        game.phase, game.has_fallen = rg.OVER, True
    elif abs(game.x) > TRACK_END:
        game.phase, game.has_left = rg.OVER, True
    elif game.frame >= WINNING_FRAME:
        game.phase, game.is_success = rg.OVER, True


@rule
def observe(game: CartPole, out: np.ndarray) -> None:
    out[0], out[1], out[2], out[3] = game.x, game.speed, game.angle, game.spin


@rule
def describe(game: CartPole, table: np.ndarray) -> None:
    x, zero = f32(FIELD / 2) + PIXELS_A_METRE * game.x, f32(0)
    row = rg.put(table, 0, CART, x, TRACK_Y, PIXELS_A_METRE * DT * game.speed, zero, f32(24), zero)
    for bead in range(1, BEADS + 1):
        out = PIXELS_A_METRE * f32(2 * bead / BEADS) * HALF_POLE
        bead_x, bead_y = x + out * rg.sin(game.angle), f32(TRACK_Y) - out * rg.cos(game.angle)
        row = rg.put(table, row, POLE, bead_x, bead_y, zero, zero, f32(6), game.spin)


def expert(observation: np.ndarray) -> int:
    """Push the cart under the pole, and lean the pole towards the middle."""
    x, speed, angle, spin = observation
    return int(0.05 * x + 0.2 * speed + 2 * angle + spin > 0)


KINDS = {
    CART: rg.Kind("cart", "The player.", rg.SQUARE, (120, 160, 220)),
    POLE: rg.Kind("pole", "A point on the pole. `value` is the pole's spin.", rg.DISC, (230, 180, 110)),
}
CARTPOLE = rg.Game(
    title="CartPole",
    summary="Keep the pole up for 500 frames.",
    rules=rg.Rules(CartPole, reset, tick, observe, describe),
    settings=rg.offer(rg.EngineSettings, frameskip={"default": 1}),
    actions=[rg.Action("left", x=-1), rg.Action("right", x=1)],
    axes=[rg.Axis("push", "The force to the right, as a share of 10 N.")],
    features=[
        rg.Feature("x", -4.8, 4.8, "The cart's place, in metres."),
        rg.Feature("speed", -50, 50, "The cart's velocity, in metres a second."),
        rg.Feature("angle", -1, 1, "The pole's lean, in radians."),
        rg.Feature("spin", -50, 50, "The pole's angular velocity, in radians a second."),
    ],
    rows=1 + BEADS,
    look=rg.Look((10, 14, 30), KINDS, player=CART),
    longest_episode=lambda frameskip: WINNING_FRAME / frameskip,
    agents={"expert": expert},
    anchors=(20.85, 500.0),  # from raingym_agents.measure_anchors("RaingymCartPole-v0")
)
