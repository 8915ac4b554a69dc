"""The one way to ask any agent for its actions: in a batch of episodes, or in a single env."""

import inspect
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from raingym.envs.observations.dicts import rows_of
from raingym.policies.agent_info import AgentInfo
from raingym.policies.describe_agent import describe_agent, warn_of_missing_wrappers
from raingym.policies.preprocessing import Preprocessing


class BatchRunner:
    """An agent behind the preprocessing that it was trained with, for an env with these two spaces."""

    def __init__(self, info: AgentInfo, env_id: str, env_spaces: tuple[Any, Any], batched: bool = False) -> None:
        own, offered = getattr(info.agent, "action_space", None), env_spaces[1]
        if isinstance(own, spaces.Space) and _form(own) != _form(offered):
            raise ValueError(f"This agent's actions are {own}, and here {env_id} takes {offered}")
        self._agent, self._batched = info.agent, batched
        self._preprocess = Preprocessing(info, env_id, env_spaces[0])
        self._predict = getattr(info.agent, "predict", None)
        self._takes = _parameters(self._predict) if self._predict else set()
        self._forgets = getattr(info.agent, "stateless", False) if self._predict else not batched
        self.state: Any = None  # the agent's own, such as an LSTM's
        self.stacks: dict[str, Any] = {}

    def act(self, observations: Any, starting: np.ndarray, masks: Callable[[], Any], running: Any = None) -> np.ndarray:
        """An action for each row. An agent that keeps nothing for a row is asked only about the `running` ones."""
        rows = running if running is not None and self._forgets and not self.stacks else slice(None)
        count = len(starting[rows])
        observations = self._preprocess(rows_of(observations, rows), starting[rows], self.stacks)
        if self._predict is not None:
            offered = {"state": self.state, "episode_start": starting[rows], "deterministic": True}
            if "action_masks" in self._takes:
                offered["action_masks"] = None if (every := masks()) is None else every[rows]
            chosen = self._predict(observations, **{name: offered[name] for name in offered.keys() & self._takes})
            if isinstance(chosen, tuple):
                chosen, self.state = chosen
        elif self._batched:
            chosen = self._agent(observations)
        else:
            chosen = [np.asarray(self._agent(rows_of(observations, row))) for row in range(count)]
        if (chosen := np.asarray(chosen)).shape[:1] != (count,):
            raise ValueError(f"The agent got {count} observations, and gave actions of shape {chosen.shape}")
        actions = np.zeros((len(starting), *chosen.shape[1:]), chosen.dtype)
        actions[rows] = chosen
        return actions


class SingleEnvRunner:
    """Plays a single env, made with `env_keywords`, exactly as `evaluate` would have the agent play it."""

    def __init__(self, agent: Any, env: gymnasium.Env) -> None:
        info, env_spaces = describe_agent(agent), (env.observation_space, env.action_space)
        self._runner = BatchRunner(info, env.get_wrapper_attr("core").game.id, env_spaces)
        self._masks = lambda: env.get_wrapper_attr("action_masks")()[np.newaxis]
        warn_of_missing_wrappers(info, env, env_spaces)

    def act(self, observation: Any, first: bool) -> Any:
        """The action for this observation. Show it every one, and say which is the `first` of an episode."""
        return self._runner.act(rows_of(observation, np.newaxis), np.array([first]), self._masks)[0]


def _form(space: spaces.Space) -> tuple[Any, ...]:
    return type(space), space.shape, getattr(space, "n", None)


def _parameters(predict: Any) -> set[str]:
    """Which of Stable-Baselines3's keywords a `predict` takes."""
    parameters = inspect.signature(predict).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return {*parameters, *(("state", "episode_start", "deterministic") if takes_any else ())}
