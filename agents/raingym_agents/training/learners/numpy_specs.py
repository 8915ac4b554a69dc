"""The entries of `fast-ppo` and `pqn`, which need only the base install."""

from importlib import resources
from typing import TYPE_CHECKING

from raingym.schema import real, whole
from raingym_agents.training.learners.spec import LONG, QUICK, Keys, LearnerSpec, Recipe
from raingym_agents.training.recipes import keys

if TYPE_CHECKING:
    from raingym.envs.core import Core

_SHARED_KEYS = keys.USUAL | {"n_epochs": whole(1, 1000), "muon_rate": real(0, 1), "rare_action_bonus": real(0, 1e6)}
_PPO_KEYS = {"gae_lambda": real(0, 1), "clip_range": real(0, 10), "ent_coef": real(0, 100), "vf_coef": real(0, 100)}
_PQN_KEYS = {"q_lambda": real(0, 1), "exploration_fraction": real(1e-6, 1), "exploration_final_eps": real(0, 1)}
_FILES = {QUICK: "quick", LONG: "10M", "core-1M": "1M", "core-10M": "10M", "memory-10M": "10M"}


def _fit(recipe: Recipe, core: "Core") -> Recipe:
    if recipe["steps"] < recipe["n_envs"]:
        raise ValueError(f"steps must be at least n_envs, which is {recipe['n_envs']:,}, so that every env takes one")
    return recipe


def _memory(recipe: Recipe, observation_bytes: int) -> int:
    """A rollout, with 32 bytes beside each observation, and three float32 values for each unit in a batch."""
    samples = recipe["n_envs"] * recipe["n_steps"]
    rows = max(recipe["n_envs"], min(recipe["batch_size"], samples))
    return samples * (observation_bytes + 32) + rows * 12 * sum(recipe["net_arch"])


def _spec(name: str, learner: str, own_keys: Keys, optional_keys: Keys) -> LearnerSpec:
    folder = resources.files(__package__) / "numpy_recipes"
    return LearnerSpec(
        name=name,
        learner=f"{__package__}.{learner}",
        keys={**_SHARED_KEYS, **own_keys},
        optional_keys=optional_keys,
        recipes={budget: folder / f"{file}.toml" for budget, file in _FILES.items()},
        memory=_memory,
        memory_keys="n_envs, n_steps or batch_size",
        fit=_fit,
    )


SPECS = (
    _spec("fast-ppo", "fast_ppo:FastPpo", _PPO_KEYS, {"noop_logit": real(0, 15)}),
    _spec("pqn", "pqn:Pqn", _PQN_KEYS, {}),
)
