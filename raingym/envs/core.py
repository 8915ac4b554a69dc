"""What the three env classes share: a batch, seen through the observation and action types that the caller chose."""

import functools
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from raingym import games
from raingym.checks import brief, counted, true_or_false, unknown, whole_number
from raingym.engine import settings
from raingym.engine.batch import MAX_SLOTS, MAX_THREADS, NO_STEP_CAP, Actions, Batch, Outputs, Results, new_results
from raingym.engine.episode import FRAME_RATE, OVER
from raingym.engine.loop import ENDED, EPISODE_SEED, IS_SUCCESS, SCORE, TERMINATED, TRUNCATED
from raingym.engine.records import take
from raingym.engine.spec import Edit
from raingym.envs import configuration, keywords, seed_arguments
from raingym.envs.actions import ActionSet
from raingym.envs.base_core import BaseCore, Stepped, check_batch_bytes, check_render_size
from raingym.envs.events import Progress, counts_in, ending_of, progress_of
from raingym.envs.keywords import FIXED_KEYWORDS, SPACE_KEYWORDS
from raingym.envs.observations import observer
from raingym.envs.observations.dicts import for_each, put_rows, rows_of
from raingym.envs.observations.frame_stack import Stack
from raingym.envs.rendering.viewer import Viewer
from raingym.envs.shared_spaces import SharedActionSet
from raingym.envs.snapshot import State, records_of, states_in
from raingym.envs.unpickling import OwnsItsArrays

RENDER_MODES = ("human", "rgb_array")
OTHERS_OPTIONS = ("reset_mask", "minari_autoseed")  # reset options that are meant for the vector env, or for Minari
FLAGS = ("is_success", "action_mask")  # the rest of the info is whole numbers


def metadata(frameskip: int = 4, render_mode: str | None = None) -> dict[str, Any]:
    """A window shows every frame, but a video gets one picture a step."""
    rate = FRAME_RATE if render_mode == "human" else max(round(FRAME_RATE / frameskip), 1)
    return {"render_modes": list(RENDER_MODES), "render_fps": rate}


class Standing(NamedTuple):
    """One slot's episode, as it stands."""

    seed: int
    settings: dict[str, Any]
    score: int
    frames: int
    is_over: bool
    is_success: bool
    events: dict[str, int]
    ending: str  # in a few words. An episode that is not over is "cut short"
    interventions: tuple[str, ...]  # what callers have done to the slot besides playing, since the env was made


class Core(BaseCore, OwnsItsArrays):
    """Every method checks all of its input before it changes anything."""

    batch: Batch
    obs_type: str | tuple[str, ...]
    pixel_size: int
    grayscale: bool
    channels_first: bool
    palette: str
    max_tokens: int | None
    shared_spaces: bool
    frame_stack: int

    def __init__(
        self,
        game: str,
        size: int,
        step_cap: int | None = None,
        threads: int = 1,
        reuses: bool = False,
        /,
        *,
        continuous: bool = False,
        render_mode: str | None = None,
        **values: Any,
    ) -> None:
        """If it `reuses` its arrays, each `step` writes over the results of the last."""
        self.game = games.load(game)
        view = {name: values.pop(name) for name in observer.KEYWORDS if name in values}
        keywords.check_names(self.game, values, FIXED_KEYWORDS)
        self.observer = seen = observer.Observer(self.game, **view)
        for name, value in seen.keywords.items():
            setattr(self, name, value)
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise ValueError(unknown("render_mode", render_mode, RENDER_MODES))
        self.render_mode, self.continuous = render_mode, true_or_false("continuous", continuous)
        self.action_set = offered = (SharedActionSet if self.shared_spaces else ActionSet)(self.game, self.continuous)
        self.action_space, self.action_names, self.actions = offered.space, offered.names, offered.checked
        self.entity_kinds = {number: kind.name for number, kind in sorted(self.game.look.kinds.items())}
        is_masked = self.shared_spaces and not self.continuous
        self.more_info = tuple(dict.fromkeys((*self.game.info, *["action_mask"] * is_masked)))
        self.info_names = ("score", "episode_seed", "is_success", *self.more_info)
        cap = NO_STEP_CAP if step_cap in (None, -1) else whole_number("max_episode_steps", step_cap, 1, NO_STEP_CAP)
        self.batch = Batch(
            self.game, self.checked_size(size), cap, whole_number("num_threads", threads, 1, MAX_THREADS)
        )
        self.batch.setup = self.batch.setup._replace(controls=offered.controls)
        self.has_info = dict.fromkeys(self.info_names, np.ones(self.batch.size, bool))
        self._configuration = configuration.Configuration(self.batch, values, FIXED_KEYWORDS)
        self.observation_space, self.observation_names = seen.space, seen.names  # large, so after every check
        keywords.record_on(self.action_space, str(self.game.id), self.env_keywords(), self.observation_space.shape)
        self.first_seed = secrets.randbits(62)
        self.seed(self.first_seed)
        self.stack = seen.new_stack(self.batch.size)
        self.is_plain = seen.is_direct and not self.stack  # a step's frames are then its observations
        self.viewer = Viewer(self.game, offered.own_continuous)
        self.closed, self._reuses = False, reuses
        self._reused: tuple[Any, ...] | None = None
        self._finished: Any = None
        self._stack_input: tuple[Any, Outputs] | None = None
        self._interventions: dict[str, np.ndarray] = {}  # in words, with a mask of the slots

    def locate(self, slot: int) -> tuple["Core", int]:
        return self, slot

    def metadata(self) -> dict[str, Any]:
        return metadata(int(self.batch.slots["settings"]["frameskip"][0]), self.render_mode)

    def step(self, actions: Any) -> Stepped:
        """Step the whole batch."""
        if self.closed:
            self.require_open("step")
        batch, size = self.batch, self.batch.size
        checked = self.actions(actions, (size,))
        if self._reused:
            results, frames, out, terminated, truncated, score, seed, is_success = self._reused
        else:
            _, flags, numbers = results = new_results(size)
            frames, out = self._stack_frames() if self.stack else self.observer.new(size)
            terminated, truncated, is_success = flags[TERMINATED], flags[TRUNCATED], flags[IS_SUCCESS]
            score, seed = numbers[SCORE], numbers[EPISODE_SEED]
            if self._reuses:
                self._reused = results, frames, out, terminated, truncated, score, seed, is_success
        if self.render_mode == "human":
            self.show_step(checked)
        if self.stack:
            self._clear_ended()
        ended = batch.step(checked, results, out)
        info = {"score": score, "episode_seed": seed, "is_success": is_success}
        if self.more_info:
            info.update(self.info_of(batch.games, self.more_info))
        return frames if self.is_plain else self.finished(frames), results[0], terminated, truncated, info, ended

    def step_into(self, actions: Actions, results: Results, observations: Any) -> int:
        """`step` as a part of a mixed batch, which has checked the actions and has room for all that comes back."""
        if self.render_mode == "human":
            self.show_step(actions)
        if self.is_plain:
            return self.batch.step(actions, results, self.observer.types.outputs(observations))
        if self.stack:
            self._clear_ended()
        frames, out = self._stack_frames() if self.stack else self.observer.new(self.batch.size)
        ended = self.batch.step(actions, results, out)
        self.finished(frames, observations)
        return ended

    def finished(self, frames: Any, observations: Any = None) -> Any:
        """The observations of a step that has just written `frames`, where those are not all. It fills any given."""
        seen, batch = self.observer, self.batch
        if observations is None:
            observations = seen.empty(batch.size) if self._finished is None else self._finished
            self._finished = observations if self._reuses else None
        if self.stack:
            frames = frames if seen.is_direct else seen.frames(batch, batch.everyone)
            for_each(Stack.push_and_copy, self.stack, frames, observations)
        else:
            seen.write(observations, functools.partial(batch.observe, batch.everyone))
        return observations

    def observe(self, indices: np.ndarray) -> Any:
        """These slots' observations as they stand, in new arrays."""
        if self.stack:
            return for_each(lambda stack: stack.frames[indices], self.stack)
        return self.observer.frames(self.batch, indices)

    def info(self, indices: Any) -> dict[str, np.ndarray]:
        """The info of these slots, as one new array for each key."""
        return self.info_of(self.batch.games, self.info_names, indices)

    def info_of(self, records: np.ndarray, names: Sequence[str], indices: Any = slice(None)) -> dict[str, np.ndarray]:
        info = {}
        for name in names:
            if name == "action_mask":
                info[name] = self.action_set.masks(records, indices)
            else:
                values = records[name][indices]
                info[name] = values.astype(_info_type(name, values))
        return info

    def seed(self, seed: int) -> None:
        """Reseed every slot's stream of episode seeds."""
        self.batch.seed(self.batch.everyone, seed_arguments.words(seed, self.batch.size))

    def reset(self, indices: np.ndarray, seed: Any, options: Mapping[str, Any] | None) -> None:
        """Begin episodes in these slots. A list of seeds has one for each of them, or for each slot of the batch."""
        self.require_open("reset")
        batch, edits = self.batch, self.parse_options(options)
        given = options.get("episode_seed") if options else None
        episode_seeds = None if given is None else seed_arguments.episode_seeds(given, indices, batch.size)
        reseeded, words = (indices, None) if seed is None else seed_arguments.for_slots(seed, indices, batch.size)
        if batch.guard:
            batch.guard.check(episode_seeds, words, self.game.options.keys() & (options or {}).keys())
        if words is not None:
            batch.seed(reseeded, words)
        played = indices[batch.games["frame"][indices] > 0]
        batch.reset(indices, episode_seeds, edits)
        self._restart_stack(indices)
        self._note("the game was reset after play had begun", played)
        for name in self.game.options.keys() & (options or {}).keys():
            self._note(f"the reset option {name} was passed", indices)
        self.show()

    def reset_in_same_step(self, ended: np.ndarray, observations: Any) -> Any:
        """Begin these slots' next episodes, put their first observations among a step's, and return their last."""
        final = rows_of(observations, ended)
        self.restart(ended, observations)
        return final

    def restart(self, ended: np.ndarray, observations: Any) -> None:
        self.batch.reset(ended)
        self._restart_stack(ended)
        put_rows(observations, ended, self.observe(ended))

    def parse_options(self, options: Mapping[str, Any] | None) -> list[Edit]:
        """Check the reset options that belong to the game, and return what they do."""
        if options is not None and not isinstance(options, Mapping):
            raise ValueError(f"options must be a dict, not {brief(options)}")
        given, known = options or {}, ["episode_seed", *self.game.options]
        for name in given:
            if name not in known and name not in OTHERS_OPTIONS:
                raise ValueError(unknown("reset option", name, known))
        return [option.parse(given[name]) for name, option in self.game.options.items() if name in given]

    def show(self) -> None:
        """In human mode, draw the first slot as it stands."""
        if self.render_mode == "human" and self.batch.all_reset:
            self.viewer.show(self.table(0))

    def show_step(self, actions: Actions) -> None:
        """Draw each frame of the first slot's coming step."""
        self.batch.require_reset("step")
        for table in self.batch.frames(0, actions):
            if not self.viewer.show(table):
                break

    def render(self, indices: np.ndarray) -> list[np.ndarray] | None:
        """The slots' pictures in `rgb_array` mode. Otherwise None, since human mode has drawn already."""
        if self.render_mode != "rgb_array":
            return None
        self.batch.require_reset("render")
        check_render_size(len(indices))
        return [self.viewer.picture(table) for table in self.batch.tables(indices)]

    def table(self, slot: int) -> np.ndarray:
        return self.batch.tables(self.batch.everyone[slot : slot + 1])[0]

    def frames(self, action: Any) -> Iterator[np.ndarray]:
        """The entity table after each frame that the first slot would play for this action. Nothing is changed."""
        return self.batch.frames(0, self.actions(action, ()))

    def standing(self, slot: int) -> Standing:
        self.batch.require_reset("episode_settings")
        game = self.batch.games[slot]
        return Standing(
            seed=int(game["episode_seed"]),
            settings=settings.read(self.game.settings, game["settings"]),
            score=int(game["score"]),
            frames=int(game["frame"]),
            is_over=bool(game["phase"] == OVER),
            is_success=bool(game["is_success"]),
            events={name: int(game[name]) for name in self.game.counters},
            ending=ending_of(self.game, game),
            interventions=tuple(what for what, slots in self._interventions.items() if slots[slot]),
        )

    def events(self, indices: Any = None) -> dict[str, np.ndarray]:
        """The counts of these slots' episodes so far, as an array for each event."""
        self.batch.require_reset("events")
        slots = self.select(indices)
        return {name: counts[slots] for name, counts in counts_in(self.game, self.batch.games).items()}

    def progress(self) -> Progress:
        """Every slot's counts, score and stage. It is quick enough to read after every step."""
        return progress_of(self.game, self.batch.games)

    def human_action(self) -> Any:
        self.require_open("human_action")
        if self.render_mode != "human":
            raise ValueError('human_action() needs a window: make the env with render_mode="human"')
        self.batch.require_reset("human_action")
        own = self.viewer.human_action(self.table(0), int(self.batch.games["settings"]["frameskip"][0]))
        return self.action_set.from_own(own, self.viewer.continuous)

    def action_masks(self) -> np.ndarray:
        """Which discrete actions are legal, for each slot."""
        self.batch.require_reset("action_masks")
        return self.action_set.masks(self.batch.games)

    def get_state(self, indices: Any) -> State:
        self.batch.require_reset("get_state")
        return State(self.game, take(self.batch.games, self.select(indices)))

    def set_state(
        self, state: State | Sequence[State], seed: int | None, indices: Any, same_step: bool = False
    ) -> None:
        slots = self.select(indices)
        records = self.records_for(state, slots, same_step)
        self.restore(slots, records, None if seed is None else seed_arguments.words(seed, len(slots)))

    def records_for(self, state: State | Sequence[State], slots: np.ndarray, same_step: bool) -> np.ndarray:
        """An env that resets in the `same_step` as an episode ends never holds a finished one."""
        self.require_open("set_state")
        self.batch.require_reset("set_state")
        count = sum(map(len, states_in(state)))
        if count not in (1, len(slots)):
            raise ValueError(f"A state of {count:,} episodes does not fit {counted(len(slots), 'slot')}")
        records = records_of(state, self.game)
        if same_step and (records["phase"] == OVER).any():
            raise ValueError(
                "This state's episode has ended, and an env that resets in the same step takes only running ones"
            )
        return records

    def restore(self, slots: np.ndarray, records: np.ndarray, words: np.ndarray | None) -> None:
        if self.batch.guard:
            self.batch.guard.check(records["episode_seed"], words, ())
        self.batch.restore(slots, records, words)
        self._restart_stack(slots)
        self._note("a state was restored", slots)
        self.show()

    def configure(self, indices: Any, values: dict[str, Any], each_slot: bool = False) -> None:
        """With `each_slot`, a value may be a list that has one for each of the slots."""
        self.checked_change(self.select(indices), values, each_slot)()

    def checked_change(self, slots: np.ndarray, values: dict[str, Any], each_slot: bool) -> Callable[[], None]:
        """Check what `configure` was given, and return the function that makes the change."""
        keywords.check_changeable(self.game, values)
        if self.batch.guard:
            self.batch.guard.check(None, None, values)
        change = self._configuration.checked_change(slots, values, each_slot)

        def change_and_record() -> None:
            change()
            keywords.record_on(self.action_space, str(self.game.id), self.env_keywords(), self.observation_space.shape)

        return change_and_record

    def env_keywords(self) -> dict[str, Any]:
        """The keywords that shape the spaces, and those of the first slot's settings that are not at their defaults."""
        defaults = self.game.plain_defaults
        changed = {name: value for name, value in self.settings(0).items() if value != defaults.get(name)}
        return {name: getattr(self, name) for name in SPACE_KEYWORDS} | changed

    def settings(self, slot: int) -> dict[str, Any]:
        """What `configure` would have to be given for this slot's next episode to be as it will be."""
        return self._configuration.of(slot)

    def episode_settings(self, indices: Any) -> dict[str, np.ndarray]:
        """The settings of the episodes under way, as an array for each. A setting that is None shows as 0."""
        self.batch.require_reset("episode_settings")
        records = self.batch.games["settings"][self.select(indices)]
        return {name: records[name].astype(_info_type(name, records[name])) for name in self.game.settings}

    def close(self) -> None:
        self.closed = True
        self.viewer.close()
        self.batch.threads.close()

    def _note(self, intervention: str, slots: np.ndarray) -> None:
        if intervention not in self._interventions:
            self._interventions[intervention] = np.zeros(self.batch.size, bool)
        self._interventions[intervention][slots] = True

    def checked_size(self, size: int, name: str = "num_envs") -> int:
        size = whole_number(name, size, 1, MAX_SLOTS)
        check_batch_bytes(f"{name}={size:,}", size, self.bytes_a_slot())
        return size

    def bytes_a_slot(self) -> int:
        return self.game.rules.dtype.itemsize + self.observer.bytes_a_slot()

    def _stack_frames(self) -> tuple[Any, Outputs]:
        """Room for a step's frames. The stack copies them, so the same room serves every step."""
        self._stack_input = self._stack_input or self.observer.new(self.batch.size)
        return self._stack_input

    def _restart_stack(self, slots: np.ndarray) -> None:
        if self.stack:
            for_each(
                lambda stack, first: stack.restart(slots, first), self.stack, self.observer.frames(self.batch, slots)
            )

    def _clear_ended(self) -> None:
        for_each(lambda stack: stack.clear(self.batch.steps == ENDED), self.stack)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_reused": None, "_finished": None, "_stack_input": None}


def _info_type(name: str, values: np.ndarray) -> Any:
    """Whole numbers are int64, whatever the record keeps them in."""
    return bool if name in FLAGS else np.int64 if values.dtype.kind == "i" else values.dtype
