"""The entries of Stable-Baselines3's and sb3-contrib's algorithms: their recipe keys, and the policies that fit."""

import dataclasses
import functools
from importlib import resources
from typing import TYPE_CHECKING, Any

from raingym.checks import real_number
from raingym.policies.sb3.files import RUN_MODEL
from raingym.schema import Check, list_of, real, whole
from raingym_agents.training.learners.spec import LONG, PIXELS, QUICK, TOKENS, LearnerSpec, Recipe
from raingym_agents.training.recipes import keys
from raingym_agents.training.recipes.keys import MAX_LAYERS, MAX_STEPS, MAX_WIDTH, one_of, widths

if TYPE_CHECKING:
    from raingym.envs.core import Core

GRID_IDS = ("Boomshine-v0", "BoomshineClassic-v0")
GRID_POLICIES = ("grid", "threshold")
_RECIPE_FILES = {QUICK: "recipes.toml", LONG: "long_recipes.toml", "core-1M": "core_1m_recipes.toml"}


def _entropy_weight(name: str, value: Any) -> float | str:
    return value if value == "auto" else real_number(f'{name}, unless it is "auto",', value, 0, 100)


_CONVOLUTION = list_of(whole(1, MAX_WIDTH), range(3, 4), "[channels, kernel, stride]")
_EVERY_ALGORITHM: dict[str, Check] = {
    **keys.USUAL,
    "vec_env": one_of("native", "dummy"),
    "policy": one_of("mlp", "grid", "threshold", "cnn", "set"),
    "activation": one_of("relu", "tanh"),
    "cnn": list_of(_CONVOLUTION, range(1, MAX_LAYERS + 1), "a list of [channels, kernel, stride]"),
    "cnn_features": whole(1, MAX_WIDTH),
}
_OPTIONAL: dict[str, Check] = {  # the recipes of earlier releases lack these
    "matmul_precision": one_of("highest", "medium"),
    "muon": real(0, 100),
    "cnn_contrast": real(0, 1000),
}
SHARED_KEYS = _EVERY_ALGORITHM | _OPTIONAL
_OFF_POLICY: dict[str, Check] = {
    "buffer_size": whole(1, 10**9),
    "learning_starts": whole(0, MAX_STEPS),
    "train_freq": whole(1, 2**20),
    "gradient_steps": whole(1, 2**20),
    "tau": real(0, 1),
}
ARGUMENTS: dict[str, dict[str, Check]] = {  # they go to each algorithm's constructor under their own names
    "ppo": {
        "n_epochs": whole(1, 1000),
        "gae_lambda": real(0, 1),
        "clip_range": real(0, 10),
        "ent_coef": real(0, 100),
        "vf_coef": real(0, 100),
        "max_grad_norm": real(0, 1e6),
    },
    "dqn": {
        **_OFF_POLICY,
        "target_update_interval": whole(1, MAX_STEPS),
        "exploration_fraction": real(1e-6, 1),
        "exploration_final_eps": real(0, 1),
        "max_grad_norm": real(0, 1e6),
    },
    "sac": {**_OFF_POLICY, "ent_coef": _entropy_weight},
}


def steps_per_update(recipe: Recipe) -> int:
    return recipe["n_envs"] * recipe.get("train_freq", recipe["n_steps"])


def _fit(name: str, recipe: Recipe, core: "Core") -> Recipe:
    rollout = steps_per_update(recipe)
    if name.startswith("ppo") and rollout < 2:
        raise ValueError("ppo needs n_envs x n_steps to be 2 or more")
    if name in ("ppo-masked", "ppo-lstm") and rollout % recipe["batch_size"] == 1:
        raise ValueError(
            f"{name} cannot learn from a minibatch of one step, which n_envs x n_steps = {rollout:,} leaves over "
            f"with batch_size={recipe['batch_size']}. Choose another batch_size"
        )
    if "track" in recipe and rollout > recipe["steps"]:
        raise ValueError(f"One update takes {rollout:,} steps, which is more than the track allows. Lower n_envs")
    return {**recipe, "policy": _policy(name, recipe, core)}


def _policy(name: str, recipe: Recipe, core: "Core") -> str:
    """One recipe serves an id whatever its spaces, so its policy gives way where they rule it out."""
    if core.obs_type == PIXELS:
        core.observer.check_sb3_finds_channels(recipe["frame_stack"])
        size = core.pixel_size
        for _, kernel, stride in recipe["cnn"]:
            if (size := (size - kernel) // stride + 1) < 1:
                raise ValueError(f"pixel_size={core.pixel_size} is too small for cnn={recipe['cnn']}")
        return "cnn"
    if core.obs_type == TOKENS:
        return "set"
    if view := {"cnn": PIXELS, "set": TOKENS}.get(recipe["policy"]):
        raise ValueError(f'policy="{recipe["policy"]}" needs obs_type={view}')
    has_other_actions = core.continuous or core.shared_spaces
    if has_other_actions or core.obs_type != "vector" or recipe["frame_stack"] > 1 or name == "ppo-lstm":
        return "mlp"
    if recipe["policy"] in GRID_POLICIES and (core.game.base or core.game.id) not in GRID_IDS:
        raise ValueError(f'policy="{recipe["policy"]}" is for Boomshine, not for {core.game.id}')
    if recipe["policy"] == "threshold" and name != "ppo":
        raise ValueError(f'policy="threshold" is for ppo, not for {name}')
    return recipe["policy"]


def _rollout(recipe: Recipe, observation_bytes: int) -> int:
    states = 16 * recipe.get("lstm_size", 0)  # the actor and the critic each keep two float32 states
    return recipe["n_envs"] * recipe["n_steps"] * (observation_bytes + states)


def _replay_buffer(recipe: Recipe, observation_bytes: int) -> int:
    return 2 * recipe["buffer_size"] * observation_bytes


def _algorithm(name: str, *, discrete: bool, continuous: bool) -> LearnerSpec:
    folder, is_off_policy = resources.files("raingym_agents.training.recipes"), "buffer_size" in ARGUMENTS[name]
    return LearnerSpec(
        name=name,
        learner="raingym_agents.training.learners.sb3:Sb3Learner",
        keys=_EVERY_ALGORITHM | ARGUMENTS[name],
        recipes={budget: folder / file for budget, file in _RECIPE_FILES.items()},
        requires=("stable-baselines3", "torch"),
        optional_keys=_OPTIONAL,
        discrete=discrete,
        continuous=continuous,
        obs_types=("vector", "entities"),
        views={PIXELS: {}, TOKENS: {"token_layers": widths(1)}},
        checkpoint=RUN_MODEL,
        memory=_replay_buffer if is_off_policy else _rollout,
        memory_keys="buffer_size" if is_off_policy else "n_envs or n_steps",
        fit=functools.partial(_fit, name),
    )


def _from_contrib(name: str, own_keys: dict[str, Check], *, continuous: bool) -> LearnerSpec:
    return dataclasses.replace(
        _PPO,
        name=name,
        keys={**_PPO.keys, **own_keys},
        requires=(*_PPO.requires, "sb3-contrib"),
        builds_on=_PPO.name,
        continuous=continuous,
        fit=functools.partial(_fit, name),
    )


_PPO = _algorithm("ppo", discrete=True, continuous=True)
SPECS = (
    _PPO,
    _algorithm("dqn", discrete=True, continuous=False),
    _algorithm("sac", discrete=False, continuous=True),
    _from_contrib("ppo-masked", {"rare_action_bonus": real(0, 1e6)}, continuous=False),
    _from_contrib("ppo-lstm", {"lstm_size": whole(1, MAX_WIDTH)}, continuous=True),
)
