"""What the single env and the vector env have in common: their spec, and their seed."""

import dataclasses

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import seeding

from raingym.checks import as_builtin
from raingym.envs.core import Core

UNKNOWN = -1  # Gymnasium's mark for a generator that was not made from a seed


class GymnasiumBase:
    """It ties `np_random` and `np_random_seed` to the streams that episode seeds really come from."""

    core: Core
    _spec: EnvSpec | None = None
    _np_random: np.random.Generator | None
    _np_random_seed: int | None

    @property
    def spec(self) -> EnvSpec | None:
        """It has plain lists and dicts, so that it converts to JSON whatever a config library passed."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and dataclasses.replace(spec, kwargs=as_builtin(spec.kwargs))

    @property
    def np_random_seed(self) -> int:
        """The seed of the last seeded `reset`, or the one that the env drew when it was made."""
        return self.core.first_seed if self._np_random_seed is None else self._np_random_seed

    @property
    def np_random(self) -> np.random.Generator:
        """A generator from that seed. Drawing from it changes no game, and assigning one reseeds later episodes."""
        if self._np_random is None:
            self._np_random, self._np_random_seed = seeding.np_random(self.core.first_seed)
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        if not isinstance(generator, np.random.Generator):
            raise TypeError(f"np_random must be a numpy.random.Generator, not {type(generator).__name__}")
        self.core.seed(int(generator.integers(2**62)))
        self._np_random, self._np_random_seed = generator, UNKNOWN
