"""The envs that a learner trains on."""

import functools
from typing import TYPE_CHECKING, Any

import gymnasium

import raingym
from raingym.tracks.track import Trial
from raingym_agents.training.recipes.plan import Plan

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


class MakeEnvs:
    """Makes envs with a run's id and keywords, its `frame_stack` among them. A `trial`'s envs spend its budget."""

    def __init__(self, plan: Plan, trial: Trial | None = None) -> None:
        self._id, self._keywords, self._trial = plan.id, plan.training_keywords, trial

    def __call__(self, num_envs: int, **batch_keywords: Any) -> gymnasium.vector.VectorEnv:
        """A native batch, which may be wrapped. `batch_keywords` are `autoreset_mode` and `copy`."""
        make = self._trial.make_vec if self._trial else functools.partial(gymnasium.make_vec, self._id)
        return make(num_envs, **batch_keywords, **self._keywords)

    def sb3(self, n_envs: int) -> "VecEnv":
        make = self._trial.make_sb3_env if self._trial else functools.partial(raingym.make_sb3_env, self._id)
        return make(n_envs, **self._keywords)

    def single(self) -> gymnasium.Env:
        make = self._trial.make if self._trial else functools.partial(gymnasium.make, self._id)
        return make(**{key: value for key, value in self._keywords.items() if key != "num_threads"})
