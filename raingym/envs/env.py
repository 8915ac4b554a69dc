"""One game as a `gymnasium.Env`."""

import sys
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from raingym.checks import whole_number
from raingym.engine.batch import Actions, Outputs, Results, new_results
from raingym.engine.entry import NO_FLOATS
from raingym.engine.loop import EPISODE_SEED, IS_SUCCESS, NEVER_RESET, SCORE
from raingym.envs.core import Core, metadata
from raingym.envs.keywords import PlainSpec
from raingym.envs.np_random import Seeded
from raingym.envs.observations.dicts import rows_of
from raingym.envs.snapshot import State

_WHOLE_NUMBERS = (int, np.integer)


class Env(Seeded, PlainSpec, gymnasium.Env):
    """What `gym.make` returns, as `env.unwrapped`."""

    metadata = metadata()

    def __init__(self, game: str, **keywords: Any) -> None:
        self.core = core = Core(game, 1, **keywords)
        if "stable_baselines3" in sys.modules:  # only `make_sb3_env` can be sure who will read the pixels
            try:
                core.observer.check_sb3_finds_channels(core.frame_stack)
            except ValueError as problem:
                gymnasium.logger.warn(str(problem))
        self.render_mode = core.render_mode
        self.metadata = core.metadata()
        self.observation_space, self.observation_names = core.observation_space, core.observation_names
        self.action_space, self.action_names = core.action_space, core.action_names
        self.entity_kinds = core.entity_kinds
        self._arrays: tuple[Results, Any, Outputs, Any] | None = None  # reused by each step: callers only get copies
        choices = () if core.continuous else range(len(core.action_names))
        self._checked_actions: dict[Any, Actions] = {n: (np.array([n], np.int64), NO_FLOATS, 1) for n in choices}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        core, seed = self.core, None if seed is None else whole_number("seed", seed, 0)
        core.reset(core.batch.everyone, seed, options)
        super().reset(seed=seed)
        return rows_of(core.observe(core.batch.everyone), 0), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        core, batch = self.core, self.core.batch
        if core.closed or batch.steps.item() < 0:
            core.require_open("step")
            ended = "" if batch.steps.item() == NEVER_RESET else "The episode has ended. "
            raise ResetNeeded(f"{ended}Call reset() before step()")
        if type(action) is np.ndarray and not action.ndim:  # as Stable-Baselines3's `predict` gives it
            action = action[()]
        actions = self._checked_actions.get(action) if isinstance(action, _WHOLE_NUMBERS) else None
        if actions is None:
            actions = core.actions(action, ())
        if self.render_mode == "human":
            core.show_step(actions)
        results, frames, out, frame = self._arrays or self._new_arrays()
        terminated = batch.step(actions, results, out) > 0
        rewards, flags, numbers = results
        observation = frame.copy() if core.is_plain else rows_of(core.finished(frames), 0)
        info = {
            "score": numbers.item(SCORE),
            "episode_seed": numbers.item(EPISODE_SEED),
            "is_success": flags.item(IS_SUCCESS),
        }
        for name in core.more_info:
            info[name] = self._field(name)
        return observation, rewards.item(), terminated, False, info

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn('render() draws nothing unless the env is made with render_mode="rgb_array".')
        pictures = self.core.render(self.core.batch.everyone)
        return pictures and pictures[0]

    def close(self) -> None:
        self.core.close()

    def get_state(self) -> State:
        """The episode as it stands: its settings, its random streams and the current action."""
        return self.core.get_state(None)

    def set_state(self, state: State, seed: int | None = None) -> Any:
        """Continue from `state`, and return its observation. A `seed` gives it a new random future.

        A state holds no earlier observations, so a `frame_stack` starts afresh.
        """
        self.core.set_state(state, seed, None)
        return rows_of(self.core.observe(self.core.batch.everyone), 0)

    def configure(self, **settings: Any) -> None:
        """Change settings from the next episode on."""
        self.core.configure(None, settings)

    @property
    def settings(self) -> dict[str, Any]:
        """The settings of the next episode."""
        return self.core.settings(0)

    def episode_settings(self) -> dict[str, Any]:
        """The settings of the episode under way, with the values that `randomize` or `split` drew for it."""
        return self.core.standing(0).settings

    def events(self) -> dict[str, int]:
        """How many times each of the game's events has happened in the episode so far."""
        return {name: counts.item() for name, counts in self.core.events().items()}

    def action_masks(self) -> np.ndarray:
        """Which discrete actions are legal now."""
        return self.core.action_masks()[0]

    def human_action(self) -> Any:
        """The action that the window's keys and mouse ask for."""
        return self.core.human_action()

    def get_keys_to_action(self) -> dict[Any, Any]:
        """The keys for `gymnasium.utils.play`."""
        viewer, offered = self.core.viewer, self.core.action_set
        return {keys: offered.from_own(own, viewer.continuous) for keys, own in viewer.keys_to_action().items()}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_arrays": None}

    def _new_arrays(self) -> tuple[Results, Any, Outputs, Any]:
        frames, out = self.core.observer.new(1)
        self._arrays = new_results(1), frames, out, frames[0] if self.core.is_plain else None
        return self._arrays

    def _info(self) -> dict[str, Any]:
        return {name: self._field(name) for name in self.core.info_names}

    def _field(self, name: str) -> Any:
        games = self.core.batch.games
        if name != "action_mask" and (values := games[name]).ndim == 1:
            return values.item()
        return self.core.info_of(games, [name], 0)[name]
