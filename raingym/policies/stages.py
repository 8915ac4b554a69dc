"""Stages that adapt a policy's observations or actions, and those that fit a script to an env with other spaces."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from raingym.engine.actions import controls_of
from raingym.envs.core import Core
from raingym.envs.keywords import SPACE_KEYWORDS
from raingym.envs.observations.frame_type import IMAGES
from raingym.games.game import Game
from raingym.policies.policy import Decide, Decision, Masks, Memory, Observations, Policy


@dataclass(frozen=True)
class _Converted:
    decide: Decide
    see: Callable[[Observations], Observations] | None = None
    act: Callable[[np.ndarray], np.ndarray] | None = None

    def __call__(self, observations: Observations, memory: Memory, starting: np.ndarray, masks: Masks) -> Decision:
        actions, memory = self.decide(self.see(observations) if self.see else observations, memory, starting, masks)
        return self.act(actions) if self.act else actions, memory


def acting(policy: Policy, convert: Callable[[np.ndarray], np.ndarray]) -> Policy:
    """The policy, with its actions converted afterwards."""
    return replace(policy, decide=_Converted(policy.decide, act=convert))


def made_for(policy: Policy, env: Core) -> Policy:
    """The policy, declared to suit this env's spaces."""
    shaping = {name: getattr(env, name) for name in SPACE_KEYWORDS}
    return replace(policy, env_keywords=shaping, observation_space=env.observation_space, action_space=env.action_space)


def adapted(policy: Policy, own: Core, env: Core) -> Policy:
    """A policy for the env `own`, in one with continuous actions, shared spaces, more types or a deeper stack.

    It sees the newest frames of its own type, with no padding.
    """
    if env.observation_space != own.observation_space:
        axis = -3 if own.obs_type in IMAGES and own.channels_first else -1
        frame = own.observer.types.space.shape
        see = partial(_newest, str(own.obs_type), frame, axis, own.frame_stack, env.frame_stack)
        policy = replace(policy, decide=_Converted(policy.decide, see))
    if env.action_set.own_continuous and not own.continuous:
        policy = acting(policy, partial(as_axes, env.game))
    if env.shared_spaces != own.shared_spaces:
        policy = acting(policy, partial(env.action_set.from_own, continuous=env.action_set.own_continuous))
    return made_for(policy, env)


def as_axes(game: Game, choices: np.ndarray) -> np.ndarray:
    """The continuous actions that do the same as these discrete ones."""
    axes = controls_of(game.actions)[choices]
    axes[:, 2] = np.where(axes[:, 2], 1, -1)
    return np.ascontiguousarray(axes[:, : len(game.axes)])


def _newest(
    obs_type: str, frame: tuple[int, ...], axis: int, count: int, depth: int, observations: Observations
) -> np.ndarray:
    stacked = observations[obs_type] if isinstance(observations, dict) else observations
    unpadded = (slice(None), *map(slice, frame))
    return np.concatenate([each[unpadded] for each in np.split(stacked, depth, axis)[-count:]], axis)
