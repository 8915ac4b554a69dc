"""The env that `raingym.jax.make` returns."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from raingym import games
from raingym.checks import as_builtin, brief
from raingym.engine import entry
from raingym.envs.observations.dicts import for_each
from raingym.envs.observations.frame_type import FrameType
from raingym.envs.shared_spaces import SharedActionSet
from raingym.envs.simulator import Simulator
from raingym.envs.task import FLAGS
from raingym.games.game import Game
from raingym.jax import call, spaces
from raingym.jax.params import EnvParams, defaults_of, values_of

_FOR_MANY = "The env plays one game; use jax.vmap for more"


def _jitted(method: Callable[..., Any]) -> Any:
    method.__name__ = f"raingym_{method.__name__}"  # unlike a caller's own `step`, in a profile and to `call`
    return jax.jit(method, static_argnums=0)


class EnvState(NamedTuple):
    """One game: its `row` of bytes, which is a row of `raingym.Simulator`, and the `time`, its count of steps."""

    row: jax.Array
    time: jax.Array


class Env:
    """One game as pure functions, for `jit`, `scan` and `vmap`. A wrong action, setting or state raises a JAX error."""

    def __init__(self, id: str, *, max_episode_steps: int | None = None, **keywords: Any) -> None:
        if "num_threads" in keywords:
            raise TypeError("raingym.jax does not take num_threads: a call runs on the thread that XLA gives it")
        self._keywords = as_builtin({"max_episode_steps": max_episode_steps, **keywords})
        self._simulator = simulator = Simulator(id, **keywords)
        self._core = core = simulator.core
        self.name, self.entity_kinds = core.game.id, core.entity_kinds
        self.observation_names, self.action_names = core.observation_names, core.action_names
        self.num_actions, self.obs_shape = len(core.action_names), core.observation_space.shape
        self.default_params = defaults_of(core, max_episode_steps)
        types = core.observer.by_name.values()
        self._targets = {seen: call.register(simulator, self.default_params, seen) for seen in types}
        self._first = next(iter(types))  # a reset or a step writes this type, and each other takes a call of its own

    @_jitted
    def reset(self, key: jax.Array, params: EnvParams | None = None) -> tuple[Any, EnvState]:
        """The first observation and state of the episode that the key chooses. That is never a test episode."""
        blank = EnvState(jnp.zeros(self._simulator.row_bytes, np.uint8), jnp.zeros((), np.int32))
        results = self._call(entry.BEGIN, blank, key, params=params, seen=self._first)
        state = EnvState(results.rows, results.time)
        return self._observation(state, results.observations), state

    @_jitted
    def step(
        self, key: jax.Array, state: EnvState, action: Any, params: EnvParams | None = None
    ) -> tuple[Any, EnvState, jax.Array, jax.Array, jax.Array, dict[str, Any]]:
        """Return `obs, state, reward, terminated, truncated, info`.

        When the episode ends, `obs` and `state` are those of the next, which `key` and `params` choose. `info` is still
        that of the episode which was played, and has its last observation as `final_observation`.
        """
        results = self._call(entry.STEP, state, key, self._action(action), params, self._first)
        terminated, truncated, state = results.terminated, results.truncated, EnvState(results.rows, results.time)
        ended = terminated | truncated
        info = {"terminated": terminated, "truncated": truncated, "discount": 1 - terminated.astype(np.float32)}
        for name in self._core.info_names:
            info[name] = jnp.where(ended, self._field(results.final_rows, name), self._field(results.rows, name))
        info["final_observation"] = self._observation(
            state._replace(row=jnp.where(ended, results.final_rows, results.rows)),
            jnp.where(ended, results.final_observations, results.observations),
        )
        return self._observation(state, results.observations), state, results.rewards, terminated, truncated, info

    @_jitted
    def reseed(self, key: jax.Array, state: EnvState) -> EnvState:
        """The same game with the future that the key chooses, so that a search cannot see the true one."""
        return EnvState(*self._call(entry.RESEED, state, key)[:2])

    @_jitted
    def get_obs(self, state: EnvState, params: EnvParams | None = None, key: Any = None) -> Any:
        """The observation of a state."""
        return self._observation(state)

    @_jitted
    def action_masks(self, state: EnvState) -> jax.Array:
        """Which discrete actions are legal in a state."""
        return self._field(self._call(entry.OBSERVE, state).rows, "action_mask")

    def observation_space(self, params: EnvParams | None = None) -> Any:
        """A `Box`, or a `Dict` of them. They are gymnax's own, where that is installed."""
        return spaces.converted(self._core.observation_space)

    def action_space(self, params: EnvParams | None = None) -> Any:
        """A `Discrete` or a `Box`. They are gymnax's own, where that is installed."""
        return spaces.converted(self._core.action_space)

    def _call(
        self,
        operation: int,
        state: EnvState,
        key: Any = None,
        action: Any = (),
        params: EnvParams | None = None,
        seen: FrameType | None = None,
    ) -> call.Results:
        wanted = ((self._simulator.row_bytes,), np.uint8), ((), np.int32)
        if not isinstance(state, EnvState) or tuple((part.shape, part.dtype) for part in state) != wanted:
            raise ValueError(f"This is not a state of {self.name}, from reset() or step(): {brief(state)}. {_FOR_MANY}")
        words = jnp.zeros(0, np.uint32) if operation == entry.OBSERVE else jax.random.key_data(key)
        if words.ndim != 1:
            raise ValueError(f"The key must be one key, not an array of shape {words.shape[:-1]}. {_FOR_MANY}")
        floats = jax.lax.stop_gradient((jnp.asarray(action, np.float32).reshape(-1), self._settings(params)))
        return call.mappable(self._targets[seen or self._first], self._core, operation, seen)(*state, words, *floats)

    def _action(self, action: Any) -> jax.Array:
        action, shape = jnp.asarray(action), self._core.action_space.shape
        if action.shape != shape and (action.shape, shape) != ((), (1,)):
            raise ValueError(f"The action must have shape {shape}, not {action.shape}. {_FOR_MANY}")
        offered = self._core.action_set
        if offered.continuous and isinstance(offered, SharedActionSet):  # the handler refuses a NaN
            axes = action.astype(np.float32)
            return jnp.where(jnp.isfinite(axes).all(), offered.narrowed(axes.clip(-1, 1), jnp), np.nan)
        return action

    def _settings(self, params: EnvParams | None) -> jax.Array:
        params = self.default_params if params is None else params
        if not isinstance(params, EnvParams) or params._names != self.default_params._names:
            raise ValueError(f"params must be those that make() returned with this env, not {brief(params)}")
        values = values_of(params)
        for name, value in values.items():
            if jnp.shape(value):
                raise ValueError(f"params.{name} must be one number, not of shape {jnp.shape(value)}. {_FOR_MANY}")
        return jnp.stack([jnp.asarray(value, np.float32) for value in values.values()])

    def _observation(self, state: EnvState, written: jax.Array | None = None) -> Any:
        """`written` is what the call that made the state has observed of it already."""

        def frame(seen: FrameType) -> jax.Array:
            flat = written if seen is self._first else None
            flat = self._call(entry.OBSERVE, state, seen=seen).observations if flat is None else flat
            padding = [(0, wanted - own) for wanted, own in zip(seen.space.shape, seen.own_shape, strict=True)]
            return jnp.pad(flat.reshape(seen.own_shape), padding)

        return for_each(frame, self._core.observer.types)

    def _field(self, row: jax.Array, name: str) -> jax.Array:
        if name != "action_mask":
            return self._stored(row, name)
        game = self._core.game
        own = self._stored(row, name) if name in game.info else jnp.ones(len(game.actions), bool)
        return self._core.action_set.traced_masks(own)

    def _stored(self, row: jax.Array, name: str) -> jax.Array:
        """A field of the record. JAX may have no 64-bit numbers, so one of those is two uint32, the low first."""
        dtype, offset = dict(self._core.game.rules.dtype.fields or {})[name][:2]
        stored = np.dtype((np.uint32, 2)) if dtype.base.itemsize == 8 else dtype.base
        data = row[offset : offset + dtype.itemsize].reshape(-1, stored.base.itemsize)
        values = data if stored.kind == "b" else jax.lax.bitcast_convert_type(data, stored.base)
        shown = bool if name in FLAGS else np.int32 if stored.kind == "i" else stored.base
        return values.reshape((*dtype.shape, *stored.shape)).astype(shown)

    def __reduce__(self) -> tuple[Any, ...]:
        return _made_again, (self._core.game, self._keywords)


def _made_again(game: Game, keywords: dict[str, Any]) -> Env:
    """A copy plays the game of its original, whatever the id stands for by now."""
    with games.standing_in(game):
        return Env(game.id, **keywords)


class FiveValues:
    """An env whose step has one `done`. Programs of that kind store and mask all of `info`, so it has only numbers."""

    def __init__(self, env: Env) -> None:
        self.env = env

    def step(self, key: jax.Array, state: EnvState, action: Any, params: EnvParams | None = None) -> tuple[Any, ...]:
        observation, state, reward, terminated, truncated, info = self.env.step(key, state, action, params)
        done = terminated | truncated
        numbers = {name: value for name, value in info.items() if getattr(value, "shape", None) == done.shape}
        return observation, state, reward, done, numbers

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "env"), name)
