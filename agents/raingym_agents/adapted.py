"""A scripted or shipped agent in an env with shared spaces, or with several types of observation."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from raingym import games
from raingym.checks import is_sequence, true_or_false
from raingym.envs.keywords import SPACE_KEYWORDS, recorded_on
from raingym_agents.base import Agent


def needs_adapting(keywords: Mapping[str, Any]) -> bool:
    return true_or_false("shared_spaces", keywords.get("shared_spaces", False)) or is_sequence(keywords.get("obs_type"))


class Adapted(Agent):
    """The script sees its own type of observation, with no padding, and its actions are translated for the env."""

    def __init__(self, make_script: Callable[..., Agent], env_id: str, /, **keywords: Any) -> None:
        own: dict[str, Any] = keywords | {"shared_spaces": False}
        if keywords.get("shared_spaces") and not games.load(env_id).axes:
            own["continuous"] = False
        types = list(own.pop("obs_type")) if is_sequence(own.get("obs_type")) else None
        self._script = script = make_script(**own)
        if types and script.obs_type not in types:
            self._script = script = make_script(**own, obs_type=types[0])  # only `random` will take that
        shaping = recorded_on(script.action_space)[0] | keywords
        self.name, self.stateless, self.obs_type = script.name, script.stateless, shaping["obs_type"]
        super().__init__(env_id, **{name: shaping[name] for name in SPACE_KEYWORDS})
        self._frame = self.observation_space[script.obs_type] if types else self.observation_space
        is_padded_only = script.obs_type != "tokens" and (shaping["frame_stack"] == 1 or script.obs_type != "vector")
        if self._frame != script.observation_space and not is_padded_only and script.name != "random":
            raise ValueError(f"The {script.name} agent of {env_id} cannot read its observations with shared spaces")

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[np.ndarray, Any]:
        script, shape = self._script, self._frame.shape
        frames = np.asarray(observation[script.obs_type] if isinstance(observation, Mapping) else observation)
        if frames.shape[-len(shape) :] != shape:
            raise ValueError(f"This agent needs {script.obs_type} observations of shape {shape}, not {frames.shape}")
        unpadded: Any = (..., *map(slice, script.observation_space.shape))
        actions, state = script.predict(np.ascontiguousarray(frames[unpadded]), state, episode_start, deterministic)
        return self.action_set.from_own(actions, script.continuous), state
