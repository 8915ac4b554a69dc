"""Any kind of agent, and any kind of env, behind the one shape that evaluation drives."""

import inspect
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from raingym.envs.core import Standing
from raingym.envs.vector import VectorEnv


class Player:
    """Asks an agent for one batch's actions, step after step."""

    def __init__(self, agent: Any, batched: bool, masks: Callable[[], np.ndarray]) -> None:
        self._agent, self._batched, self._masks = agent, batched, masks
        self._predict = getattr(agent, "predict", None)
        self._takes = _parameters(self._predict)
        self._state: Any = None
        # Any other agent may remember something for each row, so its batch must keep its shape.
        self._skips_ended = getattr(agent, "stateless", False) if self._predict else not batched

    def act(self, observations: np.ndarray, running: np.ndarray, starting: np.ndarray) -> np.ndarray:
        if running.all() or not self._skips_ended:
            return self._ask(observations, slice(None), starting)
        some = self._ask(observations[running], running, starting[running])
        actions = np.zeros((len(running), *some.shape[1:]), some.dtype)
        actions[running] = some
        return actions

    def _ask(self, observations: np.ndarray, rows: Any, starting: np.ndarray) -> np.ndarray:
        if self._predict is not None:
            offered = {"state": self._state, "episode_start": starting, "deterministic": True}
            keywords = {name: value for name, value in offered.items() if name in self._takes}
            if "action_masks" in self._takes:
                keywords["action_masks"] = self._masks()[rows]
            actions = self._predict(observations, **keywords)
            if isinstance(actions, tuple):
                actions, self._state = actions
        elif self._batched:
            actions = self._agent(observations)
        else:
            actions = [np.asarray(self._agent(observation)) for observation in observations]
        actions = np.asarray(actions)
        if actions.shape[:1] != (len(observations),):
            raise ValueError(
                f"The agent got {len(observations)} observations, and gave actions of shape {actions.shape}"
            )
        return actions


class NativeBatch:
    """Episodes in the native batch, under a vector wrapper if there is one."""

    def __init__(self, env_id: str, count: int, keywords: dict[str, Any], wrap: Callable[[Any], Any] | None) -> None:
        self._native = VectorEnv(env_id, count, **keywords)
        self._envs = wrap(self._native) if wrap else self._native
        self.core, self.masks, self.close = self._native.core, self._native.action_masks, self._envs.close
        self.spaces = self._envs.single_observation_space, self._envs.single_action_space

    def reset(self, seeds: list[int]) -> np.ndarray:
        return self._envs.reset(options={"episode_seed": seeds})[0]

    def step(self, actions: np.ndarray, running: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        observations, _, terminated, truncated, _ = self._envs.step(actions)
        return observations, terminated | truncated

    def standing(self, slot: int) -> Standing:
        return self.core.standing(slot)


class WrappedSingles:
    """Episodes in single envs, each under the caller's wrapper. One that has ended is left as it is."""

    def __init__(self, first: Any, env_id: str, count: int, keywords: dict[str, Any], wrap: Callable[..., Any]) -> None:
        self._envs = [first, *(wrap(_single(env_id, keywords)) for _ in range(count - 1))]
        self.core, self.spaces = first.unwrapped.core, (first.observation_space, first.action_space)

    def reset(self, seeds: list[int]) -> np.ndarray:
        # `seed` is for wrappers that draw random numbers. The episode itself comes from the option.
        pairs = zip(self._envs, seeds, strict=True)
        self._seen = [env.reset(seed=seed, options={"episode_seed": seed})[0] for env, seed in pairs]
        return np.array(self._seen)

    def step(self, actions: np.ndarray, running: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ended = np.zeros(len(running), bool)
        for slot in np.flatnonzero(running):
            self._seen[slot], _, terminated, truncated, _ = self._envs[slot].step(actions[slot])
            ended[slot] = terminated or truncated
        return np.array(self._seen), ended

    def standing(self, slot: int) -> Standing:
        return self._envs[slot].unwrapped.core.standing(0)

    def masks(self) -> np.ndarray:
        return np.array([env.unwrapped.action_masks() for env in self._envs])

    def close(self) -> None:
        for env in self._envs:
            env.close()


def make_batch(
    env_id: str, count: int, keywords: dict[str, Any], wrap: Callable[[Any], Any] | None
) -> NativeBatch | WrappedSingles:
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
    if not isinstance(first, gymnasium.Env):
        raise TypeError(f"wrap must return a Gymnasium env, and it returned {type(first).__name__}")
    return WrappedSingles(first, env_id, count, keywords, wrap)


def _single(env_id: str, keywords: dict[str, Any]) -> gymnasium.Env:
    own = {name: value for name, value in keywords.items() if name != "num_threads"}
    cap = own.pop("max_episode_steps", None)
    return gymnasium.make(env_id, max_episode_steps=cap, disable_env_checker=True, **own)


def _parameters(predict: Any) -> set[str]:
    """Which of Stable-Baselines3's keywords a `predict` takes."""
    if predict is None:
        return set()
    parameters = inspect.signature(predict).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return {*parameters, *(("state", "episode_start", "deterministic") if takes_any else ())}
