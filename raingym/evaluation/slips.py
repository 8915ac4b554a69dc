"""`epsilon`: random actions in place of an agent's, drawn from each episode's seed alone."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from raingym.envs.actions import ActionSet
from raingym.policies.calls import copy_of

STREAM = 1  # joined to an episode's seed, so that a wrapper seeded with the same number draws other values
STEPS_AT_ONCE = 256


class Slips:
    """For a batch of episodes. They are the game's own actions, since most of the shared ones would only wait."""

    def __init__(self, epsilon: float, offered: ActionSet, seeds: Sequence[int]) -> None:
        self._epsilon, self._offered, self._step = epsilon, offered, 0
        self._generators = [np.random.default_rng([seed, STREAM]) for seed in seeds]

    def __call__(self, actions: np.ndarray) -> np.ndarray:
        """One step's actions, with each replaced by the chance `epsilon`."""
        at, self._step = self._step % STEPS_AT_ONCE, self._step + 1
        if at == 0:
            self._draw()
        drawn = self._drawn[at]
        if np.size(actions) != drawn.size:
            return actions  # for the env to refuse
        slips = self._slips[at, :, np.newaxis] if drawn.ndim > 1 else self._slips[at]
        return np.where(slips, drawn, np.reshape(actions, drawn.shape))

    def of_one(self, action: Any) -> Any:
        return self(copy_of(action)[np.newaxis])[0]

    def _draw(self) -> None:
        game, is_continuous = self._offered.game, self._offered.own_continuous
        shape = STEPS_AT_ONCE, 1 + (len(game.axes) if is_continuous else 1)
        uniform = np.stack([generator.random(shape) for generator in self._generators], axis=1)
        if is_continuous:
            own = (2 * uniform[..., 1:] - 1).astype(np.float32)
        else:
            own = (uniform[..., 1] * len(game.actions)).astype(np.int64)
        self._slips, self._drawn = uniform[..., 0] < self._epsilon, self._offered.from_own(own, is_continuous)


class Slipping(gymnasium.Wrapper):
    """The same for a single env, to go under a caller's wrappers."""

    def __init__(self, env: gymnasium.Env, epsilon: float) -> None:
        super().__init__(env)
        self._epsilon = epsilon

    def reset(self, **keywords: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**keywords)
        self._slips = Slips(self._epsilon, self.get_wrapper_attr("core").action_set, [info["episode_seed"]])
        return observation, info

    def step(self, action: Any) -> Any:
        return self.env.step(self._slips.of_one(action))
