"""What the three env classes share: a batch, seen through the observation and action types that the caller chose."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.error import ClosedEnvironmentError

from raingym import games
from raingym.checks import counted, true_or_false, unknown, whole_number
from raingym.engine import scene, seeds, settings
from raingym.engine.batch import MAX_SLOTS, NO_STEP_CAP, Actions, Batch
from raingym.engine.episode import OVER
from raingym.engine.loop import EPISODE_SEED, IS_SUCCESS, SCORE
from raingym.engine.records import take
from raingym.envs.actions import NO_AXES, NO_CHOICES, as_axes, as_choices
from raingym.envs.snapshot import State, records_of
from raingym.envs.viewer import Viewer
from raingym.render import pixels

OBS_TYPES = ("vector", "entities", "pixels")
RENDER_MODES = ("human", "rgb_array")
SPACE_KEYWORDS = ("obs_type", "pixel_size", "grayscale", "continuous")
BATCH_KEYWORDS = ("num_envs", "num_threads", "autoreset_mode")
FIXED_KEYWORDS = (*SPACE_KEYWORDS, *BATCH_KEYWORDS, "render_mode", "max_episode_steps")
FLAGS = ("is_success", "action_mask")  # the rest of the info is whole numbers
MAX_BATCH_BYTES = 2**32  # of the games, and of one step's observations of them
MAX_RENDERED_SLOTS = 1024  # a picture is 1.2 MB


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
    def __init__(
        self,
        game: str,
        size: int,
        step_cap: int | None = None,
        threads: int = 1,
        /,
        *,
        obs_type: str = "vector",
        pixel_size: int = 84,
        grayscale: bool = False,
        continuous: bool = False,
        render_mode: str | None = None,
        **values: Any,
    ) -> None:
        self.game = games.load(game)
        self._check_names(values, FIXED_KEYWORDS)
        if obs_type not in OBS_TYPES:
            raise ValueError(unknown("obs_type", obs_type, OBS_TYPES))
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise ValueError(unknown("render_mode", render_mode, RENDER_MODES))
        self.obs_type, self.render_mode = obs_type, render_mode
        self.pixel_size = whole_number("pixel_size", pixel_size, pixels.MIN_SIZE, pixels.MAX_SIZE)
        self.grayscale = true_or_false("grayscale", grayscale)
        self.continuous = true_or_false("continuous", continuous)
        if self.continuous and not self.game.axes:
            raise ValueError(f"{self.game.id} has discrete actions only, so continuous must be False")
        self._painter = pixels.Painter(self.game.look, self.pixel_size, self.grayscale)
        self.observation_space, self.observation_names = self._observations()
        self.action_space, self.action_names = self._actions()
        self.info_names = ("score", "episode_seed", "is_success", *self.game.info)
        self._check_size(size)
        cap = NO_STEP_CAP if step_cap in (None, -1) else whole_number("max_episode_steps", step_cap, 1, NO_STEP_CAP)
        self.batch = Batch(self.game, size, values, cap, threads)
        self.viewer = Viewer(self.game, self.continuous)
        self.closed = False
        self._interventions: dict[str, np.ndarray] = {}  # in words, with a mask of the slots

    def actions(self, actions: Any, shape: tuple[int, ...]) -> Actions:
        """A caller's actions, checked."""
        if self.continuous:
            return NO_CHOICES, as_axes(actions, shape, len(self.game.axes))
        return as_choices(actions, shape, len(self.game.actions)), NO_AXES

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, dict[str, Any], int]:
        """Step the whole batch. Return new observations, rewards, flags and info, and how many slots have ended."""
        if self.closed:
            self.require_open("step")
        batch = self.batch
        checked, results = self.actions(actions, (batch.size,)), batch.results(self.obs_type == "vector")
        if self.render_mode == "human":
            self.show_step(checked)
        ended = batch.step(checked, results)
        vectors, rewards, flags, numbers = results
        info = {"score": numbers[SCORE], "episode_seed": numbers[EPISODE_SEED], "is_success": flags[IS_SUCCESS]}
        if self.game.info:
            info.update(self.info(slice(None), self.game.info))
        return vectors if len(vectors) else self.observe(batch.everyone), rewards, flags, info, ended

    def observe(self, indices: np.ndarray) -> np.ndarray:
        if self.obs_type == "vector":
            return self.batch.vectors(indices)
        tables = self.batch.tables(indices)
        return tables if self.obs_type == "entities" else self._painter.paint(tables, self.batch.workers)

    def info(self, indices: Any, names: Sequence[str] = ()) -> dict[str, np.ndarray]:
        """The info of these slots, as one new array for each key."""
        columns = ((name, self.batch.games[name][indices]) for name in names or self.info_names)
        return {name: values.astype(bool if name in FLAGS else np.int64) for name, values in columns}

    def reset(self, indices: np.ndarray, seed: Any, options: dict[str, Any] | None) -> None:
        self.require_open("reset")
        played = indices[self.batch.games["frame"][indices] > 0]
        self.batch.reset(indices, seed, options)
        self._note("the game was reset after play had begun", played)
        for name in self.game.options.keys() & (options or {}).keys():
            self._note(f"the reset option {name} was passed", indices)
        self.show()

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
        if "action_mask" in self.game.info:
            return self.batch.games["action_mask"].astype(bool)
        return np.ones((self.batch.size, len(self.game.actions)), bool)

    def get_state(self, indices: Any) -> State:
        self.batch.require_reset("get_state")
        return State(self.game, take(self.batch.games, self.batch.select(indices)))

    def set_state(
        self, state: State | Sequence[State], seed: int | None, indices: Any, same_step: bool = False
    ) -> None:
        """An env that resets in the `same_step` as an episode ends never holds a finished one."""
        self.require_open("set_state")
        self.batch.require_reset("set_state")
        slots, records = self.batch.select(indices), records_of(state, self.game)
        if len(records) not in (1, len(slots)):
            raise ValueError(f"A state of {len(records):,} episodes does not fit {counted(len(slots), 'slot')}")
        if same_step and (records["phase"] == OVER).any():
            raise ValueError(
                "This state's episode has ended, and an env that resets in the same step takes only running ones"
            )
        self.batch.restore(slots, records, seed)
        self._note("a state was restored", slots)
        self.show()

    def configure(self, indices: Any, values: dict[str, Any]) -> None:
        for name in FIXED_KEYWORDS:
            if name in values:
                raise ValueError(f"{name} is fixed when an env is made, so configure() cannot change it")
        self._check_names(values, ())
        self.batch.configure(self.batch.select(indices), values)

    def settings(self, slot: int) -> dict[str, Any]:
        """What `configure` would have to be given for this slot's next episode to be as it will be."""
        record = self.batch.slots[slot]
        bounds = (int(record["seed_start"]), int(record["seed_stop"]))
        values = settings.read(self.game.settings, record["settings"])
        return {**values, "seed_range": None if bounds == seeds.TRAINING_SEEDS else bounds}

    def require_open(self, verb: str) -> None:
        if self.closed:
            raise ClosedEnvironmentError(f"Cannot call {verb}() on an env that has been closed")

    def close(self) -> None:
        self.closed = True
        self.viewer.close()
        self.batch.workers.close()

    def _note(self, intervention: str, slots: np.ndarray) -> None:
        if intervention not in self._interventions:
            self._interventions[intervention] = np.zeros(self.batch.size, bool)
        self._interventions[intervention][slots] = True

    def _check_names(self, values: dict[str, Any], others: tuple[str, ...]) -> None:
        known = [*self.game.settings, "seed_range", *others]
        for name in values:
            if name in others:  # the env class would have taken it, if it had a use for it
                raise TypeError(f"This kind of env does not take {name}. It is a keyword of gym.make_vec")
            if name not in known:
                raise TypeError(unknown(f"{self.game.id} keyword", name, known))

    def _check_size(self, size: int) -> None:
        space = self.observation_space
        size, each = whole_number("num_envs", size, 1, MAX_SLOTS), self.game.rules.dtype.itemsize + space.low.nbytes
        if self.obs_type == "pixels":  # they are painted from a table
            each += self.game.rows * scene.LOWS.nbytes
        if size * each > MAX_BATCH_BYTES:
            raise ValueError(
                f"num_envs={size:,} would need {size * each / 2**30:,.1f} GiB for its games and their observations, "
                f"and the limit is {MAX_BATCH_BYTES // 2**30} GiB: at most {MAX_BATCH_BYTES // each:,} slots"
            )

    def _observations(self) -> tuple[spaces.Box, tuple[str, ...]]:
        if self.obs_type == "vector":
            names, least, most, _ = zip(*self.game.features, strict=True)
            return spaces.Box(np.array(least, np.float32), np.array(most, np.float32)), names
        if self.obs_type == "entities":
            lows, highs = (np.tile(ends, (self.game.rows, 1)) for ends in (scene.LOWS, scene.HIGHS))
            return spaces.Box(lows, highs), scene.COLUMNS
        channels = ("gray",) if self.grayscale else ("red", "green", "blue")
        return spaces.Box(0, 255, self._painter.shape, np.uint8), channels

    def _actions(self) -> tuple[spaces.Space, tuple[str, ...]]:
        if self.continuous:
            return spaces.Box(-1, 1, (len(self.game.axes),), np.float32), tuple(axis.name for axis in self.game.axes)
        return spaces.Discrete(len(self.game.actions)), tuple(action.name for action in self.game.actions)
