"""A batch of slots that all play one id: the records, and the checked ways to change them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from raingym.checks import brief, unknown, whole_number
from raingym.engine import loop, seeds, settings
from raingym.engine.actions import controls_of
from raingym.engine.episode import OVER
from raingym.engine.records import allocate, as_bytes, take
from raingym.engine.scene import COLUMNS
from raingym.engine.spec import Edit, Spec
from raingym.engine.workers import Workers

MAX_SLOTS = 2**20
MAX_THREADS = 256
NO_STEP_CAP = 2**63 - 1
OTHERS_OPTIONS = ("reset_mask", "minari_autoseed")  # reset options that are meant for the vector env, or for Minari

_FLOAT32, _BOOL, _INT64 = map(np.dtype, (np.float32, np.bool_, np.int64))  # NumPy takes these faster than the types

Actions = tuple[np.ndarray, np.ndarray]  # choices and axes, already checked; the kind not in use is empty
Results = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # vectors, rewards, flags and numbers


class Batch:
    """Every method checks all of its input before it changes anything."""

    def __init__(
        self, spec: Spec, size: int, values: Mapping[str, Any], step_cap: int = NO_STEP_CAP, threads: int = 1
    ) -> None:
        self.spec = spec
        self.size = whole_number("num_envs", size, 1, MAX_SLOTS)
        self.step_cap = step_cap
        self.workers = Workers(whole_number("num_threads", threads, 1, MAX_THREADS))
        self.everyone = np.arange(self.size)
        self.slots = allocate(loop.slot_dtype(spec.rules), self.size)
        defaults = {name: each.default for name, each in spec.settings.items()}
        self.configure(self.everyone, {"seed_range": None, **defaults, **values})
        self.slots["stream"] = seeds.words(None, self.size)
        self.games = allocate(spec.rules.dtype, self.size)
        self.steps = np.full(self.size, loop.NEVER_RESET, np.int64)
        self.all_reset = False
        self._controls = controls_of(spec.actions)
        self._step: Any = None
        self._step_arguments: tuple[Any, ...] = ()

    def select(self, indices: Any) -> np.ndarray:
        """A caller's `indices` as an array of slots: None for all, one slot, a list, a slice or a boolean mask."""
        if indices is None:
            return self.everyone
        try:
            chosen = self.everyone[list(indices) if isinstance(indices, tuple | range) else indices]
        except (IndexError, TypeError, ValueError, OverflowError):
            chosen = None
        if chosen is None or np.ndim(chosen) > 1 or isinstance(indices, bool):
            raise ValueError(f"indices must be slots from 0 to {self.size - 1}, not {brief(indices)}")
        return np.ascontiguousarray(chosen, np.int64)

    def configure(self, indices: np.ndarray, values: Mapping[str, Any]) -> None:
        """Change settings for these slots, from their next episode on."""
        values, slots = dict(values), take(self.slots, indices)
        if "seed_range" in values:
            slots["seed_start"], slots["seed_stop"] = seeds.seed_range(values.pop("seed_range"))
        settings.apply(self.spec.settings, slots["settings"], values)
        as_bytes(self.slots)[indices] = as_bytes(slots)

    def parse_options(self, options: Mapping[str, Any] | None) -> list[Edit]:
        """Check the reset options that belong to the game, and return what they do."""
        if options is not None and not isinstance(options, Mapping):
            raise ValueError(f"options must be a dict, not {brief(options)}")
        given, known = options or {}, ["episode_seed", *self.spec.options]
        for name in given:
            if name not in known and name not in OTHERS_OPTIONS:
                raise ValueError(unknown("reset option", name, known))
        return [option.parse(given[name]) for name, option in self.spec.options.items() if name in given]

    def reset(self, indices: np.ndarray, seed: Any = None, options: Mapping[str, Any] | None = None) -> None:
        """Begin episodes in these slots. `seed` and the option `episode_seed` count over the whole batch."""
        edits = self.parse_options(options)
        given = options.get("episode_seed") if options else None
        episode_seeds = seeds.episode_seeds(given, len(indices) if given is None else self.size)
        if seed is not None:
            self._seed(indices, seed)
        self._run(loop.reset, self.slots, indices, episode_seeds if given is None else episode_seeds[indices])
        for edit in edits:
            for game in (self.games.view(np.recarray)[index] for index in indices):
                edit(game)
        self.steps[indices] = 0
        self.all_reset = self.all_reset or bool((self.steps != loop.NEVER_RESET).all())

    def results(self, with_vectors: bool) -> Results:
        """New arrays for `step` to fill."""
        size = self.size
        vectors = np.empty((size if with_vectors else 0, len(self.spec.features)), _FLOAT32)
        return vectors, np.empty(size), np.empty((3, size), _BOOL), np.empty((2, size), _INT64)

    def step(self, actions: Actions, results: Results) -> int:
        """Step every slot, or reset it if it had ended. Return how many have ended now."""
        if self._step is None:
            self.require_reset("step")
            self._step = loop.compiled(loop.step, self.spec.rules)
            self._step_arguments = (self.games, self.slots, self.steps, self.step_cap, self._controls)
        return self.workers.run(self._step, self.size, self._step_arguments + actions + results)

    def frames(self, slot: int, actions: Actions) -> Iterator[np.ndarray]:
        """The entity table after each frame that this slot's next step would play. The game itself is not changed."""
        copy, own = take(self.games, [slot]), [part[slot : slot + 1] for part in actions]
        play = loop.compiled(loop.step_one_frame, self.spec.rules)
        frame, goes_on = 0, self.steps[slot] >= 0
        while goes_on:
            goes_on = play(copy, self._controls, *own, frame)
            frame += 1
            yield self._describe(copy, self.everyone[:1])[0]

    def vectors(self, indices: np.ndarray) -> np.ndarray:
        vectors = np.empty((len(indices), len(self.spec.features)), np.float32)
        self._run(loop.observe, indices, vectors)
        return vectors

    def tables(self, indices: np.ndarray) -> np.ndarray:
        return self._describe(self.games, indices)

    def restore(self, indices: np.ndarray, games: np.ndarray, seed: Any) -> None:
        """Put checked records into these slots: one for all, or one each. `seed` gives them new futures."""
        words = None if seed is None else seeds.words(seed, len(indices))
        as_bytes(self.games)[indices] = as_bytes(games)
        if words is not None:
            self._run(loop.reseed, indices, words)
        self.steps[indices] = np.where(games["phase"] == OVER, loop.ENDED, np.maximum(self.steps[indices], 0))

    def require_reset(self, verb: str) -> None:
        if not self.all_reset:
            raise ResetNeeded(f"Call reset() before {verb}()")

    def _seed(self, indices: np.ndarray, seed: Any) -> None:
        if not seeds.is_sequence(seed):
            words = seeds.words(seed, self.size)[indices]
        elif len(seed) != self.size:
            raise ValueError(f"A list of seeds must have one for each of the {self.size} slots, not {len(seed)}")
        else:
            indices = indices[[seed[index] is not None for index in indices]]
            words = np.array([seeds.word(seed[index]) for index in indices], np.int64)
        self.slots["stream"][indices] = words
        self.slots["drawn"][indices] = 0

    def _describe(self, games: np.ndarray, indices: np.ndarray) -> np.ndarray:
        tables = np.zeros((len(indices), self.spec.rows, len(COLUMNS)), np.float32)
        self.workers.run(loop.compiled(loop.describe, self.spec.rules), len(indices), (games, indices, tables))
        return tables

    def _run(self, function: Any, *arguments: Any) -> None:
        loop.compiled(function, self.spec.rules)(self.games, *arguments)

    def __getstate__(self) -> dict[str, Any]:
        records = {"games": as_bytes(self.games), "slots": as_bytes(self.slots)}
        return {**vars(self), **records, "_step": None, "_step_arguments": ()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, steps=state["steps"].copy())
        for name, dtype in (("games", self.spec.rules.dtype), ("slots", loop.slot_dtype(self.spec.rules))):
            setattr(self, name, allocate(dtype, self.size))
            as_bytes(getattr(self, name))[:] = state[name]
