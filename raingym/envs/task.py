"""One id's slots, seen through the observation and action types that the caller chose."""

import functools
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from raingym import games
from raingym.checks import one_of, true_or_false, whole_number
from raingym.engine.batch import MAX_SLOTS, MAX_THREADS, NO_STEP_CAP, Actions, Batch, Results
from raingym.engine.episode import FRAME_RATE
from raingym.engine.loop import ENDED
from raingym.engine.spec import Edit
from raingym.envs import keywords, seed_arguments
from raingym.envs.actions import ActionSet
from raingym.envs.configuration import Configuration
from raingym.envs.observations import observer
from raingym.envs.observations.dicts import Observations, for_each
from raingym.envs.observations.frame_stack import Stack
from raingym.envs.pickling import Picklable
from raingym.envs.rendering.viewer import Viewer
from raingym.envs.shared_spaces import SharedActionSet
from raingym.envs.standing import Standing, standing_of

MAX_BATCH_BYTES = 2**32  # of the games, and of one step's observations of them
RENDER_MODES = ("human", "rgb_array")
FLAGS = ("is_success", "action_mask")  # the rest of the info is whole numbers


def metadata(frameskip: int = 4, render_mode: str | None = None) -> dict[str, Any]:
    """A window shows every frame, but a video gets one picture a step."""
    rate = FRAME_RATE if render_mode == "human" else max(round(FRAME_RATE / frameskip), 1)
    return {"render_modes": list(RENDER_MODES), "render_fps": rate}


class Task(Picklable):
    """It checks its keywords. Its methods trust their arguments, which a core has checked."""

    obs_type: str | tuple[str, ...]  # each of the observer's keywords is an attribute
    pixel_size: int
    channels_first: bool
    shared_spaces: bool
    frame_stack: int

    def __init__(
        self,
        game: str,
        size: int,
        step_cap: int | None = None,
        threads: int = 1,
        /,
        *,
        continuous: bool = False,
        render_mode: str | None = None,
        **values: Any,
    ) -> None:
        self.game = games.load(game)
        view = {name: values.pop(name) for name in observer.KEYWORDS if name in values}
        self.observer = seen = observer.Observer(self.game, **view)
        for name, value in seen.keywords.items():
            setattr(self, name, value)
        self.render_mode = None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)
        self.continuous = true_or_false("continuous", continuous)
        self.action_set = offered = (SharedActionSet if self.shared_spaces else ActionSet)(self.game, self.continuous)
        self.action_space, self.action_names, self.actions = offered.space, offered.names, offered.checked
        self.entity_kinds = {number: kind.name for number, kind in sorted(self.game.look.kinds.items())}
        masks = ["action_mask"] if self.shared_spaces and not self.continuous else []
        self.more_info = tuple(dict.fromkeys((*self.game.info, *masks)))
        self.info_names = ("score", "episode_seed", "is_success", *self.more_info)
        cap = NO_STEP_CAP if step_cap in (None, -1) else whole_number("max_episode_steps", step_cap, 1, NO_STEP_CAP)
        self.size = self.checked_size(size)
        self.batch = Batch(self.game, self.size, cap, whole_number("num_threads", threads, 1, MAX_THREADS))
        self.batch.setup = self.batch.setup._replace(controls=offered.controls)
        self.everyone, self.has_info = self.batch.everyone, dict.fromkeys(self.info_names, np.ones(self.size, bool))
        self.configuration = Configuration(self.batch, values)
        self.observation_space, self.observation_names = seen.space, seen.names  # large, so after every check
        self.record_keywords()
        self.first_seed = secrets.randbits(62)
        self.seed(self.first_seed)
        self.stack = seen.new_stack(self.size)
        self.is_direct = seen.is_direct and self.render_mode != "human"  # one call of the entry then makes a step
        self.viewer = Viewer(self.game, offered.own_continuous)
        self._interventions: dict[str, np.ndarray] = {}  # in words, with a mask of the slots

    def checked_size(self, size: int, name: str = "num_envs") -> int:
        size = whole_number(name, size, 1, MAX_SLOTS)
        check_batch_bytes(f"{name}={size:,}", size, self.bytes_a_slot())
        return size

    def bytes_a_slot(self) -> int:
        return self.game.rules.dtype.itemsize + self.observer.bytes_a_slot()

    def metadata(self) -> dict[str, Any]:
        return metadata(int(self.batch.slots["settings"]["frameskip"][0]), self.render_mode)

    def seed(self, seed: int) -> None:
        """Reseed every slot's stream of episode seeds."""
        self.batch.seed(self.everyone, seed_arguments.words(seed, self.size))

    def begin(self, slots: np.ndarray, episode_seeds: np.ndarray, edits: Mapping[str, Edit]) -> None:
        """A caller's reset. `edits` are what its options do, by their names."""
        self._note("the game was reset after play had begun", slots[self.batch.games["frame"][slots].nonzero()])
        for name in edits:
            self._note(f"the reset option {name} was passed", slots)
        self.batch.reset(slots, episode_seeds, list(edits.values()))
        self.restart_stack(slots)
        self._show()

    def restore(self, slots: np.ndarray, records: np.ndarray, words: np.ndarray | None) -> None:
        if self.batch.guard:
            self.batch.guard.check(records["episode_seed"], words, ())
        self._note("a state was restored", slots)
        self.batch.restore(slots, records, words)
        self.restart_stack(slots)
        self._show()

    def restart_stack(self, slots: np.ndarray) -> None:
        if self.stack:
            first = self.observer.frames(self.batch, slots)
            for_each(lambda stack, frames: stack.restart(slots, frames), self.stack, first)

    def play(self, actions: Actions, results: Results, observations: Observations) -> int:
        """Step every slot, fill the results and the observations, and return how many slots have ended."""
        batch, seen, frames = self.batch, self.observer, observations
        if self.render_mode == "human":
            self._show_step(actions)
        if self.stack:
            frames = self._incoming
            if batch.steps.item(batch.steps.argmin()) == ENDED:
                for_each(lambda stack: stack.clear(batch.steps == ENDED), self.stack)
        if seen.is_direct:
            ended = batch.step(actions, results, seen.types.outputs(frames))
        else:
            ended = batch.step(actions, results)
            seen.write(frames, functools.partial(batch.observe, self.everyone))
        if self.stack:
            for_each(Stack.push_and_copy, self.stack, observations)
        return ended

    def observe(self, slots: np.ndarray) -> Observations:
        """These slots' observations as they stand, in new arrays."""
        if self.stack:
            return for_each(lambda stack: stack.frames[slots], self.stack)
        return self.observer.frames(self.batch, slots)

    def info(self, slots: np.ndarray) -> dict[str, np.ndarray]:
        """The info of these slots, as one new array for each key."""
        return self.info_of(self.batch.games, self.info_names, slots)

    def info_of(self, records: np.ndarray, names: Sequence[str], indices: Any = slice(None)) -> dict[str, np.ndarray]:
        info = {}
        for name in names:
            is_mask = name == "action_mask"
            info[name] = self.action_set.masks(records, indices) if is_mask else widened(name, records[name][indices])
        return info

    def action_masks(self) -> np.ndarray:
        """Which discrete actions are legal, for each slot."""
        self.batch.require_reset("action_masks")
        return self.action_set.masks(self.batch.games)

    def table(self, slot: int) -> np.ndarray:
        return self.batch.tables(self.everyone[slot : slot + 1])[0]

    def standing(self, slot: int) -> Standing:
        self.batch.require_reset("episode_settings")
        interventions = tuple(what for what, slots in self._interventions.items() if slots[slot])
        return standing_of(self.game, self.batch.games[slot], interventions)

    def settings(self, slot: int) -> dict[str, Any]:
        """What `configure` would have to be given for this slot's next episode to be as it will be."""
        return self.configuration.of(slot)

    def env_keywords(self) -> dict[str, Any]:
        """The keywords that shape the spaces, and those of the first slot's settings that are not at their defaults."""
        defaults = self.game.plain_defaults
        changed = {name: value for name, value in self.settings(0).items() if value != defaults.get(name)}
        return self.observer.keywords | {"continuous": self.continuous} | changed

    def record_keywords(self) -> None:
        keywords.record_on(self.action_space, str(self.game.id), self.env_keywords(), self.observation_space)

    def _show(self) -> None:
        """In human mode, draw the first slot as it stands."""
        if self.render_mode == "human" and self.batch.all_reset:
            self.viewer.show(self.table(0))

    def _show_step(self, actions: Actions) -> None:
        """Draw each frame of the first slot's coming step."""
        self.batch.require_reset("step")
        for table in self.batch.frames(0, actions):
            if not self.viewer.show(table):
                break

    def _note(self, intervention: str, slots: np.ndarray) -> None:
        if intervention not in self._interventions:
            self._interventions[intervention] = np.zeros(self.size, bool)
        self._interventions[intervention][slots] = True

    @functools.cached_property
    def _incoming(self) -> Observations:
        return for_each(lambda stack: stack.incoming, self.stack)


def check_batch_bytes(what: str, size: int, each: int) -> None:
    if size * each > MAX_BATCH_BYTES:
        raise ValueError(
            f"{what} would need {size * each / 2**30:,.1f} GiB for its games and their observations, "
            f"and the limit is {MAX_BATCH_BYTES // 2**30} GiB: at most {MAX_BATCH_BYTES // each:,} slots"
        )


def widened(name: str, values: np.ndarray) -> np.ndarray:
    """A field's values as callers get them, in a new array. Whole numbers are int64, whatever the record keeps."""
    return values.astype(bool if name in FLAGS else np.int64 if values.dtype.kind == "i" else values.dtype)
