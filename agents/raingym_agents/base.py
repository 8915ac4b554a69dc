"""What all our agents share: Stable-Baselines3's `predict`, for one observation or a batch."""

from typing import Any

import numpy as np

from raingym.engine.actions import controls_of
from raingym.envs.core import Core


class Agent:
    """An agent for one id. `obs_type` and `continuous` say how to make an env that suits it."""

    obs_type = "vector"
    stateless = True  # it remembers nothing about a row of the batch, so evaluation may leave ended episodes out

    def __init__(self, env_id: str, **keywords: Any) -> None:
        """`keywords` are those of the env that it will play in."""
        wanted = keywords.setdefault("obs_type", self.obs_type)
        if wanted != self.obs_type:
            raise ValueError(f"This agent needs obs_type={self.obs_type!r}, not {wanted!r}")
        core = Core(env_id, 1, **keywords)
        self.game, self.continuous, self.settings = core.game, core.continuous, core.settings(0)
        self.observation_space, self.action_space = core.observation_space, core.action_space
        self.controls = controls_of(self.game.actions)
        self._columns = {feature.name: column for column, feature in enumerate(self.game.features)}

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[np.ndarray, None]:
        """Return the actions, and None for the recurrent state."""
        observations, shape = np.asarray(observation), self.observation_space.shape
        if observations.shape == shape:
            return self.act(observations[np.newaxis])[0], None
        if observations.shape[1:] != shape:
            raise ValueError(
                f"This agent needs {self.game.id} observations of obs_type={self.obs_type!r}, with shape {shape}, "
                f"and got shape {observations.shape}"
            )
        return self.act(observations), None

    def act(self, observations: np.ndarray) -> np.ndarray:
        """One action for each observation in a batch."""
        raise NotImplementedError

    def read(self, vectors: np.ndarray, *names: str) -> np.ndarray:
        """These features of a batch of vector observations, a column for each."""
        return vectors[:, [self._columns[name] for name in names]]

    def as_actions(self, choices: np.ndarray) -> np.ndarray:
        """Discrete actions, or in a continuous env the actions that do the same."""
        if not self.continuous:
            return choices
        axes = self.controls[choices]
        axes[:, 2] = np.where(axes[:, 2], 1, -1)
        return np.ascontiguousarray(axes[:, : len(self.game.axes)])
