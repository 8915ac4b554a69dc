"""Setting a scene by hand, for the tests of single rules."""

import gymnasium as gym
import numpy as np

from raingym.engine.scene import Scene
from raingym.envs.observations.observer import Observer


def vectors_of(batch):
    """The vector observations of a batch, whatever kind its env gives."""
    return Observer(batch.spec).frames(batch, batch.everyone)


DRY = {"min_gap": 600, "max_gap": 600, "lightning_rate": 0}  # a Raindrop sky in which nothing new happens


class Stage:
    """One env that plays a frame a step, with its record open to the test."""

    def __init__(self, env_id, seed=0, options=None, **keywords):
        self.env = gym.make(env_id, **{"frameskip": 1, **keywords}).unwrapped
        self.observation, self.info = self.env.reset(seed=seed, options=options)
        self.game = self.env.core.batch.games.view(np.recarray)[0]
        self.over = False

    @property
    def scene(self):
        return Scene(self.env.core.table(0))

    def play(self, action, steps=1):
        """Repeat an action, stopping early at the end. Return the rewards."""
        rewards = []
        while len(rewards) < steps and not self.over:
            self.observation, reward, self.over, _, self.info = self.env.step(action)
            rewards.append(reward)
        return rewards

    def feature(self, name):
        vector = vectors_of(self.env.core.batch)[0]
        return vector[[feature.name for feature in self.env.core.game.features].index(name)]

    def looks(self):
        """The present scene in each observation type."""
        state, seen = self.env.get_state(), {}
        for obs_type in ("vector", "entities", "pixels"):
            other = gym.make(state.id, obs_type=obs_type).unwrapped
            other.reset()
            seen[obs_type] = other.set_state(state).tobytes()
        return seen


def with_drops(stage, *drops, speed=1.0):
    """Raindrop with just these drops, given as (x, y)."""
    game, count = stage.game, len(drops)
    game.drop_x[:count], game.drop_y[:count] = np.transpose(drops)
    game.drop_speed[:count], game.drop_count = speed, count
    return stage


def flood_stage(puddles=((20, 20),), prizes=(), env_id="Flood-v0", **keywords):
    """The player at (320, 320), among still puddles that do not grow at level 0 unless the test says so."""
    calm = {"drifters": 0, "pulsers": 0} if env_id == "FloodStorm-v0" else {}
    stage = Stage(env_id, **{"puddles": len(puddles), "growth": 0, **calm, **keywords})
    game = stage.game
    game.puddle_x[: len(puddles)], game.puddle_y[: len(puddles)] = zip(*puddles, strict=True)
    game.prize_count, game.prize_afloat[:] = len(prizes), 0
    for n, (x, y, sort) in enumerate(prizes):
        game.prize_x[n], game.prize_y[n], game.prize_sort[n] = x, y, sort
    return stage


def painted(painter, tables, episode_seeds=None):
    """The images of entity tables that no game need have made."""
    images, tables = np.empty((len(tables), *painter.shape), np.uint8), np.ascontiguousarray(tables, np.float32)
    for table, seed, image in zip(tables, episode_seeds or [0] * len(tables), images, strict=True):
        painter.converter()(painter.style, table, np.zeros(0, np.uint8), seed, image.ravel())
    return images
