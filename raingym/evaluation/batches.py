"""The native batch, or a caller's wrapped single envs, behind the one shape that evaluation drives."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np

from raingym.envs.core import Core
from raingym.envs.observations.dicts import rows_of
from raingym.envs.standing import Standing
from raingym.envs.vector import VectorEnv
from raingym.evaluation.learning_wrappers import Witness
from raingym.policies.calls import copy_of
from raingym.policies.policy import Observations

Wrap = Callable[[Any], Any]
StepAlone = Callable[[Any], tuple[Observations, bool]]  # from the only slot's action to what it sees, and its end


class NativeBatch:
    """Episodes in the native batch, under a vector wrapper if there is one."""

    def __init__(self, env_id: str, count: int, keywords: Mapping[str, Any], wrap: Wrap | None = None) -> None:
        native = VectorEnv(env_id, count, **{**keywords, "copy": True})  # an agent may keep what it has seen
        self.env: Any = wrap(native) if wrap else native
        self.spaces = self.env.single_observation_space, self.env.single_action_space
        self.core, self.close = _core_of(self.env, env_id), self.env.close
        self._played, self._is_wrapped = self.env, wrap is not None

    def witnesses(self, count: int) -> list[Witness]:
        """From now on, these watch so many of the first slots."""
        self._played = Witness(self.env, min(count, self.core.batch.size))
        return [self._played]

    def reset(self, seeds: list[int]) -> Observations:
        if self._is_wrapped:
            return self._played.reset(options={"episode_seed": seeds})[0]
        self.core.reset(self.core.batch.everyone, None, {"episode_seed": seeds})  # with no info, as in `step_one`
        return self.core.observe(self.core.batch.everyone)

    def step(self, actions: np.ndarray, running: np.ndarray) -> tuple[Observations, np.ndarray]:
        observations, _, terminated, truncated, _ = self._played.step(actions)
        return observations, terminated | truncated

    def first_of(self, observations: Observations) -> Observations:
        return rows_of(observations, 0)

    @functools.cached_property
    def step_alone(self) -> StepAlone:
        if not self._is_wrapped and self.core.render_mode is None:
            return self.core.step_one

        def step(action: Any) -> tuple[Observations, bool]:
            observations, _, terminated, truncated, _ = self._played.step(copy_of(action)[np.newaxis])
            return rows_of(observations, 0), terminated[0] or truncated[0]

        return step

    def standing(self, slot: int) -> Standing:
        return _standing(self.env, self.core, slot, self._is_wrapped)

    def masks(self) -> np.ndarray:
        layer = self.env
        while not hasattr(layer, "action_masks"):
            layer = layer.env
        return layer.action_masks()


class WrappedSingles:
    """Episodes in single envs, each under the caller's wrapper. One that has ended is left as it is."""

    def __init__(self, first: Any, env_id: str, count: int, keywords: Mapping[str, Any], wrap: Wrap) -> None:
        self._envs = [first, *(wrap(single_env(env_id, keywords)) for _ in range(count - 1))]
        self._cores, self._played = [_core_of(env, env_id) for env in self._envs], list(self._envs)
        self.env, self.core, self.spaces = first, self._cores[0], (first.observation_space, first.action_space)

    def witnesses(self, count: int) -> list[Witness]:
        self._played[:count] = witnesses = [Witness(env) for env in self._envs[:count]]
        return witnesses

    def reset(self, seeds: list[int]) -> Observations:
        # `seed` is for wrappers that draw random numbers. The episode itself comes from the option.
        pairs = zip(self._played, seeds, strict=True)
        self._seen = [env.reset(seed=seed, options={"episode_seed": seed})[0] for env, seed in pairs]
        return _batched(self._seen)

    def step(self, actions: np.ndarray, running: np.ndarray) -> tuple[Observations, np.ndarray]:
        ended = np.zeros(len(running), bool)
        for slot in np.flatnonzero(running):
            self._seen[slot], _, terminated, truncated, _ = self._played[slot].step(actions[slot])
            ended[slot] = terminated or truncated
        return _batched(self._seen), ended

    def first_of(self, observations: Observations) -> Observations:
        return self._seen[0]  # as the wrapper gave it, which need not be an array

    def step_alone(self, action: Any) -> tuple[Observations, bool]:
        observation, _, terminated, truncated, _ = self._played[0].step(action)
        return observation, terminated or truncated

    def standing(self, slot: int) -> Standing:
        return _standing(self._envs[slot], self._cores[slot], 0)

    def masks(self) -> np.ndarray:
        return np.array([env.get_wrapper_attr("action_masks")() for env in self._envs])

    def close(self) -> None:
        for env in self._envs:
            env.close()


Batch = NativeBatch | WrappedSingles


def make_batch(env_id: str, count: int, keywords: Mapping[str, Any], wrap: Wrap | None) -> Batch:
    """`wrap` gets single envs. If it refuses one, as Gymnasium's vector wrappers do, it gets the native batch."""
    if wrap is None:
        return NativeBatch(env_id, count, keywords)
    single = single_env(env_id, keywords)
    try:
        first = wrap(single)
    except (TypeError, AssertionError, AttributeError) as refusal:
        try:
            return NativeBatch(env_id, count, keywords, wrap)
        except (TypeError, AssertionError, AttributeError):
            raise refusal from None
    if isinstance(first, gymnasium.vector.VectorEnv):  # a vector wrapper that does not check what it is given
        return NativeBatch(env_id, count, keywords, wrap)
    if not isinstance(first, gymnasium.Env):
        raise TypeError(f"wrap must return a Gymnasium env, and it returned {type(first).__name__}")
    return WrappedSingles(first, env_id, count, keywords, wrap)


def single_env(env_id: str, keywords: Mapping[str, Any]) -> gymnasium.Env:
    own = {name: value for name, value in keywords.items() if name not in ("num_threads", "copy")}
    cap = own.pop("max_episode_steps", None)
    return gymnasium.make(env_id, max_episode_steps=cap, disable_env_checker=True, **own)


def _core_of(env: Any, env_id: str) -> Core:
    core = getattr(env.unwrapped, "core", None)
    if not isinstance(core, Core) or core.game.id != env_id:
        raise ValueError(f"wrap must wrap the {env_id} env that it is given, and it returned {env}")
    return core


def _standing(env: Any, first_core: Core, slot: int, is_wrapped: bool = True) -> Standing:
    core = _core_of(env, first_core.game.id)
    standing = core.standing(slot)
    more = [] if core is first_core else ["the env was replaced"]  # a wrapper can rewind a game by swapping in a copy
    if ranges := core.settings(slot).get("randomize"):
        more.append(f"randomize draws {', '.join(ranges)}")
    return standing._replace(interventions=(*(standing.interventions if is_wrapped else ()), *more))


def _batched(observations: list[Observations]) -> Observations:
    """Gymnasium's own `concatenate` would cast them to their space's type, which a wrapper may not have updated."""
    first = observations[0]
    if isinstance(first, dict):
        return {key: _batched([each[key] for each in observations]) for key in first}
    if isinstance(first, tuple):
        return tuple(_batched(list(parts)) for parts in zip(*observations, strict=True))
    return np.array(observations)
