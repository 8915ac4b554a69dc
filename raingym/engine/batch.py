"""A batch of slots that all play one id: the records, and the kernels' way to them. It trusts its arguments."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from raingym.engine import kernels, loop
from raingym.engine.actions import controls_of
from raingym.engine.draws import DRAW
from raingym.engine.episode import OVER
from raingym.engine.jit import memory
from raingym.engine.records import allocate, as_bytes, take
from raingym.engine.scene import COLUMNS
from raingym.engine.seeds import FROM_STREAM
from raingym.engine.spec import Edit, Spec
from raingym.engine.threads import Threads

MAX_SLOTS = 2**20
MAX_THREADS = 256
NO_STEP_CAP = 2**63 - 1

_FLOAT32, _BOOL, _INT64 = map(np.dtype, (np.float32, np.bool_, np.int64))  # NumPy takes these faster than the types

Actions = tuple[np.ndarray, np.ndarray]  # choices and axes, already checked; the kind not in use is empty
Results = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # vectors, rewards, flags and numbers


class Batch:
    def __init__(self, spec: Spec, size: int, step_cap: int = NO_STEP_CAP, threads: int = 1) -> None:
        self.spec, self.size, self.step_cap = spec, size, step_cap
        self.threads = Threads(threads)
        self.everyone = np.arange(size)
        self.slots = allocate(loop.slot_dtype(spec.rules), size)
        self.games = allocate(spec.rules.dtype, size)
        self.steps = np.full(size, loop.NEVER_RESET, np.int64)
        self.all_reset = False
        self._controls = controls_of(spec.actions)
        self._lines = np.zeros(0, np.int64)
        self._step: Any = None
        self._step_arguments: tuple[Any, ...] = ()
        self.use_draws(np.zeros(0, DRAW))

    def use_draws(self, draws: np.ndarray) -> None:
        """Replace the table that the slots point into for the settings that they draw."""
        self._draws, self._step = draws, None

    def seed(self, indices: np.ndarray, words: np.ndarray) -> None:
        """Start these slots' streams of episode seeds afresh."""
        self.slots["stream"][indices], self.slots["drawn"][indices] = words, 0

    def reset(self, indices: np.ndarray, episode_seeds: np.ndarray | None = None, edits: Sequence[Edit] = ()) -> None:
        """Begin episodes in these slots."""
        if episode_seeds is None:
            episode_seeds = np.full(len(indices), FROM_STREAM, np.int64)
        self._kernel(kernels.reset)(self.games, self.slots, self._draws, indices, episode_seeds)
        for edit in edits:
            for game in (self.games.view(np.recarray)[index] for index in indices):
                edit(game)
        self.steps[indices] = 0
        self.all_reset = self.all_reset or bool((self.steps != loop.NEVER_RESET).all())

    def results(self, with_vectors: bool) -> Results:
        """New arrays for `step` to fill. It cannot observe a game that has a veil, so that gets no vectors."""
        size = self.size
        vectors = np.empty((size if with_vectors and not self.spec.veil else 0, len(self.spec.features)), _FLOAT32)
        return vectors, np.empty(size), np.empty((3, size), _BOOL), np.empty((2, size), _INT64)

    def step(self, actions: Actions, results: Results) -> int:
        """Step every slot, or reset it if it had ended. Return how many have ended now."""
        if self._step is None:
            self.require_reset("step")
            self._lines = memory.lines_to_prefetch(self.games)
            self._step_arguments = (
                *(self.games, self.slots, self._draws, self.steps),
                *(self.step_cap, self._lines, self._controls),
            )
            self._step = self._kernel(kernels.step)
        if self.threads.count == 1:  # in a small batch, every call that Python need not make counts
            return self._step(*self._step_arguments, *actions, *results, 0, self.size)
        return self.threads.run(self._step, self.size, self._step_arguments + actions + results)

    def frames(self, slot: int, actions: Actions) -> Iterator[np.ndarray]:
        """The entity table after each frame that this slot's next step would play. The game itself is not changed."""
        copy, own = take(self.games, [slot]), [part[slot : slot + 1] for part in actions]
        play = self._kernel(kernels.step_one_frame)
        frame, goes_on = 0, self.steps[slot] >= 0
        while goes_on:
            goes_on = play(copy, self._controls, *own, frame)
            frame += 1
            yield self.describe(copy, self.everyone[:1], self.new_tables(1))[0]

    def vectors(self, indices: np.ndarray) -> np.ndarray:
        vectors = np.empty((len(indices), len(self.spec.features)), np.float32)
        self._kernel(kernels.observe)(*self.visible(self.games, indices), vectors)
        return vectors

    def tables(self, indices: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """These slots' entity tables, in a new array or in `out`."""
        out = self.new_tables(len(indices)) if out is None else out
        arguments = (*self.visible(self.games, indices), self._lines, out)
        self.threads.run(self._kernel(kernels.describe), len(indices), arguments)
        return out

    def new_tables(self, count: int) -> np.ndarray:
        return np.empty((count, self.spec.rows, len(COLUMNS)), _FLOAT32)

    def describe(self, games: np.ndarray, indices: np.ndarray, tables: np.ndarray) -> np.ndarray:
        """Write these games' entity tables at the start of `tables`, on the calling thread alone."""
        self._kernel(kernels.describe)(*self.visible(games, indices), self._lines, tables, 0, len(indices))
        return tables[: len(indices)]

    def visible(self, games: np.ndarray, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Records and indices that hold all that a player may see of these games, and no more."""
        if self.spec.veil is None:
            return games, indices
        copies = take(games, indices)
        self._kernel(self.spec.veil)(copies)
        return copies, np.arange(len(copies))

    def restore(self, indices: np.ndarray, games: np.ndarray, words: np.ndarray | None) -> None:
        """Put records into these slots: one for all, or one each. `words` give them new futures."""
        as_bytes(self.games)[indices] = as_bytes(games)
        if words is not None:
            self._kernel(kernels.reseed)(self.games, indices, words)
        self.steps[indices] = np.where(games["phase"] == OVER, loop.ENDED, np.maximum(self.steps[indices], 0))

    def require_reset(self, verb: str) -> None:
        if not self.all_reset:
            raise ResetNeeded(f"Call reset() before {verb}()")

    def _kernel(self, function: Any) -> Any:
        return kernels.compiled(function, self.spec.rules)

    def __getstate__(self) -> dict[str, Any]:
        records = {"games": as_bytes(self.games), "slots": as_bytes(self.slots)}
        return {**vars(self), **records, "_step": None, "_step_arguments": ()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, steps=state["steps"].copy())
        for name, dtype in (("games", self.spec.rules.dtype), ("slots", loop.slot_dtype(self.spec.rules))):
            setattr(self, name, allocate(dtype, self.size))
            as_bytes(getattr(self, name))[:] = state[name]
