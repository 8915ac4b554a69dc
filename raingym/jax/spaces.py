"""Spaces as gymnax has them: they sample with a key, and can be used under `jit`."""

import sys
from typing import Any

import gymnasium
import jax
import jax.numpy as jnp

from raingym.jax.optional import if_installed


class Discrete:
    shape, dtype = (), jnp.int32

    def __init__(self, n: int) -> None:
        self.n = n

    def sample(self, key: jax.Array) -> jax.Array:
        return jax.random.randint(key, (), 0, self.n, self.dtype)

    def contains(self, x: Any) -> jax.Array:
        return jnp.logical_and(x >= 0, x < self.n)


class Box:
    def __init__(self, low: Any, high: Any, shape: tuple[int, ...], dtype: Any) -> None:
        self.low, self.high, self.shape, self.dtype = low, high, shape, dtype

    def sample(self, key: jax.Array) -> jax.Array:
        return jax.random.uniform(key, self.shape, minval=self.low, maxval=self.high).astype(self.dtype)

    def contains(self, x: Any) -> jax.Array:
        return jnp.all((x >= self.low) & (x <= self.high))


class Dict:
    def __init__(self, spaces: dict[str, Any]) -> None:
        self.spaces, self.num_spaces = spaces, len(spaces)

    def sample(self, key: jax.Array) -> dict[str, jax.Array]:
        keys = jax.random.split(key, self.num_spaces)
        return {name: space.sample(own) for (name, space), own in zip(self.spaces.items(), keys, strict=True)}

    def contains(self, x: Any) -> jax.Array:
        return jnp.array([space.contains(x[name]) for name, space in self.spaces.items()]).all()


def converted(space: Any) -> Any:
    """A space of Gymnasium's as one of gymnax's, whose wrappers accept no others. Without gymnax, one of these."""
    classes = if_installed("gymnax.environments.spaces") or sys.modules[__name__]
    if isinstance(space, gymnasium.spaces.Dict):
        return classes.Dict({name: converted(part) for name, part in space.items()})
    if isinstance(space, gymnasium.spaces.Discrete):
        return classes.Discrete(int(space.n))
    return classes.Box(space.low, space.high, space.shape, space.dtype)
