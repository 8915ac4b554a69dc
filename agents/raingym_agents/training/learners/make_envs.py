"""The envs that a learner trains on."""

from typing import TYPE_CHECKING, Any

import gymnasium

import raingym
from raingym_agents.training.recipes.plan import Plan

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


class MakeEnvs:
    """Makes envs with a run's id and keywords, its `frame_stack` among them."""

    def __init__(self, plan: Plan) -> None:
        self._id, self._keywords = plan.id, plan.training_keywords

    def __call__(self, num_envs: int, **batch_keywords: Any) -> gymnasium.vector.VectorEnv:
        """A native batch, which may be wrapped. `batch_keywords` are `autoreset_mode` and `copy`."""
        return gymnasium.make_vec(self._id, num_envs, **batch_keywords, **self._keywords)

    def sb3(self, n_envs: int) -> "VecEnv":
        return raingym.make_sb3_env(self._id, n_envs, **self._keywords)

    def single(self) -> gymnasium.Env:
        return gymnasium.make(self._id, **{key: value for key, value in self._keywords.items() if key != "num_threads"})
