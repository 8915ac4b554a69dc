"""Several ids in one batch: a `Task` for each, side by side, behind the methods of one `Core`."""

import copy
import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from raingym.checks import brief, counted, true_or_false, whole_number
from raingym.engine.batch import MAX_SLOTS, Results, new_results
from raingym.engine.entry import NO_FLOATS
from raingym.engine.loop import EPISODE_SEED, IS_SUCCESS, SCORE, TERMINATED, TRUNCATED
from raingym.engine.records import take
from raingym.engine.spec import Edit
from raingym.envs.actions import as_axes, as_choices
from raingym.envs.base_core import BaseCore, Indices, Share, Stepped
from raingym.envs.core import Core
from raingym.envs.keywords import record_on
from raingym.envs.observations.dicts import Observations, put_rows, rows_of
from raingym.envs.pickling import Picklable
from raingym.envs.shared_spaces import FEATURES, SharedActionSet
from raingym.envs.snapshot import State
from raingym.envs.task import Task, check_batch_bytes

MAX_TASKS = 1024


def make_core(game: str | Mapping[str, int], size: int, step_cap: int | None, threads: int, /, **keywords: Any) -> Core:
    """The core of a vector env, of one id or of a mapping from ids to their numbers of slots."""
    if not isinstance(game, Mapping):
        return Core(game, size, step_cap, threads, **keywords)
    core = MixedCore(game, step_cap, threads, keywords)
    if size not in (1, core.size):
        raise ValueError(f"The mapping has {counted(core.size, 'slot')} in all, so there cannot be {brief(size)}")
    return cast(Core, core)


class MixedCore(Picklable, BaseCore):
    """Each task has a run of slots. Only the first has a window."""

    tasks: Sequence[Task] = ()

    def __init__(self, ids: Mapping[str, int], step_cap: int | None, threads: int, keywords: dict[str, Any]) -> None:
        if not true_or_false("shared_spaces", keywords.get("shared_spaces", True)):
            raise ValueError("Several ids in one env always have shared_spaces=True")
        keywords = keywords | {"shared_spaces": True}
        sizes = _checked_sizes(ids, keywords)
        unseen = keywords | {"render_mode": None} if keywords.get("render_mode") == "human" else keywords
        self.tasks = [
            Task(env_id, size, step_cap, threads, **(unseen if number else keywords))
            for number, (env_id, size) in enumerate(zip(ids, sizes, strict=True))
        ]
        first, self.size, self.everyone = self.tasks[0], sum(sizes), np.arange(sum(sizes))
        self.observer, self.render_mode, self.continuous = first.observer, first.render_mode, first.continuous
        self.observation_space, self.action_space = first.observation_space, copy.deepcopy(first.action_space)
        self.action_names, self.first_seed = first.action_names, first.first_seed
        self.metadata, self.env_keywords = first.metadata, first.env_keywords
        self.observation_names = self.observer.names_with(vector=[f"feature_{n}" for n in range(FEATURES)])
        self.entity_kinds = {task.game.id: task.entity_kinds for task in self.tasks}
        ends = itertools.pairwise([0, *itertools.accumulate(sizes)])
        self._spans = {task: slice(*span) for task, span in zip(self.tasks, ends, strict=True)}
        self._numbers = np.repeat(np.arange(len(sizes)), sizes)  # of each slot's task
        self._blank_info = self._make_blank_info()
        self._more_info = list(self._blank_info)[3:]
        self.has_info = {
            name: np.repeat([name in (*task.info_names, "task") for task in self.tasks], sizes)
            for name in self._blank_info
        }
        self.closed = self.reuses = False
        self.seed(self.first_seed)
        self._record_keywords()

    @property
    def steps(self) -> np.ndarray:
        return np.concatenate([task.batch.steps for task in self.tasks])

    def shares(self, slots: np.ndarray) -> list[Share]:
        """Those of the tasks that have any of these slots."""
        numbers = self._numbers[slots]
        places = {task: (numbers == number).nonzero()[0] for number, task in enumerate(self.tasks)}
        return [(task, slots[own] - self._spans[task].start, own) for task, own in places.items() if len(own)]

    def locate(self, slot: int) -> tuple[Task, int]:
        task = self.tasks[self._numbers[slot]]
        return task, slot - self._spans[task].start

    def seed(self, seed: int) -> None:
        for task, span in self._spans.items():
            task.seed(seed + span.start)

    def step(self, actions: Any) -> Stepped:
        self.require_open("step")
        checked = (as_axes if self.continuous else as_choices)(actions, (self.size,), len(self.action_names))
        observations, ended = self._room if self.reuses else self.observer.empty(self.size), 0
        more = {name: self._blank_info[name].copy() for name in self._more_info}
        for (task, span), results in zip(self._spans.items(), self._results, strict=True):
            offered, games = cast(SharedActionSet, task.action_set), task.batch.games
            played = offered.played(checked[span]) if self.continuous else (checked[span], NO_FLOATS, 1)
            ended += task.play(played, results, rows_of(observations, span))
            for name in task.game.info:
                more[name][span] = offered.masks(games) if name == "action_mask" else games[name]
        rewards, flags, numbers = (np.concatenate(each, -1) for each in zip(*self._results, strict=True))
        info = {"score": numbers[SCORE], "episode_seed": numbers[EPISODE_SEED], "is_success": flags[IS_SUCCESS], **more}
        return observations, rewards, flags[TERMINATED], flags[TRUNCATED], info, ended

    def observe(self, slots: np.ndarray) -> Observations:
        observations = self.observer.empty(len(slots))
        for task, own, places in self.shares(slots):
            put_rows(observations, places, task.observe(own))
        return observations

    def info(self, slots: np.ndarray) -> dict[str, np.ndarray]:
        """A key that a slot's id lacks is 0 there."""
        info = {name: blank[slots] for name, blank in self._blank_info.items()}
        for task, own, places in self.shares(slots):
            for name, values in task.info(own).items():
                info[name][places] = values
        return info

    def action_masks(self) -> np.ndarray:
        return np.concatenate([task.action_masks() for task in self.tasks])

    def get_state(self, indices: Indices) -> State | list[State]:
        """A `State` holds episodes of one id, so slots of several give a list with one for each slot."""
        self.require_reset("get_state")
        slots = self.select(indices)
        shares = self.shares(slots)
        if len(shares) == 1:
            task, own, _ = shares[0]
            return State(task.game, take(task.batch.games, own))
        return [State(task.game, take(task.batch.games, [own])) for task, own in map(self.locate, slots.tolist())]

    def configure(self, indices: Indices, values: dict[str, Any], each_slot: bool = False) -> None:
        super().configure(indices, values, each_slot)
        self._record_keywords()

    def _record_keywords(self) -> None:
        only_id = str(self.tasks[0].game.id) if len(self.tasks) == 1 else None
        record_on(self.action_space, only_id, self.env_keywords(), self.observation_space)

    def _edits(self, task: Task, options: Mapping[str, Any]) -> dict[str, Edit]:
        try:
            return super()._edits(task, options)
        except ValueError as problem:
            raise ValueError(f"{task.game.id}: {problem}") from None

    def _make_blank_info(self) -> dict[str, np.ndarray]:
        """Each key that any of the tasks has, with whatever in it never changes."""
        info: dict[str, np.ndarray] = {}
        for task, span in self._spans.items():
            for name, values in task.info(task.everyone).items():
                blank = info.setdefault(name, np.zeros((self.size, *values.shape[1:]), values.dtype))
                if name == "task" or (blank.shape[1:], blank.dtype) != (values.shape[1:], values.dtype):
                    raise ValueError(f"{task.game.id} cannot join these ids: its info has {name!r} for something else")
                blank[span] = values
        return info | {"task": self._numbers}

    @functools.cached_property
    def _results(self) -> list[Results]:
        return [new_results(task.size) for task in self.tasks]

    @functools.cached_property
    def _room(self) -> Observations:
        return self.observer.empty(self.size)


def _checked_sizes(ids: Mapping[str, int], keywords: dict[str, Any]) -> list[int]:
    """The limits hold for the whole batch, so they are checked before any task's part of it is made."""
    if not 1 <= len(ids) <= MAX_TASKS:
        raise ValueError(f"A mapping of ids to their numbers of slots must have from 1 to {MAX_TASKS:,} ids")
    sizes = [whole_number(f"The number of slots for {env_id}", size, 1, MAX_SLOTS) for env_id, size in ids.items()]
    total = whole_number("The number of slots in all", sum(sizes), 1, MAX_SLOTS)
    each = [Task(env_id, 1, **keywords).bytes_a_slot() for env_id in ids]
    check_batch_bytes(f"A mix of {total:,} slots", total, -(-int(np.dot(sizes, each)) // total))
    return sizes
