"""A batch of games as a native Stable-Baselines3 `VecEnv`. It behaves as `DummyVecEnv` over `Monitor` does."""

import secrets
import time
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from raingym.checks import as_builtin, whole_number
from raingym.envs.mixed import make_core
from raingym.envs.observations.dicts import each_row
from raingym.envs.pickling import Picklable
from raingym.envs.slot_calls import METHODS, Slots


class SB3VecEnv(Picklable, VecEnv):
    """What `raingym.make_sb3_env` returns. For speed, a step's info has at most `task` unless it ends an episode."""

    def __init__(
        self,
        game: str | Mapping[str, int],
        n_envs: int,
        *,
        num_threads: int = 1,
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        self.core = core = make_core(game, n_envs, max_episode_steps, num_threads, **keywords)
        core.observer.check_sb3_finds_channels(core.observer.view.frame_stack)
        self._keywords = as_builtin(keywords)
        tasks = core.info(core.everyone)["task"].tolist() if isinstance(game, Mapping) else []
        self._task_infos = [{"task": task} for task in tasks]
        self.render_mode = core.render_mode
        self.observation_names, self.action_names = core.observation_names, core.action_names
        self.entity_kinds = core.entity_kinds
        super().__init__(core.size, core.observation_space, core.action_space)
        self.metadata = core.metadata()
        self._actions: Any = None
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
        self._began = time.time()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        # The base class would draw a missing seed from NumPy's global generator.
        return super().seed(secrets.randbits(32) if seed is None else whole_number("seed", seed, 0))

    def set_options(self, options: Any = None) -> None:
        super().set_options(as_builtin(options))  # the base class takes any mapping but a dict for a list

    def reset(self) -> Any:
        core, everyone = self.core, self.core.everyone
        if not any(self._options):
            core.reset(everyone, self._seeds, None)
        elif len(self._options) != self.num_envs:
            raise ValueError(f"options must be one dict or a list of {self.num_envs}, not of {len(self._options)}")
        else:
            slots = zip(everyone[:, np.newaxis], self._options, strict=True)
            resets = [core.checked_reset(slot, self._seeds, options) for slot, options in slots]
            for reset in resets:
                reset()
        self._reset_seeds()
        self._reset_options()
        self._begin(everyone)
        return core.observe(everyone)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, _, ended = self.core.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        dones = terminated | truncated
        infos: list[dict[str, Any]]
        infos = [*map(dict.copy, self._task_infos)] if self._task_infos else [{} for _ in range(self.num_envs)]
        if ended:
            slots, seconds = np.flatnonzero(dones), round(time.time() - self._began, 6)
            last_infos, finals = self._infos(slots), self.core.reset_in_same_step(slots, observations)
            for slot, info, final in zip(slots.tolist(), last_infos, each_row(finals), strict=True):
                info["episode"] = {"r": self._returns.item(slot), "l": self._lengths.item(slot), "t": seconds}
                info["TimeLimit.truncated"] = not terminated.item(slot)
                info["terminal_observation"] = final
                infos[slot] = info
            self._begin(slots)
        return observations, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self.core.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.env_method("render")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        slots = Slots(self.core, indices, same_step=True, keywords=self._keywords)
        if attr_name not in METHODS:
            return slots.attribute(attr_name)
        return [
            lambda *a, slot=slot, **k: self.env_method(attr_name, *a, indices=slot, **k)[0] for slot in slots.indices
        ]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f'Cannot set {attr_name!r}. Change a setting with env_method("configure", name=value)')

    def env_method(self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **keywords: Any) -> list:
        """Call a method of the single env on these slots."""
        return Slots(self.core, indices, True, self._keywords).call(method_name, *method_args, **keywords)

    def env_is_wrapped(self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class is Monitor] * len(self.core.select(indices))

    def _begin(self, slots: np.ndarray) -> None:
        """Start the books on episodes that have just been reset."""
        self._returns[slots] = self._lengths[slots] = 0
        for slot, info in zip(slots.tolist(), self._infos(slots), strict=True):
            self.reset_infos[slot] = info

    def _infos(self, slots: np.ndarray) -> list[dict[str, Any]]:
        info = self.core.info(slots)
        columns = [values.tolist() if values.ndim == 1 else values for values in info.values()]
        infos = [dict(zip(info, row, strict=True)) for row in zip(*columns, strict=True)]
        for name, has_it in self.core.has_info.items() if self._task_infos else ():
            for place in np.flatnonzero(~has_it[slots]).tolist():
                del infos[place][name]
        return infos
