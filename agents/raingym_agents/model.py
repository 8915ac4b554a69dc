"""An agent from the file of a Stable-Baselines3 model."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np

from raingym import games
from raingym.benchmark import models
from raingym_agents.base import Agent


class Model(Agent):
    """`env_keywords` says how to make its env. It always takes its best action, as evaluation does."""

    def __init__(self, path: Path, env_id: str, **keywords: Any) -> None:
        policy = models.load_policy(path)
        needed = models.env_keywords(policy, games.load(env_id))
        self.obs_type = needed.get("obs_type", self.obs_type)
        self.env_keywords = {name: keywords.get(name, value) for name, value in needed.items()}
        super().__init__(env_id, **{**needed, **keywords})
        self._policy = models.fit(policy, self.game.id, self.observation_space, self.action_space)
        self.stateless = self._policy is policy and not hasattr(policy, "lstm_actor")
        self._masked = "action_masks" in inspect.signature(self._policy.predict).parameters
        self._state: Any = None

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[np.ndarray, Any]:
        observations = np.asarray(observation)
        single = observations.shape == self.observation_space.shape
        if not single and observations.shape[1:] != self.observation_space.shape:
            return super().predict(observations)  # which says what is wrong
        if single and state is None and episode_start is None:
            state = self._state  # a plain loop over one env passes no state back
        masks = {"action_masks": action_masks} if self._masked else {}
        batch = observations[np.newaxis] if single else observations
        starts = None if episode_start is None else np.atleast_1d(episode_start)
        actions, state = self._policy.predict(batch, state, starts, deterministic=True, **masks)
        self._state = state if single else None
        return actions[0] if single else actions, state
