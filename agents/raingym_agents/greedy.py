"""The `greedy` agents: a reflex for each game, which reads the vector observation."""

import numpy as np

from raingym.games.boomshine.observe import GRID, TIME_UNIT
from raingym.games.flood.observe import DIRECTIONS, UNIT_X, UNIT_Y
from raingym.games.raindrop.state import MOVES, UPGRADES
from raingym_agents.base import Agent, length

LEFT, COAST, RIGHT = range(MOVES)
BRAKING, OVERSHOOT = 0.45, 0.3  # how much the catcher's speed counts beside a distance, by day and by night

CAUTION = 20  # how much any lack of room counts against a way
DRY_PULL = 0.5  # how much it counts that the way leads to ground that will stay dry
CIRCLE, CIRCLE_PULL = 0.6, 2  # the circle's radius, in the unit of `x` and `y`, and how hard it steers back to it

WAIT = 0
HOT, CROWD_HEAT, TIME_HEAT = 1.0, 3.0, 1.5  # the heat to wait for, and what each unit of `free` and `click_time` adds
LAST_CALL = 20  # frames: with no more than this, or one step, until the click expires, any cell will do


class Chaser(Agent):
    """It pushes towards the next drop that is still above the catcher, and brakes on the way."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        time, first, second, speed = self.read(observations, "drop0_time", "drop0_dx", "drop1_dx", "speed").T
        dx = np.where(time > 0, first, second)
        return self.as_actions(COAST + np.sign(dx - BRAKING * speed).astype(np.int64))


class Spender(Chaser):
    """In Story's shop it buys the first thing that it can afford."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        affordable = self.read(observations, *(f"can_buy_{name}" for name in UPGRADES))
        return np.where(affordable.any(axis=1), MOVES + affordable.argmax(axis=1), super().act(observations))


class Sweeper(Agent):
    """It sweeps from wall to wall. At night a fast catcher runs into more drops than it gets by chasing lit ones."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        x, speed = self.read(observations, "x", "speed").T
        return self.as_actions(np.where(x - OVERSHOOT * speed > 0, LEFT, RIGHT))


class Grabber(Agent):
    """It makes for the nearest prize, by a way that has room."""

    ENOUGH_ROOM = 0.45  # as the observation has it: a little more than one step

    def act(self, observations: np.ndarray) -> np.ndarray:
        room = self.read(observations, *(f"room_{way}" for way in DIRECTIONS))
        dry = self.read(observations, *(f"dry_near_{way}" for way in DIRECTIONS))
        x, y = self.heading(observations).T[..., np.newaxis]
        appeal = x * UNIT_X + y * UNIT_Y + DRY_PULL * dry - CAUTION * np.maximum(self.ENOUGH_ROOM - room, 0)
        return self.as_actions(1 + appeal.argmax(axis=1))  # action 0 is to stay

    def heading(self, observations: np.ndarray) -> np.ndarray:
        """The direction that it would take if there were no water, as columns of x and y."""
        return self.read(observations, "prize0_x", "prize0_y")


class Circler(Grabber):
    """While it sees no prize, it walks round the middle of the field, so that its lantern finds the next."""

    ENOUGH_ROOM = 0.75

    def heading(self, observations: np.ndarray) -> np.ndarray:
        x, y = self.read(observations, "x", "y").T
        outwards = CIRCLE_PULL * (CIRCLE - length(x, y))
        round_the_circle = np.column_stack([outwards * x - y, outwards * y + x])
        sees_prize = self.read(observations, "prize0_closeness") > 0
        return np.where(sees_prize, super().heading(observations), round_the_circle)


class Hottest(Agent):
    """It clicks the hottest cell once that is hot enough, and asks for less heat as time runs out."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        heat = observations[:, : GRID * GRID]
        free, time_left = self.read(observations, "free", "click_time").T
        is_hot = heat.max(axis=1) >= HOT + CROWD_HEAT * free + TIME_HEAT * time_left
        is_late = time_left * TIME_UNIT <= max(LAST_CALL, self.settings["frameskip"])
        return self.as_actions(np.where(is_hot | is_late, 1 + heat.argmax(axis=1), WAIT))
