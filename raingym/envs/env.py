"""One game as a `gymnasium.Env`."""

import sys
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from raingym.checks import whole_number
from raingym.engine.loop import EPISODE_SEED, IS_SUCCESS, NEVER_RESET, SCORE
from raingym.envs.core import Core
from raingym.envs.gymnasium_base import GymnasiumBase
from raingym.envs.observations.dicts import rows_of
from raingym.envs.snapshot import State
from raingym.envs.task import metadata


class Env(GymnasiumBase, gymnasium.Env):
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

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        core, seed = self.core, None if seed is None else whole_number("seed", seed, 0)
        core.reset(core.everyone, seed, options)
        super().reset(seed=seed)
        return rows_of(core.observe(core.everyone), 0), {name: self._field(name) for name in core.info_names}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        core = self.core
        if core.closed or core.batch.steps.item() < 0:
            core.require_open("step")
            ended = "" if core.batch.steps.item() == NEVER_RESET else "The episode has ended. "
            raise ResetNeeded(f"{ended}Call reset() before step()")
        observation, terminated = core.step_one(action)
        rewards, flags, numbers = core.results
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
        pictures = self.core.render(self.core.everyone)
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
        return rows_of(self.core.observe(self.core.everyone), 0)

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
        self.core.batch.require_reset("events")
        return {name: self._field(name) for name in self.core.game.counters}

    def action_masks(self) -> np.ndarray:
        """Which discrete actions are legal now."""
        return self.core.action_masks()[0]

    def human_action(self) -> Any:
        """The action that the window's keys and mouse ask for."""
        core = self.core
        core.require_open("human_action")
        if core.render_mode != "human":
            raise ValueError('human_action() needs a window: make the env with render_mode="human"')
        core.require_reset("human_action")
        own = core.viewer.human_action(core.table(0), int(core.batch.games["settings"]["frameskip"][0]))
        return core.action_set.from_own(own, core.viewer.continuous)

    def get_keys_to_action(self) -> dict[Any, Any]:
        """The keys for `gymnasium.utils.play`."""
        viewer, offered = self.core.viewer, self.core.action_set
        return {keys: offered.from_own(own, viewer.continuous) for keys, own in viewer.keys_to_action().items()}

    def _field(self, name: str) -> Any:
        games = self.core.batch.games
        if name != "action_mask" and (values := games[name]).ndim == 1:
            return values.item()
        return self.core.info_of(games, [name], 0)[name]
