"""An agent from the file of a Stable-Baselines3 model."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from raingym import games
from raingym.envs.core import SPACE_KEYWORDS
from raingym.evaluation.describe_agent import describe_agent
from raingym.evaluation.guess_keywords import guess_keywords
from raingym.evaluation.runner import BatchRunner
from raingym_agents.base import Agent


class SavedModel(Agent):
    """It takes its best action. `env_keywords` says how to make its env. Given single frames, it stacks them."""

    stateless = False

    def __init__(self, path: Path, env_id: str, vecnormalize: Any = None, **keywords: Any) -> None:
        self.agent_info = info = describe_agent(path, vecnormalize)  # evaluation uses this, and not `predict`
        known = info.env_keywords | {name: keywords[name] for name in SPACE_KEYWORDS if name in keywords}
        self.env_keywords = info.env_keywords = guess_keywords(info, games.load(env_id), known)
        self.name, self.obs_type = info.name, self.env_keywords.get("obs_type", self.obs_type)
        super().__init__(env_id, **{**self.env_keywords, **keywords})
        self._runners: dict[tuple[int, ...], BatchRunner] = {}
        self._runner(self.observation_space.shape)  # which refuses a model that does not fit
        self._state: Any = None

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[np.ndarray, Any]:
        single = np.ndim(observation) == len(self.observation_space.shape)
        batch = np.asarray(observation)[np.newaxis] if single else np.asarray(observation)
        if single and state is None and episode_start is None:
            state = self._state  # a plain loop over one env passes no state back
        runner = self._runner(batch.shape[1:])
        runner.state, runner.stacks = copy.deepcopy(state) or (None, {})
        starting = np.broadcast_to(np.asarray(episode_start, bool), len(batch)).copy()
        actions = runner.act(batch, starting, lambda: action_masks)
        state = (runner.state, runner.stacks) if runner.state is not None or runner.stacks else None
        self._state = state if single else None
        return actions[0] if single else actions, state

    def _runner(self, shape: tuple[int, ...]) -> BatchRunner:
        if shape not in self._runners:
            env_spaces = spaces.Box(0, 1, shape), self.action_space
            self._runners[shape] = BatchRunner(self.agent_info, self.game.id, env_spaces)
        return self._runners[shape]
