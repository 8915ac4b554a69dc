"""The one way to drive any agent: `Player` for a batch of episodes, and `Pilot` for a single env."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from raingym import games
from raingym.evaluation import preprocessing
from raingym.evaluation.agent_info import Entrant, enter


def env_keywords(agent: Any, env_id: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The `given` keywords, completed to make an env that suits the agent. It warns of any other training settings."""
    entrant, game = enter(agent), games.load(env_id)
    keywords = preprocessing.suited_keywords(entrant, game, given)
    preprocessing.caution_settings(entrant, game, keywords)
    return keywords


class Fitted:
    """An agent behind the preprocessing that it was trained with. It takes batches, and keeps nothing itself."""

    def __init__(self, entrant: Entrant, env_id: str, seen: spaces.Space, acts: spaces.Space, batched: bool) -> None:
        self._agent, self._batched = entrant.agent, batched
        self._steps = preprocessing.steps_for(entrant, env_id, seen, acts)
        self._predict = getattr(self._agent, "predict", None)
        self._takes = _parameters(self._predict)
        self.takes_masks = "action_masks" in self._takes
        forgets = getattr(self._agent, "stateless", False) if self._predict else not batched
        # Any other agent may remember something for each row, so its batch must keep its shape.
        self.stateless = forgets and not any(step.remembers for step in self._steps)

    def __call__(self, observations: Any, state: Any, starting: np.ndarray, masks: Any) -> tuple[np.ndarray, Any]:
        """The actions, and the state to pass back next time. At first that is None."""
        own, *stacks = state or [None] * (1 + len(self._steps))
        for index, step in enumerate(self._steps):
            observations, stacks[index] = step(observations, stacks[index], starting)
        if self._predict is not None:
            offered = {"state": own, "episode_start": starting, "deterministic": True, "action_masks": masks}
            actions = self._predict(observations, **{name: offered[name] for name in offered.keys() & self._takes})
            if isinstance(actions, tuple):
                actions, own = actions
        elif self._batched:
            actions = self._agent(observations)
        else:
            actions = [np.asarray(self._agent(rows_of(observations, row))) for row in range(len(starting))]
        actions = np.asarray(actions)
        if actions.shape[:1] != starting.shape:
            raise ValueError(f"The agent got {len(starting)} observations, and gave actions of shape {actions.shape}")
        return actions, None if own is None and all(stack is None for stack in stacks) else (own, *stacks)


class Player:
    """Asks an agent for one batch's actions, step after step."""

    def __init__(self, agent: Fitted, masks: Callable[[], np.ndarray]) -> None:
        self._agent, self._masks = agent, masks
        self._state: Any = None

    def act(self, observations: Any, running: np.ndarray, starting: np.ndarray) -> np.ndarray:
        rows = running if self._agent.stateless and not running.all() else slice(None)
        masks = self._masks()[rows] if self._agent.takes_masks else None
        some, self._state = self._agent(rows_of(observations, rows), self._state, starting[rows], masks)
        actions = np.zeros((len(running), *some.shape[1:]), some.dtype)
        actions[rows] = some
        return actions


class Pilot:
    """Plays a single env, made with `env_keywords`, exactly as `evaluate` would have the agent play it."""

    def __init__(self, agent: Any, env: gymnasium.Env) -> None:
        entrant, both = enter(agent), (env.observation_space, env.action_space)
        fitted = Fitted(entrant, env.get_wrapper_attr("core").game.id, *both, batched=False)
        preprocessing.caution_wrappers(entrant, env, *both)
        self._player = Player(fitted, lambda: env.get_wrapper_attr("action_masks")()[np.newaxis])

    def act(self, observation: Any, first: bool) -> Any:
        """The action for this observation. Show it every one, and say which is the `first` of an episode."""
        return self._player.act(rows_of(observation, np.newaxis), np.ones(1, bool), np.array([first]))[0]


def rows_of(observations: Any, rows: Any) -> Any:
    """Index a batch of observations, which may be a Dict or a Tuple of arrays."""
    if isinstance(observations, dict):
        return {key: rows_of(part, rows) for key, part in observations.items()}
    if isinstance(observations, tuple):
        return tuple(rows_of(part, rows) for part in observations)
    return np.asarray(observations)[rows]


def _parameters(predict: Any) -> set[str]:
    """Which of Stable-Baselines3's keywords a `predict` takes."""
    if predict is None:
        return set()
    parameters = inspect.signature(predict).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return {*parameters, *(("state", "episode_start", "deterministic") if takes_any else ())}
