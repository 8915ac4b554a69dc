"""A batch's slots as so many single envs, for Gymnasium's `call` and Stable-Baselines3's `env_method`."""

import dataclasses
from typing import Any

import gymnasium
import numpy as np

from raingym.engine.batch import NO_STEP_CAP
from raingym.envs.base_core import Indices
from raingym.envs.core import Core
from raingym.envs.gymnasium_base import UNKNOWN
from raingym.envs.observations.dicts import each_row
from raingym.envs.task import Task

SHARED = ("render_mode", "observation_space", "action_space", "observation_names", "action_names", "entity_kinds")
METHODS = ("action_masks", "configure", "episode_settings", "events", "get_state", "set_state", "render")
ATTRIBUTES = (*SHARED, "metadata", "settings", "spec", "np_random_seed")


class Slots:
    """Each public method returns a list, with what a single env would give for each slot."""

    def __init__(self, core: Core, indices: Indices, same_step: bool, keywords: dict[str, Any]) -> None:
        """`keywords` are those that the batch has in common with a single env."""
        self._core, self._same_step, self._keywords = core, same_step, keywords
        self.indices, self._id = core.select(indices), core.tasks[0].game.id

    def attribute(self, name: str) -> list[Any]:
        if name not in ATTRIBUTES:
            raise AttributeError(f"{self._id} has no attribute {name!r}. It has: {', '.join(ATTRIBUTES + METHODS)}")
        slots = self._located()
        if name == "settings":
            return [task.settings(slot) for task, slot in slots]
        if name == "np_random_seed":  # a stream's first word is itself a seed that starts it, unless it is negative
            return [max(task.batch.slots["stream"].item(slot), UNKNOWN) for task, slot in slots]
        values = {task: self._of_every_slot(task, name) for task in dict(slots)}
        return [values[task] for task, _ in slots]

    def call(self, name: str, /, *arguments: Any, **keywords: Any) -> list[Any]:
        if name not in METHODS:
            raise AttributeError(f"{self._id} has no method {name!r}. It has: {', '.join(METHODS)}")
        results = getattr(self, f"_{name}")(*arguments, **keywords)
        return [None] * len(self.indices) if results is None else list(results)

    def _located(self) -> list[tuple[Task, int]]:
        return list(map(self._core.locate, self.indices.tolist()))

    def _of_every_slot(self, task: Task, name: str) -> Any:
        if name == "spec":
            spec, cap = gymnasium.spec(task.game.id), task.batch.setup.step_cap
            keywords = spec.kwargs | self._keywords | ({"shared_spaces": True} if task.shared_spaces else {})
            return dataclasses.replace(spec, kwargs=keywords, max_episode_steps=None if cap == NO_STEP_CAP else cap)
        # Only the first id of a mixed batch has the window, and SB3 wants one render_mode in every slot.
        return task.metadata() if name == "metadata" else getattr(self._core if name == "render_mode" else task, name)

    def _action_masks(self) -> np.ndarray:
        return self._core.action_masks()[self.indices]

    def _configure(self, **settings: Any) -> None:
        self._core.configure(self.indices, settings, each_slot=True)

    def _episode_settings(self) -> list[dict[str, Any]]:
        return [task.standing(slot).settings for task, slot in self._located()]

    def _events(self) -> list[dict[str, int]]:
        self._core.require_reset("events")
        return [task.standing(slot).events for task, slot in self._located()]

    def _get_state(self) -> Any:
        return self._core.get_state(self.indices)

    def _set_state(self, state: Any, seed: int | None = None) -> Any:
        self._core.set_state(state, seed, self.indices, self._same_step)
        return each_row(self._core.observe(self.indices))

    def _render(self) -> list[np.ndarray] | None:
        return self._core.render(self.indices)
