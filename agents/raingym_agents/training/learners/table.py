"""Every learner. To add one, write its module and put its entry here. This file imports no learner's module."""

from importlib import resources

from raingym.checks import one_of
from raingym.envs.core import Core
from raingym.schema import real
from raingym_agents.training.learners import sb3_specs, spec
from raingym_agents.training.learners.spec import LONG, QUICK, Keys, LearnerSpec, Recipe

_NUMPY_FILES = {QUICK: "quick", LONG: "10M", "core-1M": "1M", "core-10M": "10M", "memory-10M": "10M"}


class _NumpySpec(LearnerSpec):
    def fit(self, recipe: Recipe, core: Core) -> Recipe:
        """It keeps a rollout, with 32 bytes beside each observation, and three floats for each unit in a batch."""
        slots, samples = recipe["n_envs"], recipe["n_envs"] * recipe["n_steps"]
        batch = max(slots, min(recipe["batch_size"], samples)) * 12 * sum(recipe["net_arch"])
        spec.check_memory(
            samples * (spec.observation_bytes(recipe, core) + 32) + batch, "n_envs, n_steps or batch_size"
        )
        if recipe["steps"] < slots:
            raise ValueError(f"steps must be at least n_envs, which is {slots:,}, so that every env takes one")
        return recipe


def _numpy_spec(name: str, learner: str, own_keys: Keys, optional_keys: Keys) -> LearnerSpec:
    folder = resources.files(__package__) / "numpy_recipes"
    return _NumpySpec(
        name=name,
        learner=f"{__package__}.{learner}",
        keys=spec.USUAL | spec.EPOCHS | {"muon_rate": real(0, 1)} | spec.BONUS | own_keys,
        optional_keys=optional_keys,
        recipes={budget: folder / f"{file}.toml" for budget, file in _NUMPY_FILES.items()},
    )


_SPECS = (
    *sb3_specs.PLAIN,
    _numpy_spec("fast-ppo", "fast_ppo:FastPpo", spec.PPO, {"noop_logit": real(0, 15)}),
    _numpy_spec("pqn", "pqn:Pqn", {"q_lambda": real(0, 1)} | spec.EXPLORATION, {}),
    *sb3_specs.WITH_VIEWS,
)
LEARNERS = {each.name: each for each in _SPECS}


def named(algo: object) -> LearnerSpec:
    return LEARNERS[one_of("algorithm", str(algo).lower(), LEARNERS)]
