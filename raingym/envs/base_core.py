"""All that callers do to the slots of one id or of several. Each call is checked before it changes anything."""

import abc
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ClosedEnvironmentError

from raingym.checks import brief, counted, is_sequence, require_known
from raingym.engine.batch import MAX_SLOTS
from raingym.engine.episode import OVER
from raingym.engine.spec import Edit
from raingym.envs import seed_arguments
from raingym.envs.observations.dicts import Observations, put_rows, rows_of
from raingym.envs.snapshot import State, records_of, states_in
from raingym.envs.task import Task, widened

MAX_RENDERED_SLOTS = 1024  # a picture is 1.2 MB
OTHERS_OPTIONS = ("reset_mask", "minari_autoseed")  # reset options that are meant for the vector env, or for Minari

Indices = int | Iterable[int] | slice | np.ndarray | None  # a caller's choice of slots. An array may be a mask
# Gymnasium's five results of a step, and the number of slots that have ended.
Stepped = tuple[Observations, np.ndarray, np.ndarray, np.ndarray, dict[str, Any], int]
# A task's share of some chosen slots: the task, those slots in its own batch, and their places among the chosen.
Share = tuple[Task, np.ndarray, np.ndarray]


class BaseCore(abc.ABC):
    """The slots of one task or of several, numbered as one batch."""

    size: int
    everyone: np.ndarray
    render_mode: str | None
    closed: bool
    reuses: bool  # whether each `step` writes over the results of the last

    @property
    @abc.abstractmethod
    def tasks(self) -> Sequence[Task]: ...

    @abc.abstractmethod
    def shares(self, slots: np.ndarray) -> list[Share]: ...

    @abc.abstractmethod
    def locate(self, slot: int) -> tuple[Task, int]: ...

    @abc.abstractmethod
    def observe(self, slots: np.ndarray) -> Observations: ...

    def select(self, indices: Any) -> np.ndarray:
        """A caller's `indices` as an array of slots: None for all, one slot, a list, a slice or a boolean mask."""
        if indices is None:
            return self.everyone
        try:
            if is_sequence(indices) and len(indices) > MAX_SLOTS:
                raise IndexError
            is_list = is_sequence(indices) and not isinstance(indices, np.ndarray)
            chosen = self.everyone[list(indices) if is_list else indices]
        except (IndexError, TypeError, ValueError, OverflowError):
            chosen = None
        if chosen is None or np.ndim(chosen) > 1 or isinstance(indices, bool):
            raise ValueError(f"indices must be slots from 0 to {self.size - 1}, not {brief(indices)}")
        return np.ascontiguousarray(chosen, np.int64)

    def require_open(self, verb: str) -> None:
        if self.closed:
            raise ClosedEnvironmentError(f"Cannot call {verb}() on an env that has been closed")

    def require_reset(self, verb: str) -> None:
        for task in self.tasks:
            task.batch.require_reset(verb)

    def reset(self, slots: np.ndarray, seed: Any, options: Mapping[str, Any] | None) -> None:
        """Begin episodes in these slots. A list of seeds has one for each of them, or for each slot of the batch."""
        self.checked_reset(slots, seed, options)()

    def checked_reset(self, slots: np.ndarray, seed: Any, options: Mapping[str, Any] | None) -> Callable[[], None]:
        """Check what `reset` was given, and return the function that does it."""
        self.require_open("reset")
        if options is not None and not isinstance(options, Mapping):
            raise ValueError(f"options must be a dict, not {brief(options)}")
        shares, given = self.shares(slots), options or {}
        edits = {task: self._edits(task, given) if given else {} for task, _, _ in shares}
        episodes = seed_arguments.episode_seeds(given.get("episode_seed"), slots, self.size)
        reseeded, words = seed_arguments.for_slots(seed, slots, self.size)
        for task in edits:
            if task.batch.guard:
                task.batch.guard.check(episodes, words, edits[task])

        def reset() -> None:
            for task, own, places in self.shares(reseeded) if len(reseeded) else ():
                task.batch.seed(own, words[places])
            for task, own, places in shares:
                task.begin(own, episodes[places], edits[task])

        return reset

    def reset_in_same_step(self, ended: np.ndarray, observations: Observations) -> Observations:
        """Begin these slots' next episodes, put their first observations among a step's, and return their last."""
        final = rows_of(observations, ended)
        for task, own, _ in self.shares(ended):
            task.batch.reset(own)
            task.restart_stack(own)
        put_rows(observations, ended, self.observe(ended))
        return final

    def set_state(
        self, state: State | Sequence[State], seed: int | None, indices: Indices, same_step: bool = False
    ) -> None:
        """An env that resets in the `same_step` as an episode ends never holds a finished one."""
        self.require_open("set_state")
        self.require_reset("set_state")
        slots, parts = self.select(indices), states_in(state)
        if (count := sum(map(len, parts))) not in (1, len(slots)):
            raise ValueError(f"A state of {count:,} episodes does not fit {counted(len(slots), 'slot')}")
        shares, words = self.shares(slots), None if seed is None else seed_arguments.words(seed, len(slots))
        episodes = [part[n] for part in parts for n in range(len(part))] if count > 1 and len(shares) > 1 else None
        records = {}
        for task, _, places in shares:
            records[task] = records_of([episodes[place] for place in places] if episodes else parts, task.game)
        if same_step and any((games["phase"] == OVER).any() for games in records.values()):
            raise ValueError(
                "This state's episode has ended, and an env that resets in the same step takes only running ones"
            )
        for task, own, places in shares:
            task.restore(own, records[task], None if words is None else words[places])

    def configure(self, indices: Indices, values: dict[str, Any], each_slot: bool = False) -> None:
        """With `each_slot`, a value may be a list that has one for each of the slots."""
        slots, changes = self.select(indices), {}
        for task, own, places in self.shares(slots):
            among = (places, len(slots)) if each_slot else None
            changes[task] = task.configuration.checked_change(own, values, among)
        for task, change in changes.items():
            change()
            task.record_keywords()

    def episode_settings(self, indices: Indices) -> dict[str, np.ndarray]:
        """The settings that all these slots' episodes have, as an array for each. A setting that is None shows as 0."""
        self.require_reset("episode_settings")
        if not (shares := self.shares(self.select(indices))):
            return {}
        offered = [task.game.settings for task, _, _ in shares]
        names = [name for name in offered[0] if all(name in each for each in offered)]
        records = [task.batch.games["settings"][own] for task, own, _ in shares]
        order = np.argsort(np.concatenate([places for _, _, places in shares]), kind="stable")
        return {name: widened(name, np.concatenate([each[name] for each in records])[order]) for name in names}

    def events(self, indices: Indices = None) -> dict[str, np.ndarray]:
        """The counts of these slots' episodes so far, as an array for each event. One that a slot's id lacks is 0."""
        self.require_reset("events")
        slots = self.select(indices)
        events = {name: np.zeros(len(slots), np.int64) for task in self.tasks for name in task.game.counters}
        for task, own, places in self.shares(slots):
            for name in task.game.counters:
                events[name][places] = task.batch.games[name][own]
        return events

    def render(self, slots: np.ndarray) -> list[np.ndarray] | None:
        """The slots' pictures in `rgb_array` mode. Otherwise None, since human mode has drawn already."""
        if self.render_mode != "rgb_array":
            return None
        self.require_reset("render")
        if len(slots) > MAX_RENDERED_SLOTS:
            raise ValueError(f"render() draws at most {MAX_RENDERED_SLOTS:,} slots, and this env has {len(slots):,}")
        return [task.viewer.picture(task.table(own)) for task, own in map(self.locate, slots.tolist())]

    def close(self) -> None:
        self.closed = True
        for task in self.tasks:
            task.viewer.close()
            task.batch.threads.close()

    def _edits(self, task: Task, options: Mapping[str, Any]) -> dict[str, Edit]:
        """What each of the reset options that belong to the task's game does."""
        offered, names = task.game.options, [name for name in options if name not in OTHERS_OPTIONS]
        require_known("reset option", names, ["episode_seed", *offered])
        return {name: option.parse(options[name]) for name, option in offered.items() if name in options}
