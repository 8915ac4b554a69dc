"""The native batch, or a caller's wrapped single envs, behind the one shape that evaluation drives."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from raingym.envs.core import Core
from raingym.envs.observations.dicts import rows_of
from raingym.envs.standing import Standing
from raingym.envs.vector import VectorEnv
from raingym.evaluation.learning_wrappers import Witness, layers_of
from raingym.policies.calls import copy_of
from raingym.policies.policy import Observations

Wrap = Callable[[Any], Any]  # it takes a single env, or else a vector env


class Batch:
    """Episodes in one vector env, or each in a single env. `bare` makes another such env with no wrapper."""

    def __init__(self, envs: list[Any], env_id: str, bare: Callable[[], Any], is_wrapped: bool = True) -> None:
        self._envs, self._played, self._cores = envs, list(envs), [_core_of(env, env_id) for env in envs]
        self.env, self.core, self.bare, self._is_wrapped = envs[0], self._cores[0], bare, is_wrapped

    def witnesses(self, count: int) -> list[Witness]:
        """From now on, these watch so many of the first episodes."""
        self._played[:count] = witnesses = [Witness(env, count) for env in self._envs[:count]]
        return witnesses

    def standing(self, slot: int) -> Standing:
        index, row = divmod(slot, self.core.size)
        core = _core_of(self._envs[index], self.core.game.id)
        standing = core.standing(row)
        done = list(standing.interventions) if self._is_wrapped else []  # or else they are our own resets
        if core is not self._cores[index]:  # a wrapper can rewind a game by swapping in a copy
            done.append("the env was replaced")
        if ranges := core.settings(row).get("randomize"):
            done.append(f"randomize draws {', '.join(ranges)}")
        return standing._replace(interventions=tuple(done))

    def masks(self) -> np.ndarray:
        offering = (next(layer for layer in layers_of(env) if hasattr(layer, "action_masks")) for env in self._envs)
        return np.vstack([layer.action_masks() for layer in offering])

    def close(self) -> None:
        for env in self._envs:
            env.close()


class NativeBatch(Batch):
    """Episodes in the native batch, under a vector wrapper if there is one."""

    def __init__(self, env_id: str, count: int, keywords: Mapping[str, Any], wrap: Wrap | None) -> None:
        bare = partial(VectorEnv, env_id, count, **{**keywords, "copy": True})  # an agent may keep what it has seen
        super().__init__([wrap(bare()) if wrap else bare()], env_id, bare, is_wrapped=wrap is not None)
        self.spaces = self.env.single_observation_space, self.env.single_action_space
        self.step_alone = self._step_wrapped if wrap else self.core.step_one

    def reset(self, seeds: list[int]) -> Observations:
        if self._is_wrapped:
            return self._played[0].reset(options={"episode_seed": seeds})[0]
        self.core.reset(self.core.everyone, None, {"episode_seed": seeds})  # an info would slow short episodes
        return self.core.observe(self.core.everyone)

    def step(self, actions: np.ndarray, running: np.ndarray) -> tuple[Observations, np.ndarray]:
        observations, _, terminated, truncated, _ = self._played[0].step(actions)
        return observations, terminated | truncated

    def _step_wrapped(self, action: Any) -> tuple[Observations, bool]:
        observations, _, terminated, truncated, _ = self._played[0].step(copy_of(action)[np.newaxis])
        return rows_of(observations, 0), terminated[0] or truncated[0]


class WrappedSingles(Batch):
    """Each episode has its own wrapper, whose observations come in a list. One that has ended is left as it is."""

    def __init__(self, envs: list[gymnasium.Env], env_id: str, bare: Callable[[], gymnasium.Env]) -> None:
        super().__init__(envs, env_id, bare)
        self.spaces = self.env.observation_space, self.env.action_space

    def reset(self, seeds: list[int]) -> list[Observations]:
        # `seed` is for wrappers that draw random numbers. The episode itself comes from the option.
        pairs = zip(self._played, seeds, strict=True)
        self._seen = [env.reset(seed=seed, options={"episode_seed": seed})[0] for env, seed in pairs]
        return self._seen

    def step(self, actions: np.ndarray, running: np.ndarray) -> tuple[list[Observations], np.ndarray]:
        ended = np.zeros(len(running), bool)
        for slot in np.flatnonzero(running).tolist():
            self._seen[slot], ended[slot] = self.step_alone(actions[slot], slot)
        return self._seen, ended

    def step_alone(self, action: Any, slot: int = 0) -> tuple[Observations, bool]:
        observation, _, terminated, truncated, _ = self._played[slot].step(action)
        return observation, terminated or truncated


class ActionLog(gymnasium.vector.VectorWrapper):
    """Under a caller's vector wrapper, it notes the actions that reach the game, and each first episode's length."""

    def __init__(self, env: gymnasium.vector.VectorEnv) -> None:
        super().__init__(env)
        self.kept, self.lengths, self._running = list[np.ndarray](), np.zeros(env.num_envs, int), np.True_

    def step(self, actions: Any) -> Any:
        _, _, terminated, truncated, _ = result = self.env.step(actions)
        self.kept.append(copy_of(actions).reshape(self.action_space.shape or ()))
        self.lengths += self._running
        self._running = self._running & ~(terminated | truncated)
        return result


def make_batch(env_id: str, count: int, keywords: Mapping[str, Any], wrap: Wrap | None) -> NativeBatch | WrappedSingles:
    """`wrap` gets single envs. If it refuses one, as Gymnasium's vector wrappers do, it gets the native batch."""
    if wrap is None:
        return NativeBatch(env_id, count, keywords, None)
    own = {name: value for name, value in keywords.items() if name not in ("num_threads", "copy")}
    bare = partial(gymnasium.make, env_id, disable_env_checker=True, **own)
    single = bare()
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
    return WrappedSingles([first, *(wrap(bare()) for _ in range(count - 1))], env_id, bare)


def joined(observations: Observations) -> Observations:
    """A list of observations as one batch. Gymnasium's `concatenate` would cast them to a type that may be stale."""
    if not isinstance(observations, list):
        return observations
    if isinstance(first := observations[0], dict):
        return {key: joined([each[key] for each in observations]) for key in first}
    if isinstance(first, tuple):
        return tuple(joined(list(parts)) for parts in zip(*observations, strict=True))
    return np.array(observations)


def _core_of(env: Any, env_id: str) -> Core:
    core = getattr(env.unwrapped, "core", None)
    if not isinstance(core, Core) or core.game.id != env_id:
        raise ValueError(f"wrap must wrap the {env_id} env that it is given, and it returned {env}")
    return core
