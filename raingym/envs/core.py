"""What the three env classes share: a batch, seen through the observation and action types that the caller chose."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.error import ClosedEnvironmentError

from raingym import games
from raingym.checks import brief, counted, is_sequence, true_or_false, unknown, whole_number
from raingym.engine import settings
from raingym.engine.batch import MAX_SLOTS, MAX_THREADS, NO_STEP_CAP, Actions, Batch, Outputs, Results, new_results
from raingym.engine.entry import NO_FLOATS, NO_INTS
from raingym.engine.episode import FRAME_RATE, OVER
from raingym.engine.loop import ENDED, EPISODE_SEED, IS_SUCCESS, SCORE
from raingym.engine.records import take
from raingym.engine.spec import Edit, Spec
from raingym.envs import configuration, observer, seed_arguments
from raingym.envs.actions import as_axes, as_choices
from raingym.envs.frame_stack import Stack
from raingym.envs.observer import OBS_TYPES as OBS_TYPES
from raingym.envs.snapshot import State, records_of, states_in
from raingym.envs.viewer import Viewer

RENDER_MODES = ("human", "rgb_array")
SPACE_KEYWORDS = (*observer.KEYWORDS, "continuous")  # each is an attribute of the core
BATCH_KEYWORDS = ("num_envs", "num_threads", "autoreset_mode", "copy")
FIXED_KEYWORDS = (*SPACE_KEYWORDS, *BATCH_KEYWORDS, "render_mode", "max_episode_steps")
OTHERS_OPTIONS = ("reset_mask", "minari_autoseed")  # reset options that are meant for the vector env, or for Minari
FLAGS = ("is_success", "action_mask")  # the rest of the info is whole numbers
MAX_BATCH_BYTES = 2**32  # of the games, and of one step's observations of them
MAX_RENDERED_SLOTS = 1024  # a picture is 1.2 MB

Arrays = tuple[Results, np.ndarray, Outputs]


def metadata(frameskip: int = 4, render_mode: str | None = None) -> dict[str, Any]:
    """A window shows every frame, but a video gets one picture a step."""
    rate = FRAME_RATE if render_mode == "human" else max(round(FRAME_RATE / frameskip), 1)
    return {"render_modes": list(RENDER_MODES), "render_fps": rate}


def recorded_on(action_space: Any) -> tuple[dict[str, Any], Any]:
    """The `env_keywords` and the observation shape of the env that an action space came from, if it is one of ours.

    Stable-Baselines3 saves this space in a model's file, and its wrappers of observations leave it alone.
    """
    record = getattr(action_space, "raingym_env", {})
    return record.get("keywords", {}), record.get("observation_shape")


class Standing(NamedTuple):
    """One slot's episode, as it stands."""

    seed: int
    settings: dict[str, Any]
    score: int
    frames: int
    is_over: bool
    is_success: bool
    interventions: tuple[str, ...]  # what callers have done to the slot besides playing, since the env was made


class Core:
    """Every method checks all of its input before it changes anything."""

    obs_type: str
    pixel_size: int
    grayscale: bool
    channels_first: bool
    palette: str
    max_tokens: int | None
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
        self._check_names(values, FIXED_KEYWORDS)
        self.observer = seen = observer.Observer(self.game, **view)
        for name in observer.KEYWORDS:
            setattr(self, name, getattr(seen, name))
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise ValueError(unknown("render_mode", render_mode, RENDER_MODES))
        self.render_mode, self.continuous = render_mode, true_or_false("continuous", continuous)
        if self.continuous and not self.game.axes:
            raise ValueError(f"{self.game.id} has discrete actions only, so continuous must be False")
        self.action_space, self.action_names = self._actions()
        self.entity_kinds = {number: kind.name for number, kind in sorted(self.game.look.kinds.items())}
        self.info_names = ("score", "episode_seed", "is_success", *self.game.info)
        cap = NO_STEP_CAP if step_cap in (None, -1) else whole_number("max_episode_steps", step_cap, 1, NO_STEP_CAP)
        self.batch = Batch(
            self.game, self.checked_size(size), cap, whole_number("num_threads", threads, 1, MAX_THREADS)
        )
        self._configuration = configuration.Configuration(self.batch, values, FIXED_KEYWORDS)
        self.observation_space, self.observation_names = seen.space, seen.names  # large, so after every check
        self._record_keywords()
        self.first_seed = secrets.randbits(62)
        self.seed(self.first_seed)
        self.stack = None
        if seen.frame_stack > 1:
            self.stack = Stack(seen.frame_space, self.batch.size, seen.frame_stack, seen.named_axis)
        self.viewer = Viewer(self.game, self.continuous)
        self.closed = False
        self._reuses = reuses
        self._reused: Arrays | None = None
        self._stacked: np.ndarray | None = None
        self._interventions: dict[str, np.ndarray] = {}  # in words, with a mask of the slots

    def metadata(self) -> dict[str, Any]:
        return metadata(int(self.batch.slots["settings"]["frameskip"][0]), self.render_mode)

    def select(self, indices: Any) -> np.ndarray:
        """A caller's `indices` as an array of slots: None for all, one slot, a list, a slice or a boolean mask."""
        if indices is None:
            return self.batch.everyone
        try:
            if is_sequence(indices) and len(indices) > MAX_SLOTS:
                raise IndexError
            is_list = is_sequence(indices) and not isinstance(indices, np.ndarray)
            chosen = self.batch.everyone[list(indices) if is_list else indices]
        except (IndexError, TypeError, ValueError, OverflowError):
            chosen = None
        if chosen is None or np.ndim(chosen) > 1 or isinstance(indices, bool):
            raise ValueError(f"indices must be slots from 0 to {self.batch.size - 1}, not {brief(indices)}")
        return np.ascontiguousarray(chosen, np.int64)

    def actions(self, actions: Any, shape: tuple[int, ...]) -> Actions:
        """A caller's actions, checked."""
        if self.continuous:
            return NO_INTS, as_axes(actions, shape, len(self.game.axes)), 1
        return as_choices(actions, shape, len(self.game.actions)), NO_FLOATS, 1

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, dict[str, Any], int]:
        """Step the whole batch. Return observations, rewards, flags and info, and how many slots have ended."""
        if self.closed:
            self.require_open("step")
        batch = self.batch
        checked = self.actions(actions, (batch.size,))
        results, frames, out = self._reused or self.new_arrays()
        if self._reuses:
            self._reused = results, frames, out
        if self.render_mode == "human":
            self.show_step(checked)
        if self.stack:
            self.stack.frames[batch.steps == ENDED] = 0
        ended = batch.step(checked, results, out)
        rewards, flags, numbers = results
        info = {"score": numbers[SCORE], "episode_seed": numbers[EPISODE_SEED], "is_success": flags[IS_SUCCESS]}
        if self.game.info:
            info.update(self.info(slice(None), self.game.info))
        return self.stacked(frames) if self.stack else frames, rewards, flags, info, ended

    def new_arrays(self) -> Arrays:
        """What a step fills: its results, and its frames both as they are and as the entry takes them."""
        return new_results(self.batch.size), *self.observer.new(self.batch.size)

    def stacked(self, frames: np.ndarray) -> np.ndarray:
        """Add a step's frames to the stack, and return a copy of that."""
        assert self.stack
        self.stack.push(frames)
        if self._stacked is None or not self._reuses:
            self._stacked = np.empty_like(self.stack.frames)
        self._stacked[...] = self.stack.frames
        return self._stacked

    def observe(self, indices: np.ndarray) -> np.ndarray:
        """These slots' observations as they stand, in a new array."""
        return self.stack.frames[indices] if self.stack else self.observer.frames(self.batch, indices)

    def info(self, indices: Any, names: Sequence[str] = ()) -> dict[str, np.ndarray]:
        """The info of these slots, as one new array for each key."""
        return info_of(self.batch.games, names or self.info_names, indices)

    def seed(self, seed: int) -> None:
        """Reseed every slot's stream of episode seeds."""
        self.batch.seed(self.batch.everyone, seed_arguments.words(seed, self.batch.size))

    def reset(self, indices: np.ndarray, seed: Any, options: Mapping[str, Any] | None) -> None:
        """Begin episodes in these slots. `seed` and the option `episode_seed` count over the whole batch."""
        self.require_open("reset")
        batch, edits = self.batch, self.parse_options(options)
        given = options.get("episode_seed") if options else None
        episode_seeds = None if given is None else seed_arguments.episode_seeds(given, batch.size)[indices]
        if seed is not None:
            batch.seed(*seed_arguments.for_slots(seed, indices, batch.size))
        played = indices[batch.games["frame"][indices] > 0]
        batch.reset(indices, episode_seeds, edits)
        self._restart_stack(indices)
        self._note("the game was reset after play had begun", played)
        for name in self.game.options.keys() & (options or {}).keys():
            self._note(f"the reset option {name} was passed", indices)
        self.show()

    def reset_in_same_step(self, ended: np.ndarray, observations: np.ndarray) -> np.ndarray:
        """Begin these slots' next episodes, put their first observations among a step's, and return their last."""
        final = observations[ended]
        self.batch.reset(ended)
        self._restart_stack(ended)
        observations[ended] = self.observe(ended)
        return final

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
        if len(indices) > MAX_RENDERED_SLOTS:
            raise ValueError(f"render() draws at most {MAX_RENDERED_SLOTS:,} slots, and this env has {len(indices):,}")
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
            interventions=tuple(what for what, slots in self._interventions.items() if slots[slot]),
        )

    def human_action(self) -> Any:
        self.require_open("human_action")
        if self.render_mode != "human":
            raise ValueError('human_action() needs a window: make the env with render_mode="human"')
        self.batch.require_reset("human_action")
        return self.viewer.human_action(self.table(0), int(self.batch.games["settings"]["frameskip"][0]))

    def action_masks(self) -> np.ndarray:
        """Which discrete actions do anything, for each slot. Where a game never forbids one, all do."""
        self.batch.require_reset("action_masks")
        return action_masks_of(self.game, self.batch.games)

    def get_state(self, indices: Any) -> State:
        self.batch.require_reset("get_state")
        return State(self.game, take(self.batch.games, self.select(indices)))

    def set_state(
        self, state: State | Sequence[State], seed: int | None, indices: Any, same_step: bool = False
    ) -> None:
        """An env that resets in the `same_step` as an episode ends never holds a finished one."""
        self.require_open("set_state")
        self.batch.require_reset("set_state")
        slots, count = self.select(indices), sum(map(len, states_in(state)))
        if count not in (1, len(slots)):
            raise ValueError(f"A state of {count:,} episodes does not fit {counted(len(slots), 'slot')}")
        records = records_of(state, self.game)
        if same_step and (records["phase"] == OVER).any():
            raise ValueError(
                "This state's episode has ended, and an env that resets in the same step takes only running ones"
            )
        self.batch.restore(slots, records, None if seed is None else seed_arguments.words(seed, len(slots)))
        self._restart_stack(slots)
        self._note("a state was restored", slots)
        self.show()

    def configure(self, indices: Any, values: dict[str, Any], each_slot: bool = False) -> None:
        """With `each_slot`, a value may be a list that has one for each of the slots."""
        for name in FIXED_KEYWORDS:
            if name in values:
                raise ValueError(f"{name} is fixed when an env is made, so configure() cannot change it")
        self._check_names(values, ())
        self._configuration.change(self.select(indices), values, each_slot)
        self._record_keywords()

    def env_keywords(self) -> dict[str, Any]:
        """The keywords that shape the spaces, and those of the first slot's settings that are not at their defaults."""
        defaults = {name: each.plain(name, each.default) for name, each in self.game.settings.items()}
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

    def require_open(self, verb: str) -> None:
        if self.closed:
            raise ClosedEnvironmentError(f"Cannot call {verb}() on an env that has been closed")

    def close(self) -> None:
        self.closed = True
        self.viewer.close()
        self.batch.threads.close()

    def _record_keywords(self) -> None:
        """For `recorded_on`. It holds only plain values, so that a model's file opens without raingym."""
        record = {"keywords": self.env_keywords(), "observation_shape": self.observation_space.shape}
        vars(self.action_space)["raingym_env"] = record

    def _note(self, intervention: str, slots: np.ndarray) -> None:
        if intervention not in self._interventions:
            self._interventions[intervention] = np.zeros(self.batch.size, bool)
        self._interventions[intervention][slots] = True

    def _check_names(self, values: dict[str, Any], others: tuple[str, ...]) -> None:
        known = [*self.game.settings, *configuration.KEYWORDS, *others]
        for name in values:
            if name in others:  # the env class would have taken it, if it had a use for it
                raise TypeError(f"This kind of env does not take {name}. It is a keyword of gym.make_vec")
            if name not in known:
                raise TypeError(unknown(f"{self.game.id} keyword", name, known))

    def checked_size(self, size: int, name: str = "num_envs") -> int:
        size = whole_number(name, size, 1, MAX_SLOTS)
        each = self.game.rules.dtype.itemsize + self.observer.bytes_a_slot()
        if size * each > MAX_BATCH_BYTES:
            raise ValueError(
                f"{name}={size:,} would need {size * each / 2**30:,.1f} GiB for its games and their observations, "
                f"and the limit is {MAX_BATCH_BYTES // 2**30} GiB: at most {MAX_BATCH_BYTES // each:,} slots"
            )
        return size

    def _restart_stack(self, slots: np.ndarray) -> None:
        if self.stack:
            self.stack.restart(slots, self.observer.frames(self.batch, slots))

    def _actions(self) -> tuple[spaces.Space, tuple[str, ...]]:
        if self.continuous:
            return spaces.Box(-1, 1, (len(self.game.axes),), np.float32), tuple(axis.name for axis in self.game.axes)
        return spaces.Discrete(len(self.game.actions)), tuple(action.name for action in self.game.actions)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_reused": None, "_stacked": None}


def info_of(records: np.ndarray, names: Sequence[str], indices: Any = slice(None)) -> dict[str, np.ndarray]:
    columns = ((name, records[name][indices]) for name in names)
    return {name: values.astype(_info_type(name, values)) for name, values in columns}


def action_masks_of(game: Spec, records: np.ndarray) -> np.ndarray:
    """Where a game never forbids an action, all are legal."""
    if "action_mask" in game.info:
        return records["action_mask"].astype(bool)
    return np.ones((len(records), len(game.actions)), bool)


def _info_type(name: str, values: np.ndarray) -> Any:
    """Whole numbers are int64, whatever the record keeps them in."""
    return bool if name in FLAGS else np.int64 if values.dtype.kind == "i" else values.dtype
