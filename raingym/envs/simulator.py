"""`raingym.Simulator`: a game as pure functions from states to states, for search and planning."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from raingym.checks import brief, counted
from raingym.engine import entry
from raingym.engine.batch import Actions, Outputs, Results, new_results
from raingym.engine.entry import NO_ACTIONS, NO_BYTES, NO_INTS, NO_OBSERVATIONS, NO_RESULTS
from raingym.engine.episode import OVER
from raingym.engine.jit.checksum import CHECKSUM_BYTES
from raingym.engine.loop import TERMINATED
from raingym.engine.records import allocate, as_bytes
from raingym.engine.seeds import MAX_EPISODE_SEED
from raingym.envs import seed_arguments
from raingym.envs.core import Core
from raingym.envs.snapshot import State, records_of, states_in
from raingym.schema import whole

MAX_ROLLOUT = 2**27  # steps of all the plans together
_NEEDS_HISTORY = {
    "frame_stack": "A state holds no earlier observations. Keep the last few yourself",
    "max_episode_steps": "A state holds no count of steps. Stop stepping it when you have had enough",
}


class Simulator:
    """A game as pure functions, which take states and return new ones. It takes the keywords of `gym.make`.

    `states` is a 2-D uint8 array with one row for each game, which NumPy can index, join and store. Every method raises
    `ValueError` for a row that has been edited, or that is from another game. Rows are tied to this release and to the
    rules as they are now, so use `unpack` and `State.save` to keep a game. The spaces are those of one game.
    """

    def __init__(self, id: str, *, num_threads: int = 1, **keywords: Any) -> None:
        for name, reason in _NEEDS_HISTORY.items():
            if keywords.pop(name, None) not in (None, 1 if name == "frame_stack" else -1):
                raise ValueError(f"A simulator cannot take {name}. {reason}")
        self.core = core = Core(id, 1, None, num_threads, **keywords)
        self.observation_space, self.observation_names = core.observation_space, core.observation_names
        self.action_space, self.action_names = core.action_space, core.action_names
        self.entity_kinds = core.entity_kinds
        self.row_bytes = core.game.rules.dtype.itemsize + CHECKSUM_BYTES
        self.setup = core.batch.setup._replace(autoresets=False, checksum_key=core.game.state_kind)
        self._most_checked = 0  # the largest number of rows that has been found to be within the limits

    def reset(self, episode_seeds: Any) -> tuple[np.ndarray, Any]:
        """The first states and observations of these episodes. They are those of the env's option `episode_seed`."""
        count = self._count(_length(episode_seeds))
        seeds = seed_arguments.numbers(episode_seeds, partial(whole(0, MAX_EPISODE_SEED), "Each of episode_seeds"))
        states, (observations, out) = self._new_rows(count), self.core.observer.new(count)
        self._run(entry.BEGIN, states, seeds=seeds, out=out)
        return states, self._whole(states, observations)

    def step(self, states: np.ndarray, actions: Any) -> tuple[np.ndarray, Any, np.ndarray, np.ndarray]:
        """The states, observations, rewards and terminated flags after one action in each game.

        A game that has ended stays as it is, and pays 0.
        """
        source = self._rows(states)
        checked, results = self.core.actions(actions, (len(source),)), new_results(len(source))
        rows, (observations, out) = self._new_rows(len(source)), self.core.observer.new(len(source))
        self._run(entry.STEP, rows, source, actions=checked, results=results, out=out)
        return rows, self._whole(rows, observations), results[0], results[1][TERMINATED]

    def rollout(self, states: np.ndarray, plans: Any) -> tuple[np.ndarray, np.ndarray]:
        """The states after each game has played its row of `plans`, and each step's reward. Nothing is observed.

        `plans` and the rewards have one row for each game, and one column for each step.
        """
        source = self._rows(states)
        try:
            shape = np.shape(plans)
        except ValueError:
            raise ValueError(f"plans must all have one length, and {brief(plans)} is ragged") from None
        if len(shape) < 2:
            raise ValueError(f"plans must have one row for each state and one column for each step, not shape {shape}")
        count, horizon = len(source), shape[1]
        if count * horizon > MAX_ROLLOUT:
            raise ValueError(f"plans has {count * horizon:,} steps in all, and the limit is {MAX_ROLLOUT:,}")
        choices, axes, _ = self.core.actions(plans, (count, horizon))
        rows, results = self._new_rows(count), new_results(count, horizon)
        self._run(entry.STEP, rows, source, actions=(choices, axes, horizon), results=results)
        return rows, results[0].reshape(count, horizon)

    def reseed(self, states: np.ndarray, seeds: Any) -> np.ndarray:
        """The same games with new futures, given one seed for each. Equal states and seeds give equal futures."""
        source = self._rows(states)
        if _length(seeds) != len(source):
            raise ValueError(
                f"seeds must be one for each of {counted(len(source), 'state')}, not {brief(seeds)}. "
                "Use np.arange for a different future in each, or np.full for the same"
            )
        rows = self._new_rows(len(source))
        self._run(entry.RESEED, rows, source, seeds=seed_arguments.numbers(seeds, seed_arguments.word))
        return rows

    def observe(self, states: np.ndarray) -> Any:
        """Each game's observation."""
        rows = self._rows(states)
        return self.core.observer.observed(len(rows), lambda out: self._run(entry.OBSERVE, rows, out=out))

    def action_masks(self, states: np.ndarray) -> np.ndarray:
        """Which discrete actions are legal, in one row for each game."""
        return self.core.action_set.masks(self._records(states))

    def info(self, states: np.ndarray) -> dict[str, np.ndarray]:
        """The env's info for each game, as one array for each key, and `terminated`."""
        records = self._records(states)
        return {**self.core.info_of(records, self.core.info_names), "terminated": records["phase"] == OVER}

    def events(self, states: np.ndarray) -> dict[str, np.ndarray]:
        """How many times each event has happened in each game so far, as one array for each event."""
        records = self._records(states)
        return {name: records[name].astype(np.int64) for name in self.core.game.counters}

    def pack(self, state: State | Sequence[State]) -> np.ndarray:
        """The rows of what an env's `get_state` returned. Each game keeps the settings that it was begun with."""
        parts = states_in(state)
        rows = self._new_rows(self._count(sum(map(len, parts))))
        rows[:, :-CHECKSUM_BYTES] = as_bytes(records_of(parts, self.core.game))
        self._run(entry.ADOPT, rows)
        return rows

    def unpack(self, states: np.ndarray) -> State:
        """The rows as a `State`, for an env's `set_state` or for saving."""
        return State(self.core.game, self._records(states))

    def _whole(self, rows: np.ndarray, written: Any) -> Any:
        """The observations of games that the entry has just changed, given what it wrote as it did so."""
        return written if self.core.observer.is_direct else self.observe(rows)

    def _records(self, states: np.ndarray) -> np.ndarray:
        rows = self._rows(states)
        self._run(entry.OBSERVE, rows)
        return np.ndarray(len(rows), self.core.game.rules.dtype, rows, strides=(self.row_bytes,))

    def _rows(self, states: Any) -> np.ndarray:
        """A caller's states, with the right shape. The entry checks their contents."""
        try:
            rows = np.asarray(None if isinstance(states, State) else states)  # NumPy would index a State without end
        except ValueError:  # it is ragged, as the pair that reset() returns is
            rows = np.asarray(None)
        if rows.dtype != np.uint8 or rows.shape[1:] != (self.row_bytes,):
            hint = ". To take one row, write states[[i]]" if rows.shape == (self.row_bytes,) else ""
            raise ValueError(
                f"The states of {self.core.game.id} are a uint8 array of shape (n, {self.row_bytes}), from reset() or "
                f"pack(), and this is {f'{rows.dtype} of shape {rows.shape}' if rows.ndim else brief(states)}{hint}"
            )
        self._count(len(rows))
        return np.ascontiguousarray(rows)

    def _count(self, count: int) -> int:
        if count > self._most_checked:
            self._most_checked = self.core.checked_size(count, "len(states)")
        return count

    def _new_rows(self, count: int) -> np.ndarray:
        return allocate(np.dtype(np.uint8), count * self.row_bytes, np.empty).reshape(count, self.row_bytes)

    def _run(
        self,
        operation: int,
        rows: np.ndarray,
        source: np.ndarray = NO_BYTES,
        seeds: np.ndarray = NO_INTS,
        actions: Actions = NO_ACTIONS,
        results: Results = NO_RESULTS,
        out: Outputs = NO_OBSERVATIONS,
    ) -> None:
        batch, steps = self.core.batch, np.zeros(len(rows), np.int64)
        arguments = (self.setup, (rows, batch.slots, steps, NO_INTS, source), operation, seeds, actions, results, out)
        if batch.call_entry(len(rows), arguments) < 0:
            raise ValueError(f"Row {np.argmax(steps == entry.REFUSED)} {not_a_state(self.core.game.id)}")


def not_a_state(env_id: str) -> str:
    return (
        f"is not a state of {env_id}: its checksum does not match. It has been edited, or it is from another game, "
        "from other rules or from another release"
    )


def _length(seeds: Any) -> int:
    return len(seeds) if isinstance(seeds, Sequence) else math.prod(np.shape(seeds))
