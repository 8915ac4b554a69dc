"""A batch of games as a native `gymnasium.vector.VectorEnv`. It behaves as `SyncVectorEnv` does, step for step."""

import functools
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from raingym.checks import as_builtin, brief, one_of, true_or_false
from raingym.engine.loop import ENDED
from raingym.envs.base_core import Indices
from raingym.envs.gymnasium_base import UNKNOWN, GymnasiumBase
from raingym.envs.mixed import make_core
from raingym.envs.observations.dicts import Observations, each_row, for_each, put_rows
from raingym.envs.pickling import Picklable
from raingym.envs.rendering import render_collection
from raingym.envs.slot_calls import METHODS, Slots
from raingym.envs.snapshot import State

LARGE_BOX = 2**17  # numbers in a batch of observations


class VectorEnv(GymnasiumBase, Picklable, gymnasium.vector.VectorEnv):
    """What `gym.make_vec` and `raingym.make_mixed` return."""

    def __init__(
        self,
        game: str | Mapping[str, int],
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        num_threads: int = 1,
        copy: bool = True,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,  # `make_vec` passes it on, and a batch has no checker
        **keywords: Any,
    ) -> None:
        mode = autoreset_mode.value if isinstance(autoreset_mode, AutoresetMode) else autoreset_mode
        self.autoreset_mode = AutoresetMode(one_of("autoreset_mode", mode, [each.value for each in AutoresetMode]))
        self.copy = true_or_false("copy", copy)
        self.render_mode = keywords.get("render_mode")
        collects = self.render_mode == render_collection.MODE
        drawing = keywords | {"render_mode": "rgb_array"} if collects else keywords
        self.core = core = make_core(game, num_envs, max_episode_steps, num_threads, **drawing)
        core.reuses = not self.copy
        self._collection = render_collection.RenderCollection(core) if collects else None
        self._keywords = as_builtin(keywords)
        self.num_envs, self.metadata = core.size, core.metadata()
        self.metadata["render_modes"] += [render_collection.MODE] if collects else []
        self.metadata["autoreset_mode"] = self.autoreset_mode
        self.single_observation_space, self.observation_names = core.observation_space, core.observation_names
        self.single_action_space, self.action_names = core.action_space, core.action_names
        self.entity_kinds = core.entity_kinds
        self.observation_space = _batched(core.observation_space, self.num_envs)
        self.action_space = batch_space(core.action_space, self.num_envs)
        self._same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        self._manual = self.autoreset_mode is AutoresetMode.DISABLED
        self._before_reset: Observations = None  # if Disabled, a copy of those of a step that ended an episode
        self._info_masks = [(f"_{name}", mask) for name, mask in core.has_info.items()]

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Observations, dict[str, Any]]:
        is_masked = isinstance(options, Mapping) and "reset_mask" in options
        mask = self._check_mask(options["reset_mask"]) if options and is_masked else np.ones(self.num_envs, bool)
        core, indices = self.core, mask.nonzero()[0]
        core.reset(indices, seed, options)
        if self._collection:
            self._collection.add(indices)
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        elif seed is not None:
            self._np_random, self._np_random_seed = self.np_random, UNKNOWN
        observations, self._before_reset = self._before_reset, None
        if observations is None or len(indices) == self.num_envs:
            observations = core.observe(core.everyone)
        else:
            put_rows(observations, indices, core.observe(indices))
        return observations, self._masked(core.info(indices), indices, mask)

    def step(self, actions: Any) -> tuple[Observations, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if self._manual:
            self._require_running()
        observations, rewards, terminated, truncated, info, ended = self.core.step(actions)
        if ended and self._same_step:
            self._restart(observations, terminated | truncated, info)
        elif ended and self._manual:
            self._before_reset = for_each(np.copy, observations)
        if self._collection:
            self._collection.add(self.core.everyone)
        if self.copy:
            for name, mask in self._info_masks:
                info[name] = mask.copy()
        else:
            room, masks, by_name = self._reused_masks
            room[:] = masks  # since a caller may have written on them
            info.update(by_name)
        return observations, rewards, terminated, truncated, info

    def render(self) -> Any:
        """A picture of each slot in `rgb_array` mode, or a list of them in `rgb_array_list` mode."""
        if self._collection:
            return self._collection.pop()
        pictures = self.core.render(self.core.everyone)
        return pictures and tuple(pictures)

    def close_extras(self, **keywords: Any) -> None:
        if hasattr(self, "core"):  # older Gymnasiums close an env whose constructor failed
            self.core.close()

    def get_state(self, indices: Indices = None) -> State:
        """The episodes in these slots, or in all. Slots of several ids give a list, with a `State` for each."""
        return self.core.get_state(indices)

    def set_state(self, state: State | Sequence[State], seed: int | None = None, indices: Indices = None) -> Any:
        """Put one episode into all these slots, or one into each, and return the whole batch's observations.

        With a `seed`, the nth of the slots gets the future that `seed + n` would give a single env.
        """
        self._before_reset = None
        self.core.set_state(state, seed, indices, self._same_step)
        return self.core.observe(self.core.everyone)

    def configure(self, indices: Indices = None, **settings: Any) -> None:
        """Change settings for these slots, or for all, from their next episode on.

        Each value is one for all of them, or a list or an array with one for each.
        """
        self.core.configure(indices, settings, each_slot=True)

    def episode_settings(self, indices: Indices = None) -> dict[str, np.ndarray]:
        """The settings of the episodes under way in these slots, or in all, as an array for each. None shows as 0."""
        return self.core.episode_settings(indices)

    def events(self, indices: Indices = None) -> dict[str, np.ndarray]:
        """How many times each event has happened in these slots' episodes so far, or in all, as an array for each."""
        return self.core.events(indices)

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """What a single env's method returns, or its attribute holds, for each slot, as in `SyncVectorEnv`."""
        if self._collection and name in ("render", "render_mode"):
            return self.render() if name == "render" else (self.render_mode,) * self.num_envs
        self._before_reset = None  # the method may be set_state
        slots = Slots(self.core, None, self._same_step, self._keywords)
        return tuple(slots.call(name, *args, **kwargs) if name in METHODS else slots.attribute(name))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """A single env's attribute, for each slot."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Raises AttributeError, since a slot is not a Python object. Use `configure` to change a setting."""
        raise AttributeError(
            f"Cannot set {name!r} on the slots of a native vector env. To change a setting, call "
            f"envs.unwrapped.configure({name if name in self.core.tasks[0].game.settings else 'name'}=value), "
            "with one value or one for each slot"
        )

    def action_masks(self) -> np.ndarray:
        """Which discrete actions are legal now, in one row for each slot."""
        return self.core.action_masks()

    @functools.cached_property
    def _reused_masks(self) -> tuple[memoryview, bytes, dict[str, np.ndarray]]:
        """The room for all the info's masks, what it must hold, and each mask's part of it."""
        names, masks = zip(*self._info_masks, strict=True)
        room = np.array(masks)
        return room.data.cast("B"), room.tobytes(), dict(zip(names, room, strict=True))

    def _require_running(self) -> None:
        waiting = (self.core.steps == ENDED).nonzero()[0]
        if len(waiting):
            raise ResetNeeded(
                f"Slot {waiting[0]} has ended, and autoreset is disabled. "
                'Call reset(options={"reset_mask": terminated | truncated}) before step()'
            )

    def _restart(self, observations: Observations, mask: np.ndarray, info: dict[str, Any]) -> None:
        """Move the ended slots' results to `final_obs` and `final_info`, and begin their next episodes."""
        core, indices = self.core, np.flatnonzero(mask)
        final_info = self._masked({name: values[indices] for name, values in info.items()}, indices, mask)
        final_observations = np.full(self.num_envs, None, object)
        finals = each_row(core.reset_in_same_step(indices, observations))
        for index, observation in zip(indices.tolist(), finals, strict=True):
            final_observations[index] = observation
        for name, values in core.info(indices).items():
            info[name][indices] = values
        info.update(final_obs=final_observations, _final_obs=mask, final_info=final_info, _final_info=mask.copy())

    def _masked(self, some: dict[str, np.ndarray], indices: np.ndarray, mask: np.ndarray) -> dict[str, np.ndarray]:
        """Gymnasium's form for the info of only these slots: zeros for the rest, and a mask beside each key."""
        info = {}
        for name, values in some.items():
            info[name] = whole = np.zeros((self.num_envs, *values.shape[1:]), values.dtype)
            whole[indices] = values
        return {**info, **{name: mask & has_it for name, has_it in self._info_masks}}

    def _check_mask(self, given: Any) -> np.ndarray:
        mask = np.asarray(given)
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, one for each slot, not {brief(given)}")
        if not self.core.tasks[0].batch.all_reset and not mask.all():
            raise ResetNeeded("The first reset() must cover every slot, so it cannot have a partial reset_mask")
        return mask


class _LargeBox(spaces.Box):
    """`batch_space` of a box, with bounds that are views of one slot's, not four arrays the size of the batch."""

    def __init__(self, single: spaces.Box, count: int) -> None:
        vars(self).update(vars(deepcopy(single)), _shape=(count, *single.shape), _single=single)
        for name in ("low", "high", "bounded_below", "bounded_above"):
            setattr(self, name, np.broadcast_to(getattr(single, name), self.shape))

    def __reduce__(self) -> tuple[Any, ...]:
        return _LargeBox, (vars(self)["_single"], self.shape[0]), {"_np_random": self._np_random}

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state)


def _batched(single: Any, count: int) -> spaces.Space:
    if isinstance(single, spaces.Dict):
        return spaces.Dict({name: _batched(part, count) for name, part in single.items()})
    return batch_space(single, count) if count * single.low.size <= LARGE_BOX else _LargeBox(single, count)
