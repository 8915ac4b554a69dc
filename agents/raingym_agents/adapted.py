"""A scripted or shipped agent in an env with shared spaces, several types of observation or a frame stack."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from raingym import games
from raingym.checks import is_sequence, true_or_false, whole_number
from raingym.envs.keywords import SPACE_KEYWORDS, recorded_on
from raingym.envs.observations.frame_stack import MAX_FRAMES
from raingym.envs.observations.frame_type import IMAGES
from raingym_agents.base import Agent


def needs_adapting(keywords: Mapping[str, Any]) -> bool:
    is_shared = true_or_false("shared_spaces", keywords.get("shared_spaces", False))
    is_stacked = whole_number("frame_stack", keywords.get("frame_stack", 1), 1, MAX_FRAMES) > 1
    return is_shared or is_stacked or is_sequence(keywords.get("obs_type"))


class Adapted(Agent):
    """The script sees the newest frames of its own type, with no padding. Its actions are translated for the env."""

    def __init__(self, make_script: Callable[..., Agent], env_id: str, /, **keywords: Any) -> None:
        own: dict[str, Any] = keywords | {"shared_spaces": False}
        own.pop("frame_stack", None)
        if keywords.get("shared_spaces") and not games.load(env_id).axes:
            own["continuous"] = False
        types = list(own.pop("obs_type")) if is_sequence(own.get("obs_type")) else None
        self._script = script = make_script(**own)
        if types and script.obs_type not in types:
            self._script = script = make_script(**own, obs_type=types[0])  # only `random` will take that
        its_own = recorded_on(script.action_space)[0]
        shaping = its_own | keywords
        self.name, self.stateless, self.obs_type = script.name, script.stateless, shaping["obs_type"]
        super().__init__(env_id, **{name: shaping[name] for name in SPACE_KEYWORDS})
        self._frame = self.observation_space[script.obs_type] if types else self.observation_space
        if script.obs_type == "tokens" and shaping["shared_spaces"] and script.name != "random":
            raise ValueError(f"The {script.name} agent of {env_id} reads its game's own tokens, not the shared ones")
        self._depth, self._own_depth = shaping["frame_stack"], its_own["frame_stack"]
        self._axis = -3 if script.obs_type in IMAGES and shaping["channels_first"] else -1
        one_frame = list(script.observation_space.shape)
        one_frame[self._axis] //= self._own_depth
        self._unpadded: Any = (..., *map(slice, one_frame))

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[np.ndarray, Any]:
        script, shape = self._script, self._frame.shape
        frames = np.asarray(observation[script.obs_type] if isinstance(observation, Mapping) else observation)
        if frames.shape[-len(shape) :] != shape:
            raise ValueError(f"This agent needs {script.obs_type} observations of shape {shape}, not {frames.shape}")
        newest = np.split(frames, self._depth, self._axis)[-self._own_depth :]
        seen = np.concatenate([frame[self._unpadded] for frame in newest], self._axis)
        actions, state = script.predict(seen, state, episode_start, deterministic)
        return self.action_set.from_own(actions, script.continuous), state
