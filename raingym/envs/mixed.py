"""Several ids in one batch: a `Core` for each, side by side, behind the methods of one."""

import copy
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from raingym.checks import brief, counted, is_sequence, true_or_false, whole_number
from raingym.engine.batch import MAX_SLOTS, new_results
from raingym.engine.entry import NO_FLOATS, NO_INTS
from raingym.engine.loop import EPISODE_SEED, IS_SUCCESS, SCORE, TERMINATED, TRUNCATED
from raingym.envs import configuration, seed_arguments
from raingym.envs.actions import as_axes, as_choices
from raingym.envs.base_core import BaseCore, Stepped, check_batch_bytes, check_render_size
from raingym.envs.core import Core
from raingym.envs.keywords import record_on
from raingym.envs.observations.dicts import put_rows, rows_of
from raingym.envs.shared_spaces import FEATURES, SharedActionSet
from raingym.envs.snapshot import State, states_in

MAX_TASKS = 1024


def make_core(game: Any, size: Any, step_cap: int | None, threads: int, reuses: bool, /, **keywords: Any) -> Core:
    """The core of a vector env, of one id or of a mapping from ids to their numbers of slots."""
    if not isinstance(game, Mapping):
        return Core(game, size, step_cap, threads, reuses, **keywords)
    core = MixedCore(game, step_cap, threads, reuses, keywords)
    if size not in (1, core.batch.size):
        raise ValueError(f"The mapping has {counted(core.batch.size, 'slot')} in all, so there cannot be {brief(size)}")
    return cast(Core, core)


class Share(NamedTuple):
    """One task's share of some chosen slots."""

    core: Core
    span: slice  # all of the task's slots, in the whole batch
    slots: np.ndarray  # the chosen ones, in the task's own batch
    places: np.ndarray  # where they stand among all the chosen


class Batches:
    """What the envs read of a `Batch`, for several side by side."""

    def __init__(self, cores: Sequence[Core]) -> None:
        self._batches = [core.batch for core in cores]
        self.size = sum(batch.size for batch in self._batches)
        self.everyone = np.arange(self.size)

    @property
    def steps(self) -> np.ndarray:
        return np.concatenate([batch.steps for batch in self._batches])

    @property
    def all_reset(self) -> bool:
        return all(batch.all_reset for batch in self._batches)

    def require_reset(self, verb: str) -> None:
        for batch in self._batches:
            batch.require_reset(verb)


class MixedCore(BaseCore):
    """Each id, or task, has a run of slots. As in `Core`, every method checks all of its input before any change."""

    def __init__(
        self, tasks: Mapping[str, Any], step_cap: int | None, threads: int, reuses: bool, keywords: dict[str, Any]
    ) -> None:
        if not true_or_false("shared_spaces", keywords.get("shared_spaces", True)):
            raise ValueError("Several ids in one env always have shared_spaces=True")
        keywords = keywords | {"shared_spaces": True}
        sizes = _checked_sizes(tasks, keywords)
        unseen = keywords | {"render_mode": None} if keywords.get("render_mode") == "human" else keywords
        self.cores = [
            Core(env_id, size, step_cap, threads, **(unseen if task else keywords))
            for task, (env_id, size) in enumerate(zip(tasks, sizes, strict=True))
        ]
        first, self.batch = self.cores[0], Batches(self.cores)
        self.observer, self.render_mode, self.continuous = first.observer, first.render_mode, first.continuous
        self.observation_space, self.action_space = first.observation_space, first.action_space
        if len(self.cores) > 1:
            self.action_space = copy.deepcopy(self.action_space)
            self._record_keywords()
        self.action_names, self.first_seed = first.action_names, first.first_seed
        self.observation_names = self.observer.names_with(vector=[f"feature_{n}" for n in range(FEATURES)])
        self.entity_kinds = {core.game.id: core.entity_kinds for core in self.cores}
        self._spans = [slice(*ends) for ends in itertools.pairwise([0, *itertools.accumulate(sizes)])]
        self._task = np.repeat(np.arange(len(sizes)), sizes)
        self._blank_info = self._make_blank_info()
        self.info_names = (*first.info_names[:3], *self._blank_info)
        self.has_info = {
            name: np.repeat([name in (*core.info_names, "task") for core in self.cores], sizes)
            for name in self.info_names
        }
        self._results = [new_results(size) for size in sizes]
        self.closed, self._reuses, self._reused = False, reuses, None
        self.seed(self.first_seed)

    def shares(self, slots: np.ndarray) -> Iterator[Share]:
        """Those of the tasks that have any of these slots."""
        tasks = self._task[slots]
        for task, (core, span) in enumerate(zip(self.cores, self._spans, strict=True)):
            if len(places := (tasks == task).nonzero()[0]):
                yield Share(core, span, slots[places] - span.start, places)

    def locate(self, slot: int) -> tuple[Core, int]:
        task = self._task[slot]
        return self.cores[task], slot - self._spans[task].start

    def metadata(self) -> dict[str, Any]:
        return self.cores[0].metadata()

    def step(self, actions: Any) -> Stepped:
        if self.closed:
            self.require_open("step")
        size, count, ended = self.batch.size, len(self.action_names), 0
        checked = (as_axes if self.continuous else as_choices)(actions, (size,), count)
        observations = self.observer.empty(size) if self._reused is None else self._reused
        if self._reuses:
            self._reused = observations
        more = {name: blank.copy() for name, blank in self._blank_info.items()}
        for core, span, results in zip(self.cores, self._spans, self._results, strict=True):
            if self.continuous:
                played = cast(SharedActionSet, core.action_set).played((NO_INTS, checked[span], 1))
            else:
                played = checked[span], NO_FLOATS, 1
            ended += core.step_into(played, results, rows_of(observations, span))
            games = core.batch.games
            for name in core.game.info:
                more[name][span] = core.action_set.masks(games) if name == "action_mask" else games[name]
        rewards, flags, numbers = (np.concatenate(each, -1) for each in zip(*self._results, strict=True))
        info = {"score": numbers[SCORE], "episode_seed": numbers[EPISODE_SEED], "is_success": flags[IS_SUCCESS], **more}
        return observations, rewards, flags[TERMINATED], flags[TRUNCATED], info, ended

    def observe(self, indices: np.ndarray) -> Any:
        observations = self.observer.empty(len(indices))
        for share in self.shares(indices):
            put_rows(observations, share.places, share.core.observe(share.slots))
        return observations

    def info(self, indices: Any) -> dict[str, np.ndarray]:
        """A key that a slot's id lacks is 0 there."""
        slots = self.batch.everyone[indices]
        info = {name: np.empty(len(slots), bool if name == "is_success" else np.int64) for name in self.info_names[:3]}
        info |= {name: blank[slots] for name, blank in self._blank_info.items()}
        for share in self.shares(slots):
            for name, values in share.core.info(share.slots).items():
                info[name][share.places] = values
        return info

    def seed(self, seed: int) -> None:
        for core, span in zip(self.cores, self._spans, strict=True):
            core.seed(seed + span.start)

    def reset(self, indices: np.ndarray, seed: Any, options: Mapping[str, Any] | None) -> None:
        self.require_open("reset")
        shares = list(self.shares(indices))
        for share in shares:
            try:
                share.core.parse_options(options)
            except ValueError as problem:
                raise ValueError(f"{share.core.game.id}: {problem}") from None
        size = self.batch.size
        given: Any = options.get("episode_seed") if options else None
        if given is not None:
            seed_arguments.episode_seeds(given, indices, size)
        if seed is not None:
            seed_arguments.for_slots(seed, indices, size)
        seed, given = (seed_arguments.of_slots("seed", each, indices, size) for each in (seed, given))
        for core, span, slots, places in shares:
            own_seed, own = (seed_arguments.of_slots("seed", each, places, len(indices)) for each in (seed, given))
            if seed is not None and not is_sequence(seed):
                own_seed = whole_number("seed", seed, 0) + span.start
            core.reset(slots, own_seed, {**(options or {}), "episode_seed": own})

    def reset_in_same_step(self, ended: np.ndarray, observations: Any) -> Any:
        final = rows_of(observations, ended)
        for core, span, slots, _ in self.shares(ended):
            core.restart(slots, rows_of(observations, span))
        return final

    def render(self, indices: np.ndarray) -> list[np.ndarray] | None:
        if self.render_mode != "rgb_array":
            return None
        check_render_size(len(indices))
        return [picture for slot in indices for picture in self._picture(slot)]

    def action_masks(self) -> np.ndarray:
        return np.concatenate([core.action_masks() for core in self.cores])

    def get_state(self, indices: Any) -> State | list[State]:
        """A `State` holds episodes of one id, so slots of several give a list with one for each slot."""
        slots = self.select(indices)
        states = {core: core.get_state(own) for core, _, own, _ in self.shares(slots)}
        if len(states) == 1:
            return next(iter(states.values()))
        episodes = {core: iter(state) for core, state in states.items()}
        return [next(episodes[self.cores[task]]) for task in self._task[slots]]

    def set_state(
        self, state: State | Sequence[State], seed: int | None, indices: Any, same_step: bool = False
    ) -> None:
        slots, parts = self.select(indices), states_in(state)
        if (count := sum(map(len, parts))) not in (1, len(slots)):
            raise ValueError(f"A state of {count:,} episodes does not fit {counted(len(slots), 'slot')}")
        words = None if seed is None else seed_arguments.words(seed, len(slots))
        shares = list(self.shares(slots))
        episodes = [part[n] for part in parts for n in range(len(part))] if min(len(shares), count) > 1 else None
        records = [
            core.records_for([episodes[place] for place in places] if episodes else parts, own, same_step)
            for core, _, own, places in shares
        ]
        for (core, _, own, places), games in zip(shares, records, strict=True):
            core.restore(own, games, None if words is None else words[places])

    def configure(self, indices: Any, values: dict[str, Any], each_slot: bool = False) -> None:
        slots, changes = self.select(indices), []
        listed = {name: configuration.for_each_slot(name, value, len(slots)) for name, value in values.items()}
        for core, _, own, places in self.shares(slots):
            picked = {name: [each[place] for place in places] for name, each in listed.items() if each is not None}
            changes.append(core.checked_change(own, values | picked, each_slot))
        for change in changes:
            change()
        if len(self.cores) > 1:
            self._record_keywords()

    def env_keywords(self) -> dict[str, Any]:
        return self.cores[0].env_keywords()

    def episode_settings(self, indices: Any) -> dict[str, np.ndarray]:
        """The settings that all of these slots have."""
        shares = list(self.shares(self.select(indices)))
        found = [share.core.episode_settings(share.slots) for share in shares]
        names = [name for each in found[:1] for name in each if all(name in other for other in found)]
        order = np.argsort([place for share in shares for place in share.places])
        return {name: np.concatenate([each[name] for each in found])[order] for name in names}

    def events(self, indices: Any = None) -> dict[str, np.ndarray]:
        """An event that a slot's id lacks is 0 there."""
        self.batch.require_reset("events")
        slots = self.select(indices)
        events = {name: np.zeros(len(slots), np.int64) for core in self.cores for name in core.game.counters}
        for share in self.shares(slots):
            for name, counts in share.core.events(share.slots).items():
                events[name][share.places] = counts
        return events

    def close(self) -> None:
        self.closed = True
        for core in self.cores:
            core.close()

    def _record_keywords(self) -> None:
        record_on(self.action_space, None, self.env_keywords(), self.observation_space.shape)

    def _picture(self, slot: int) -> list[np.ndarray]:
        core, own = self.locate(slot)
        return core.render(np.array([own])) or []

    def _make_blank_info(self) -> dict[str, np.ndarray]:
        """Each key that only some games have, or that shared spaces add, with whatever in it never changes."""
        info: dict[str, np.ndarray] = {}
        for core, span in zip(self.cores, self._spans, strict=True):
            for name, values in core.info_of(core.batch.games, core.more_info).items():
                blank = info.setdefault(name, np.zeros((self.batch.size, *values.shape[1:]), values.dtype))
                if name == "task" or (blank.shape[1:], blank.dtype) != (values.shape[1:], values.dtype):
                    raise ValueError(f"{core.game.id} cannot join these ids: its info has {name!r} for something else")
                blank[span] = values
        return info | {"task": self._task}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_reused": None, "_results": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _results=[new_results(span.stop - span.start) for span in state["_spans"]])


def _checked_sizes(tasks: Mapping[str, Any], keywords: dict[str, Any]) -> list[int]:
    """The limits hold for the whole batch, so they are checked before any task's part of it is made."""
    if not 1 <= len(tasks) <= MAX_TASKS:
        raise ValueError(f"A mapping of ids to their numbers of slots must have from 1 to {MAX_TASKS:,} ids")
    sizes = [whole_number(f"The number of slots for {env_id}", size, 1, MAX_SLOTS) for env_id, size in tasks.items()]
    total = whole_number("The number of slots in all", sum(sizes), 1, MAX_SLOTS)
    each = [Core(env_id, 1, **keywords).bytes_a_slot() for env_id in tasks]
    check_batch_bytes(f"A mix of {total:,} slots", total, -(-int(np.dot(sizes, each)) // total))
    return sizes
