"""From an env's observations to an agent's: what `VecTransposeImage`, `VecFrameStack` and `VecNormalize` did."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from raingym.envs.observations.frame_stack import Stack
from raingym.policies.agent_info import AgentInfo


class Stacking(NamedTuple):
    """How an array is transposed and then stacked."""

    transposes: bool = False
    axis: int = -1  # of one frame: its first or its last
    depth: int = 1


class Preprocessing:
    """The shapes tell where frames were stacked: before normalising, after it, or both. ValueError if none fits."""

    def __init__(self, info: AgentInfo, env_id: str, space: spaces.Space) -> None:
        self._stages, source = [], f"here those of {env_id}"
        for normalizer in info.normalizers:
            self._stages.append((_stacking(space, normalizer.observation_space, source, "VecNormalize's"), normalizer))
            space, source = normalizer.observation_space, "those of its VecNormalize"
        if isinstance(wanted := getattr(info.agent, "observation_space", None), spaces.Space):
            self._stages.append((_stacking(space, wanted, source, "agent's"), None))

    def __call__(self, observations: Any, starting: np.ndarray, stacks: dict[str, Stack]) -> Any:
        """`stacks` holds the earlier frames. It is empty at first, and is brought up to date."""
        for stage, (stacking, normalizer) in enumerate(self._stages):
            observations = _stacked(observations, stacking, starting, stacks, str(stage))
            observations = observations if normalizer is None else normalizer.normalize_obs(observations)
        return observations


def _stacked(frames: Any, stacking: Any, starting: np.ndarray, stacks: dict[str, Stack], name: str) -> Any:
    if isinstance(stacking, dict):
        return {key: _stacked(frames[key], each, starting, stacks, f"{name} {key}") for key, each in stacking.items()}
    frames = np.moveaxis(frames, -1, 1) if stacking.transposes else frames
    if stacking.depth == 1:
        return frames
    if name not in stacks:
        frame = spaces.Box(0, 1, frames.shape[1:], frames.dtype)
        stacks[name] = Stack(frame, len(frames), stacking.depth, stacking.axis)
    stacks[name].frames[starting] = 0
    stacks[name].push(np.ascontiguousarray(frames))
    return stacks[name].frames.copy()


def _stacking(given: spaces.Space, wanted: spaces.Space, source: str, whose: str) -> Stacking | dict[str, Any]:
    if isinstance(given, spaces.Dict) and isinstance(wanted, spaces.Dict) and wanted.keys() <= given.keys():
        return {key: _stacking(given[key], wanted[key], source, whose) for key in wanted}
    if given.shape == wanted.shape and isinstance(given, spaces.Dict) == isinstance(wanted, spaces.Dict):
        return Stacking()
    if given.shape and wanted.shape and len(given.shape) == len(wanted.shape):
        for transposes in (False, True) if len(given.shape) == 3 else (False,):
            depths, rests = np.divmod(wanted.shape, np.roll(given.shape, int(transposes)))
            if not rests.any() and depths.prod() in (depths[0], depths[-1]):
                return Stacking(transposes, 0 if depths[0] > 1 else -1, int(depths.prod()))
    raise ValueError(
        f"This {whose} observations have {_described(wanted)}, and {source} have {_described(given)}. "
        "If it was trained with other env keywords, pass those. If under a wrapper, give evaluate() its `wrap`"
    )


def _described(space: spaces.Space) -> str:
    return f"the keys {', '.join(space)}" if isinstance(space, spaces.Dict) else f"shape {space.shape}"
