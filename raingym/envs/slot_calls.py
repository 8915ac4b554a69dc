"""A batch's slots as so many single envs, for Gymnasium's `call` and Stable-Baselines3's `env_method`."""

import dataclasses
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from raingym.checks import as_builtin
from raingym.engine.batch import NO_STEP_CAP
from raingym.envs.core import Core
from raingym.envs.np_random import UNKNOWN

SHARED = ("render_mode", "observation_space", "action_space", "observation_names", "action_names", "entity_kinds")
METHODS = ("action_masks", "configure", "episode_settings", "get_state", "set_state", "render")
ATTRIBUTES = (*SHARED, "metadata", "settings", "spec", "np_random_seed")


def single_spec(core: Core, keywords: dict[str, Any]) -> EnvSpec:
    """The spec of a single env like each slot, given the keywords that the batch has in common with one."""
    spec, cap = gymnasium.spec(core.game.id), core.batch.setup.step_cap
    keywords = spec.kwargs | as_builtin(keywords)
    return dataclasses.replace(spec, kwargs=keywords, max_episode_steps=None if cap == NO_STEP_CAP else cap)


class Slots:
    """Each public method returns a list, with what a single env would give for each slot."""

    def __init__(self, core: Core, indices: Any, same_step: bool, spec: EnvSpec) -> None:
        self._core, self._same_step, self._spec = core, same_step, spec
        self.indices = core.select(indices)

    def attribute(self, name: str) -> list[Any]:
        core, slots = self._core, self.indices.tolist()
        if name == "settings":
            return [core.settings(slot) for slot in slots]
        if name == "metadata":
            return [core.metadata()] * len(slots)
        if name == "spec":
            return [self._spec] * len(slots)
        if name == "np_random_seed":  # a stream's first word is itself a seed that starts it, unless it is negative
            return np.maximum(core.batch.slots["stream"][slots], UNKNOWN).tolist()
        if name not in SHARED:
            raise AttributeError(f"{core.game.id} has no attribute {name!r}. It has: {', '.join(ATTRIBUTES + METHODS)}")
        return [getattr(core, name)] * len(slots)

    def call(self, name: str, /, *arguments: Any, **keywords: Any) -> list[Any]:
        if name not in METHODS:
            raise AttributeError(f"{self._core.game.id} has no method {name!r}. It has: {', '.join(METHODS)}")
        results = getattr(self, f"_{name}")(*arguments, **keywords)
        return [None] * len(self.indices) if results is None else list(results)

    def _action_masks(self) -> np.ndarray:
        return self._core.action_masks()[self.indices]

    def _configure(self, **settings: Any) -> None:
        self._core.configure(self.indices, settings, each_slot=True)

    def _episode_settings(self) -> list[dict[str, Any]]:
        return [self._core.standing(slot).settings for slot in self.indices]

    def _get_state(self) -> Any:
        return self._core.get_state(self.indices)

    def _set_state(self, state: Any, seed: int | None = None) -> np.ndarray:
        self._core.set_state(state, seed, self.indices, self._same_step)
        return self._core.observe(self.indices)

    def _render(self) -> list[np.ndarray] | None:
        return self._core.render(self.indices)
