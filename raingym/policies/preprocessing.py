"""The stage that does what `VecTransposeImage`, `VecFrameStack` and `VecNormalize` did in training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from raingym.policies.policy import Decide, Decision, Masks, Memory, Normalizer, Observations, Policy


class Stacking(NamedTuple):
    """How an array is transposed and then stacked."""

    transposes: bool = False
    axis: int = -1  # of a batch of frames: the one after the batch's, or the last
    depth: int = 1


Layer = tuple[Stacking | dict[str, Stacking], Normalizer | None]
Stacks = dict[tuple[int, str], np.ndarray]  # by layer and key


def fitted(policy: Policy, env_id: str, observations: spaces.Space, actions: spaces.Space) -> Policy:
    """The policy for an env with these spaces, or ValueError.

    The shapes tell where frames were stacked: before normalising, after it, or both.
    """
    if policy.action_space is not None and _form(policy.action_space) != _form(actions):
        raise ValueError(f"This agent's actions are {policy.action_space}, and here {env_id} takes {actions}")
    layers: list[Layer] = []
    space, source = observations, f"here those of {env_id}"
    for normalizer in policy.normalizers:
        layers.append((_stacking(space, normalizer.observation_space, source, "VecNormalize's"), normalizer))
        space, source = normalizer.observation_space, "those of its VecNormalize"
    if (wanted := policy.observation_space) is not None and _form(space) != _form(wanted):
        if policy.script_reads:
            raise ValueError(
                f"This agent was made for {policy.script_reads} observations of {_described(wanted)}, and these have "
                f"{_described(space)}. Give raingym_agents.make the env's keywords"
            )
        layers.append((_stacking(space, wanted, source, "agent's"), None))
    return replace(policy, decide=_Preprocessed(policy.decide, layers)) if layers else policy


@dataclass(frozen=True)
class _Preprocessed:
    """Its memory is the policy's own, and the stacks of earlier frames."""

    decide: Decide
    layers: Sequence[Layer]

    def __call__(self, observations: Observations, memory: Memory, starting: np.ndarray, masks: Masks) -> Decision:
        inner, earlier = memory or (None, Stacks())
        stacks: Stacks = {}

        def stacked(frames: np.ndarray, stacking: Stacking, name: tuple[int, str]) -> np.ndarray:
            frames = np.moveaxis(frames, -1, 1) if stacking.transposes else frames
            if stacking.depth == 1:
                return frames
            stacks[name] = _pushed(earlier.get(name), frames, stacking, starting)
            return stacks[name].copy()

        for number, (stacking, normalizer) in enumerate(self.layers):
            if isinstance(stacking, dict):
                observations = {key: stacked(observations[key], how, (number, key)) for key, how in stacking.items()}
            else:
                observations = stacked(observations, stacking, (number, ""))
            observations = observations if normalizer is None else normalizer.normalize_obs(observations)
        actions, inner = self.decide(observations, inner, starting, masks)
        return actions, (inner, stacks) if inner is not None or stacks else None


def _pushed(stack: np.ndarray | None, frames: np.ndarray, stacking: Stacking, starting: np.ndarray) -> np.ndarray:
    """A new stack with these frames last. Those from before an episode began are 0."""
    _, axis, depth = stacking
    if stack is None:
        stack = np.concatenate([np.zeros_like(frames)] * depth, axis)
    kept = np.split(stack, [frames.shape[axis]], axis)[1]
    stack = np.concatenate([kept, frames], axis)
    np.split(stack, [kept.shape[axis]], axis)[0][starting] = 0
    return stack


def _stacking(given: spaces.Space, wanted: spaces.Space, source: str, whose: str) -> Stacking | dict[str, Stacking]:
    if isinstance(given, spaces.Dict) and isinstance(wanted, spaces.Dict) and wanted.keys() <= given.keys():
        return {key: _stacking_of_array(given[key], wanted[key], source, whose) for key in wanted}
    return _stacking_of_array(given, wanted, source, whose)


def _stacking_of_array(given: spaces.Space, wanted: spaces.Space, source: str, whose: str) -> Stacking:
    if given.shape == wanted.shape and isinstance(given, spaces.Dict) == isinstance(wanted, spaces.Dict):
        return Stacking()
    if given.shape and wanted.shape and len(given.shape) == len(wanted.shape):
        for transposes in (False, True) if len(given.shape) == 3 else (False,):
            depths, rests = np.divmod(wanted.shape, np.roll(given.shape, int(transposes)))
            if not rests.any() and depths.prod() in (depths[0], depths[-1]):
                return Stacking(transposes, 1 if depths[0] > 1 else -1, int(depths.prod()))
    raise ValueError(
        f"This {whose} observations have {_described(wanted)}, and {source} have {_described(given)}. "
        "If it was trained with other env keywords, pass those. If under a wrapper, give evaluate() its `wrap`"
    )


def _form(space: spaces.Space) -> object:
    """What two spaces must share for a policy to serve both. Their bounds may differ."""
    if isinstance(space, spaces.Dict):
        return {key: _form(part) for key, part in space.items()}
    return type(space), space.shape, getattr(space, "n", None)


def _described(space: spaces.Space) -> str:
    return f"the keys {', '.join(space)}" if isinstance(space, spaces.Dict) else f"shape {space.shape}"
