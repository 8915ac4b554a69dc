"""Stable-Baselines3's `predict`, for any policy."""

from typing import Any

import numpy as np
from gymnasium import spaces

from raingym.envs.observations.dicts import for_each, rows_of
from raingym.policies.policy import Decide, Memory, Observations, Policy
from raingym.policies.preprocessing import fitted


class Predictor:
    """An agent for one id, as `raingym_agents.make` returns it. `env_keywords` say how to make an env that suits it."""

    def __init__(self, policy: Policy, env_id: str, observations: spaces.Space, actions: spaces.Space) -> None:
        """The spaces are those of that env."""
        self._policy, self._env_id = policy, env_id
        self.name, self.stateless, self.env_keywords = policy.name, policy.stateless, dict(policy.env_keywords)
        self.obs_type = self.env_keywords.get("obs_type", "vector")
        self.continuous = isinstance(actions, spaces.Box)
        self.observation_space, self.action_space = observations, actions
        shapes = for_each(lambda box: box.shape, getattr(observations, "spaces", observations))
        self._axes = len(_first(shapes))
        self._by_shapes: dict[str, Decide] = {}
        self._decide_for(shapes)  # which refuses a model that does not fit
        self._unreturned: dict[int, Memory] = {}  # by the size of the last batch

    def as_policy(self) -> Policy:
        return self._policy

    def reset(self) -> None:
        """Forget the episodes under way, in a loop that passes no `state` back."""
        self._unreturned = {}

    def predict(
        self,
        observation: Observations,
        state: Memory = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[np.ndarray, Memory]:
        """The action for one observation, or the actions for a batch, and the `state` to pass with the next.

        It forgets the rows where `episode_start` is true. A model trained on stacked frames stacks single ones.
        """
        given = for_each(np.asarray, observation)
        is_single = _first(given).ndim <= self._axes
        batch = rows_of(given, np.newaxis) if is_single else given
        starting = np.zeros(len(_first(batch)), bool)
        if episode_start is not None:
            if np.size(episode_start) not in (1, len(starting)):
                raise ValueError(
                    f"episode_start must have one value for each observation, so {len(starting)}, "
                    f"not {np.size(episode_start)}"
                )
            starting[:] = np.ravel(episode_start)
        elif state is None:
            starting[:], state = len(starting) not in self._unreturned, self._unreturned.get(len(starting))
        masks = None if action_masks is None else np.reshape(action_masks, (len(starting), -1))
        decide = self._decide_for(for_each(lambda part: part.shape[1:], batch))
        actions, state = decide(batch, state, starting, lambda: masks)
        if not self._policy.script_reads:  # a script forgets unless it is given its state, and so does a model's batch
            self._unreturned = {len(starting): state if is_single or self._policy.one_at_a_time else None}
        return actions[0] if is_single else actions, state

    def _decide_for(self, shapes: tuple[int, ...] | dict[str, tuple[int, ...]]) -> Decide:
        if (key := repr(shapes)) not in self._by_shapes:
            boxes = for_each(lambda shape: spaces.Box(0, 1, shape), shapes)
            given = spaces.Dict(boxes) if isinstance(boxes, dict) else boxes
            self._by_shapes[key] = fitted(self._policy, self._env_id, given, self.action_space).decide
        return self._by_shapes[key]


def _first(parts: Any) -> Any:
    return parts[min(parts)] if isinstance(parts, dict) else parts
