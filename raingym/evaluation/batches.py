"""The native batch, or a caller's wrapped single envs, behind the one shape that evaluation drives."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from raingym.envs.core import Core, Standing
from raingym.envs.vector import VectorEnv

Wrap = Callable[[Any], Any]


class NativeBatch:
    """Episodes in the native batch, under a vector wrapper if there is one."""

    def __init__(self, env_id: str, count: int, keywords: dict[str, Any], wrap: Wrap | None) -> None:
        native = VectorEnv(env_id, count, **keywords)
        self.env: Any = wrap(native) if wrap else native
        self.spaces = self.env.single_observation_space, self.env.single_action_space
        self.core, self.close = _core_of(self.env, env_id), self.env.close

    def reset(self, seeds: list[int]) -> Any:
        return self.env.reset(options={"episode_seed": seeds})[0]

    def step(self, actions: np.ndarray, running: np.ndarray) -> tuple[Any, np.ndarray]:
        observations, _, terminated, truncated, _ = self.env.step(actions)
        return observations, terminated | truncated

    def standing(self, slot: int) -> Standing:
        return _standing(self.env, self.core, slot)

    def masks(self) -> np.ndarray:
        layer = self.env
        while not hasattr(layer, "action_masks"):
            layer = layer.env
        return layer.action_masks()


class WrappedSingles:
    """Episodes in single envs, each under the caller's wrapper. One that has ended is left as it is."""

    def __init__(self, first: Any, env_id: str, count: int, keywords: dict[str, Any], wrap: Wrap) -> None:
        self._envs = [first, *(wrap(_single(env_id, keywords)) for _ in range(count - 1))]
        self._cores = [_core_of(env, env_id) for env in self._envs]
        self.env, self.core, self.spaces = first, self._cores[0], (first.observation_space, first.action_space)

    def reset(self, seeds: list[int]) -> Any:
        # `seed` is for wrappers that draw random numbers. The episode itself comes from the option.
        pairs = zip(self._envs, seeds, strict=True)
        self._seen = [env.reset(seed=seed, options={"episode_seed": seed})[0] for env, seed in pairs]
        return _batched(self._seen)

    def step(self, actions: np.ndarray, running: np.ndarray) -> tuple[Any, np.ndarray]:
        ended = np.zeros(len(running), bool)
        for slot in np.flatnonzero(running):
            self._seen[slot], _, terminated, truncated, _ = self._envs[slot].step(actions[slot])
            ended[slot] = terminated or truncated
        return _batched(self._seen), ended

    def standing(self, slot: int) -> Standing:
        return _standing(self._envs[slot], self._cores[slot], 0)

    def masks(self) -> np.ndarray:
        return np.array([env.get_wrapper_attr("action_masks")() for env in self._envs])

    def close(self) -> None:
        for env in self._envs:
            env.close()


def make_batch(env_id: str, count: int, keywords: dict[str, Any], wrap: Wrap | None) -> NativeBatch | WrappedSingles:
    """`wrap` gets single envs. If it refuses one, as Gymnasium's vector wrappers do, it gets the native batch."""
    if wrap is None:
        return NativeBatch(env_id, count, keywords, None)
    single = _single(env_id, keywords)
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


def _single(env_id: str, keywords: dict[str, Any]) -> gymnasium.Env:
    own = {name: value for name, value in keywords.items() if name not in ("num_threads", "copy")}
    cap = own.pop("max_episode_steps", None)
    return gymnasium.make(env_id, max_episode_steps=cap, disable_env_checker=True, **own)


def _core_of(env: Any, env_id: str) -> Core:
    core = getattr(env.unwrapped, "core", None)
    if not isinstance(core, Core) or core.game.id != env_id:
        raise ValueError(f"wrap must wrap the {env_id} env that it is given, and it returned {env}")
    return core


def _standing(env: Any, first_core: Core, slot: int) -> Standing:
    core = _core_of(env, first_core.game.id)
    standing = core.standing(slot)
    more = [] if core is first_core else ["the env was replaced"]  # a wrapper can rewind a game by swapping in a copy
    if ranges := core.settings(slot).get("randomize"):
        more.append(f"randomize draws {', '.join(ranges)}")
    return standing._replace(interventions=(*standing.interventions, *more))


def _batched(observations: list[Any]) -> Any:
    """Gymnasium's own `concatenate` would cast them to their space's type, which a wrapper may not have updated."""
    first = observations[0]
    if isinstance(first, dict):
        return {key: _batched([each[key] for each in observations]) for key in first}
    if isinstance(first, tuple):
        return tuple(_batched(list(parts)) for parts in zip(*observations, strict=True))
    return np.array(observations)
