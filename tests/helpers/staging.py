"""Setting a scene by hand, for the tests of single rules."""

import gymnasium as gym
import numpy as np

from raingym.engine.scene import Scene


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
        vector = self.env.core.batch.vectors(self.env.core.batch.everyone)[0]
        return vector[[feature.name for feature in self.env.core.game.features].index(name)]

    def looks(self):
        """The present scene in each observation type."""
        state, seen = self.env.get_state(), {}
        for obs_type in ("vector", "entities", "pixels"):
            other = gym.make(state.id, obs_type=obs_type).unwrapped
            other.reset()
            seen[obs_type] = other.set_state(state).tobytes()
        return seen
