"""A batch of slots that all play one id: the records, and the calls of the entry on them. It trusts its arguments."""

import functools
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NoReturn, Protocol

import numpy as np
from gymnasium.error import ResetNeeded

from raingym.engine import across, entry, loop
from raingym.engine.actions import controls_of
from raingym.engine.draws import DRAW
from raingym.engine.entry import NO_ACTIONS, NO_INTS, NO_OBSERVATIONS, NO_RESULTS, Games, Observations, Setup
from raingym.engine.episode import OVER
from raingym.engine.jit import memory
from raingym.engine.jit.build import Kernel, type_of
from raingym.engine.records import allocate, as_bytes, take
from raingym.engine.scene import COLUMNS
from raingym.engine.seeds import FROM_STREAM
from raingym.engine.spec import Edit, Spec
from raingym.engine.threads import Threads

MAX_SLOTS = 2**20
MAX_THREADS = 256
NO_STEP_CAP = 2**63 - 1

_BOOL, _INT64 = np.dtype(np.bool_), np.dtype(np.int64)  # NumPy takes these faster than the types
_FOR_ONE_FRAME = type_of((entry.NO_FLOATS, NO_INTS, entry.NO_FLOATS, 0))

# The entry's tuples of these names. A step makes plain ones, which is quicker.
Actions = tuple[np.ndarray, np.ndarray, int]
Results = tuple[np.ndarray, np.ndarray, np.ndarray]
Outputs = tuple[np.ndarray, np.ndarray, int, int, np.ndarray]  # its `Observations`


def new_results(size: int, horizon: int = 1) -> Results:
    """The rewards, flags and numbers for a step to fill."""
    return np.empty(size * horizon), np.empty((3, size), _BOOL), np.empty((2, size), _INT64)


class Guard(Protocol):
    """What a track's trial puts on each of its batches: a budget of steps, and a say in which episodes are played."""

    steps_left: int

    def refuse_steps(self, steps: int) -> NoReturn: ...

    def check(self, episodes: np.ndarray | None, seeds: np.ndarray | None, changes: Iterable[str]) -> None:
        """Raise unless these episode seeds, seeds of streams, and names of settings or reset options may be used."""


class _Scratch(threading.local):
    """The entry's first two arguments, of which each thread has its own."""

    def __init__(self, spec: Spec) -> None:
        self.arrays = entry.new_scratch(spec)


class Batch:
    guard: Guard | None = None
    _stepper: Kernel | None = None  # where a step across slots is possible: the quicker of that and the entry

    def __init__(self, spec: Spec, size: int, step_cap: int = NO_STEP_CAP, threads: int = 1) -> None:
        self.spec, self.size = spec, size
        self.threads = Threads(threads)
        self.everyone = np.arange(size)
        self.slots = allocate(loop.slot_dtype(spec.rules), size)
        self.games = allocate(spec.rules.dtype, size)
        self.steps = np.full(size, loop.NEVER_RESET, np.int64)
        self.all_reset = False
        self.setup = Setup(controls_of(spec.actions), np.zeros(0, DRAW), spec.rows, step_cap)
        self._rows = as_bytes(self.games)
        self._step_arguments: tuple[Any, ...] = ()

    def use_draws(self, draws: np.ndarray) -> None:
        """Replace the table that the slots point into for the settings that they draw."""
        self.setup, self._step_arguments = self.setup._replace(draws=draws), ()

    def seed(self, indices: np.ndarray, words: np.ndarray) -> None:
        """Start these slots' streams of episode seeds afresh."""
        self.slots["stream"][indices], self.slots["drawn"][indices] = words, 0

    def reset(self, indices: np.ndarray, episode_seeds: np.ndarray | None = None, edits: Sequence[Edit] = ()) -> None:
        """Begin episodes in these slots."""
        self._run(entry.BEGIN, indices, np.full(len(indices), FROM_STREAM) if episode_seeds is None else episode_seeds)
        for edit in edits:
            for game in (self.games.view(np.recarray)[index] for index in indices):
                edit(game)
        self.steps[indices] = 0
        self.all_reset = self.all_reset or bool((self.steps != loop.NEVER_RESET).all())

    def step(self, actions: Actions, results: Results, out: Outputs = NO_OBSERVATIONS) -> int:
        """Step every slot, or reset it if it had ended, and observe it. Return how many have ended now."""
        stepper, copies, spare, setup, games = self._step_arguments or self._prepare_steps(actions)
        threads, size, guard = self.threads, self.size, self.guard
        if guard is not None:
            if guard.steps_left < size:
                guard.refuse_steps(size)
            guard.steps_left -= size
        if threads.count > 1 and threads.is_worth_sharing(size, entry.STEP):
            arguments = setup, games, entry.STEP, NO_INTS, actions, results, out
            return threads.share(self._call_slice, size, (stepper, *arguments), entry.STEP)
        # In a small batch, every call that Python need not make counts.
        return stepper(copies, spare, setup, games, entry.STEP, NO_INTS, actions, results, out, 0, size)

    def call_entry(self, count: int, arguments: tuple[Any, ...], may_share: bool = True) -> int:
        """Call the entry on so many games, with the batch's threads. `arguments` are those from `setup` to `out`."""
        if self.threads.count > 1 and may_share and count:
            operation, (_, frames, _, converter, _) = arguments[2], arguments[-1]
            if self.threads.is_worth_sharing(count, job := (operation, len(frames) > 0, converter)):
                return self.threads.share(self._call_slice, count, (self._entry, *arguments), job)
        return self._entry(*self._scratch.arrays, *arguments, 0, count)

    def observe(self, indices: np.ndarray, out: Outputs) -> None:
        """Write these slots' observations, one after another."""
        self._run(entry.OBSERVE, indices, out=out)

    def tables(self, indices: np.ndarray) -> np.ndarray:
        """These slots' entity tables, in a new array."""
        return self._tables(self._rows, indices)

    def frames(self, slot: int, actions: Actions) -> Iterator[np.ndarray]:
        """The entity table after each frame that this slot's next step would play. The game itself is not changed."""
        copy, own = take(self.games, [slot]), [part[slot : slot + 1] for part in actions[:2]]
        play = self.spec.rules.kernel(loop.step_one_frame, *_FOR_ONE_FRAME)
        frame, goes_on = 0, self.steps[slot] >= 0
        while goes_on:
            goes_on = play(copy, self.setup.controls, *own, frame)
            frame += 1
            yield self._tables(as_bytes(copy), self.everyone[:1])[0]

    def restore(self, indices: np.ndarray, games: np.ndarray, words: np.ndarray | None) -> None:
        """Put records into these slots: one for all, or one each. `words` give them new futures."""
        self._rows[indices] = as_bytes(games)
        if words is not None:
            self._run(entry.RESEED, indices, words)
        self.steps[indices] = np.where(games["phase"] == OVER, loop.ENDED, np.maximum(self.steps[indices], 0))

    def require_reset(self, verb: str) -> None:
        if not self.all_reset:
            raise ResetNeeded(f"Call reset() before {verb}()")

    def _tables(self, rows: np.ndarray, indices: np.ndarray) -> np.ndarray:
        tables = np.empty((len(indices), self.spec.rows, len(COLUMNS)), np.float32)
        out = Observations(frames=entry.frames_of(tables), describer=entry.describer_of(self.spec.rules))
        self._run(entry.OBSERVE, indices, out=out, rows=rows)
        return tables

    def _run(
        self,
        operation: int,
        indices: np.ndarray,
        seeds: np.ndarray = NO_INTS,
        out: Outputs = NO_OBSERVATIONS,
        rows: np.ndarray | None = None,
    ) -> None:
        games = (self._rows if rows is None else rows, self.slots, NO_INTS, indices, entry.NO_BYTES)
        arguments = self.setup, games, operation, seeds, NO_ACTIONS, NO_RESULTS, out
        self.call_entry(len(indices), arguments, operation == entry.OBSERVE)  # a slot may be named twice

    def _call_slice(self, kernel: Kernel, *arguments: Any) -> int:
        return kernel(*self._scratch.arrays, *arguments)

    def _prepare_steps(self, actions: Actions) -> tuple[Any, ...]:
        """The kernel that steps, and those of its arguments that stay the same."""
        self.require_reset("step")
        setup = self.setup._replace(lines=memory.lines_to_prefetch(self.games, bool(self.spec.veil)))
        scratch, games = self._scratch.arrays, Games(self._rows, self.slots, self.steps)
        if self._stepper is None and across.suits(self.spec, self.size):
            self._stepper = across.quicker([self._entry, across.compiled(self.spec)], scratch, setup, games, actions)
        self._step_arguments = (self._stepper or self._entry, *scratch, setup, games)
        return self._step_arguments

    @functools.cached_property
    def _entry(self) -> Kernel:
        return entry.compiled(self.spec)

    @functools.cached_property
    def _scratch(self) -> _Scratch:
        return _Scratch(self.spec)

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return {**kept, "games": self._rows, "slots": as_bytes(self.slots), "layout": self.games.dtype}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "layout" not in state or state.pop("layout") != state["spec"].rules.dtype:
            raise ValueError("This env was pickled by another release of raingym. To keep a game, use State.save")
        vars(self).update(state, steps=state["steps"].copy())
        for name, dtype in (("games", self.spec.rules.dtype), ("slots", loop.slot_dtype(self.spec.rules))):
            setattr(self, name, allocate(dtype, self.size))
            as_bytes(getattr(self, name))[:] = state[name]
        self._rows, self._step_arguments = as_bytes(self.games), ()
