"""The keys that a recipe may hold, each with the check of its value."""

from typing import Any

from raingym.checks import real_number, typed_number, unknown
from raingym.envs.observations.frame_stack import MAX_FRAMES
from raingym.schema import Check, list_of, real, such_that, table, whole
from raingym_agents.training.recipes.algos import Algo

MAX_STEPS = 10**12
MAX_LAYERS = 8
MAX_WIDTH = 4096


def _one_of(*choices: str) -> Check:
    def check(name: str, value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(unknown(name, value, choices))
        return value.lower()

    return check


def _widths(least: int) -> Check:
    wanted = f"a list of {least} to {MAX_LAYERS} sizes, such as [64, 64]"
    return list_of(whole(1, MAX_WIDTH), range(least, MAX_LAYERS + 1), wanted)


def _entropy_weight(name: str, value: Any) -> float | str:
    return value if value == "auto" else real_number(f'{name}, unless it is "auto",', value, 0, 100)


_CONVOLUTION = list_of(whole(1, MAX_WIDTH), range(3, 4), "[channels, kernel, stride]")
_COMMON: dict[str, Check] = {
    "steps": whole(1, MAX_STEPS),
    "n_envs": whole(1, 2**16),
    "env": such_that("a table of env keywords, such as { frameskip = 2 }", lambda value: isinstance(value, dict)),
    "vec_env": _one_of("native", "dummy"),
    "frame_stack": whole(1, MAX_FRAMES),
    "reward_scale": real(1e-6, 1e6),
    "policy": _one_of("mlp", "grid", "threshold", "cnn", "set"),
    "net_arch": _widths(0),
    "activation": _one_of("relu", "tanh"),
    "cnn": list_of(_CONVOLUTION, range(1, MAX_LAYERS + 1), "a list of [channels, kernel, stride]"),
    "cnn_features": whole(1, MAX_WIDTH),
    "learning_rate": real(0, 1),
    "learning_rate_decay": real(0, 1),
    "gamma": real(0, 1),
    "n_steps": whole(1, 2**20),
    "batch_size": whole(2, 2**20),
    "evaluations": whole(0, 1000),
    "evaluation_episodes": whole(1, 1000),
    "checkpoint_seconds": real(0, 86_400),
    "threads": whole(1, 256),
}
# A recipe may lack these, as those of earlier releases do.
OPTIONAL: dict[str, Check] = {
    "matmul_precision": _one_of("highest", "medium"),
    "muon": real(0, 100),
    "cnn_contrast": real(0, 1000),
    "training_frameskip": whole(0, 10**6),
}
_OFF_POLICY: dict[str, Check] = {
    "buffer_size": whole(1, 10**9),
    "learning_starts": whole(0, MAX_STEPS),
    "train_freq": whole(1, 2**20),
    "gradient_steps": whole(1, 2**20),
    "tau": real(0, 1),
}

# Keys outside _COMMON go to Stable-Baselines3's constructor under their own names, and so do these.
PASSED_ON = ("gamma", "n_steps", "batch_size")
OWN: dict[str, dict[str, Check]] = {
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
_OF_PART: dict[str, dict[str, Check]] = {  # by the part of an algo's name that brings them
    "masked": {"rare_action_bonus": real(0, 1e6)},
    "lstm": {"lstm_size": whole(1, MAX_WIDTH)},
    "tokens": {"token_layers": _widths(1)},
}


def of(algo: Algo | None) -> dict[str, Check]:
    """The keys that an algo's recipe must have; for None, those that every recipe has."""
    parts = algo.name.split("-") if algo else []
    return _COMMON | {key: check for part in parts for key, check in (OWN | _OF_PART).get(part, {}).items()}


def checked(algo: Algo | None, values: dict[str, Any]) -> dict[str, Any]:
    """`values`, if each is allowed for the algo; for None, if it is allowed for all of them."""
    check = table({}, of(algo) | OPTIONAL, unknown_key=f"{algo.name if algo else 'shared'} recipe key")
    return check("recipe", {key: unquoted(value) for key, value in values.items()})


def unquoted(value: Any) -> Any:
    """People put numbers in quotes."""
    try:
        return typed_number(value) if isinstance(value, str) else value
    except ValueError:
        return value
