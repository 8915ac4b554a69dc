"""An agent from the file of a Stable-Baselines3 model."""

from pathlib import Path
from typing import Any

import numpy as np

from raingym import games
from raingym.envs.core import SPACE_KEYWORDS
from raingym.evaluation.agent_info import enter
from raingym.evaluation.players import Fitted
from raingym.evaluation.preprocessing import suited_keywords
from raingym_agents.base import Agent


class Model(Agent):
    """It takes the env's own observations, and always its best action. `env_keywords` says how to make its env."""

    def __init__(self, path: Path, env_id: str, vecnormalize: Any = None, **keywords: Any) -> None:
        self.entrant = entrant = enter(path, vecnormalize)  # by this, evaluation knows all that the file told
        chosen = {name: keywords[name] for name in SPACE_KEYWORDS if name in keywords}
        self.env_keywords = entrant.asks_for = suited_keywords(entrant, games.load(env_id), chosen)
        self.obs_type = self.env_keywords.get("obs_type", self.obs_type)
        super().__init__(env_id, **{**self.env_keywords, **keywords})
        self._fitted = Fitted(entrant, self.game.id, self.observation_space, self.action_space, batched=True)
        self.name, self.stateless = entrant.name, self._fitted.stateless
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
        batch = observations[np.newaxis] if single else observations
        starting = np.broadcast_to(np.asarray(episode_start, bool), len(batch)).copy()
        actions, state = self._fitted(batch, state, starting, action_masks)
        self._state = state if single else None
        return actions[0] if single else actions, state
