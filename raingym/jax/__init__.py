"""The games as pure JAX functions, with gymnax's interface. They run on the CPU, and need the `jax` extra."""

import importlib.util
from typing import Any

if importlib.util.find_spec("jax") is None:
    raise ModuleNotFoundError('This needs JAX. In the raingym folder, run: pip install ".[jax]"', name="jax")

from raingym.jax.env import Env, EnvState, FiveValues
from raingym.jax.params import EnvParams

__all__ = ["Env", "EnvParams", "EnvState", "five_values", "make"]


def make(id: str, **keywords: Any) -> tuple[Env, EnvParams]:
    """An env and its default `params`. It takes the keywords of `gym.make`, except `frame_stack`."""
    env = Env(id, **keywords)
    return env, env.default_params


def five_values(env: Env) -> FiveValues:
    """The same env with the step of gymnax 0.x, which returns `obs, state, reward, done, info`.

    That `info` keeps only the entries that are one number for each game.
    """
    return FiveValues(env)
