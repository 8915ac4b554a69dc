"""Agents from outside this package, with the `predict` of ours: saved models, users' code, and a game's own scripts."""

import copy
import dataclasses
from typing import Any

import numpy as np
from gymnasium import spaces

from raingym import games
from raingym.envs.keywords import SPACE_KEYWORDS
from raingym.envs.observations.dicts import for_each, rows_of
from raingym.policies.describe_agent import describe_agent
from raingym.policies.guess_keywords import guess_keywords
from raingym.policies.runner import BatchRunner
from raingym_agents.base import Agent


class OutsideAgent(Agent):
    """Any agent that `evaluate` takes. `env_keywords` says how to make its env. Given single frames, it stacks them."""

    def __init__(self, agent: Any, name: str, env_id: str, /, vecnormalize: Any = None, **keywords: Any) -> None:
        info = describe_agent(agent, vecnormalize)
        known = info.env_keywords | {key: keywords[key] for key in SPACE_KEYWORDS if key in keywords}
        self.env_keywords, self.name = guess_keywords(info, games.load(env_id), known), name or info.name
        # Evaluation plays the agent itself, from this, and does not call `predict`.
        self.agent_info = dataclasses.replace(info, name=self.name, env_keywords=self.env_keywords)
        self.obs_type = self.env_keywords.get("obs_type", self.obs_type)
        self.stateless = not hasattr(info.agent, "predict")
        super().__init__(env_id, **{**self.env_keywords, **keywords})
        self._runners: dict[str, BatchRunner] = {}
        self._shapes = for_each(
            lambda box: box.shape, getattr(self.observation_space, "spaces", self.observation_space)
        )
        self._runner(self._shapes)  # which refuses a model that does not fit
        self._state: Any = None

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[np.ndarray, Any]:
        given = for_each(np.asarray, observation)
        single = _first(given).ndim == len(_first(self._shapes))
        batch = rows_of(given, np.newaxis) if single else given
        if single and state is None and episode_start is None:
            state = self._state  # a plain loop over one env passes no state back
        runner = self._runner(for_each(lambda part: part.shape[1:], batch))
        runner.state, runner.stacks = copy.deepcopy(state) or (None, {})
        starting = np.broadcast_to(np.asarray(episode_start, bool), len(_first(batch))).copy()
        actions = runner.act(batch, starting, lambda: action_masks)
        state = (runner.state, runner.stacks) if runner.state is not None or runner.stacks else None
        self._state = state if single else None
        return actions[0] if single else actions, state

    def _runner(self, shapes: Any) -> BatchRunner:
        if (key := repr(shapes)) not in self._runners:
            boxes = for_each(lambda shape: spaces.Box(0, 1, shape), shapes)
            env_spaces = spaces.Dict(boxes) if isinstance(boxes, dict) else boxes, self.action_space
            self._runners[key] = BatchRunner(self.agent_info, self.game.id, env_spaces)
        return self._runners[key]


def _first(parts: Any) -> Any:
    return parts[min(parts)] if isinstance(parts, dict) else parts


class GameAgent(Agent):
    """One of `Game.agents`. Like our scripts, it refuses other observations, and can play with continuous actions."""

    def __init__(self, name: str, env_id: str, /, **keywords: Any) -> None:
        self._script = script = OutsideAgent(games.load(env_id).load_agent(name), name, env_id)
        self.name, self.obs_type, self.stateless = name, script.obs_type, script.stateless
        super().__init__(env_id, **{**script.env_keywords, **keywords})
        if self.observation_space != script.observation_space or script.continuous > self.continuous:
            raise ValueError(f"The {name} agent of {env_id} takes {script.observation_space} and {script.action_space}")

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[np.ndarray, Any]:
        actions, state = self._script.predict(observation, state, episode_start, deterministic, action_masks)
        if self.continuous and not self._script.continuous:
            actions = self.as_actions(np.ravel(actions)).reshape(*np.shape(actions), -1)
        return actions, state
