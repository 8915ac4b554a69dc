"""The keys that a recipe may hold, each with the check of its value."""

from collections.abc import Callable
from functools import partial
from typing import Any

from raingym.checks import brief, real_number, typed_number, unknown, whole_number
from raingym.envs.frame_stack import MAX_FRAMES
from raingym_agents.training.recipes.algos import Algo

MAX_STEPS = 10**12
MAX_LAYERS = 8
MAX_WIDTH = 4096

Check = Callable[[str, Any], Any]


def _whole(low: int, high: int) -> Check:
    return partial(whole_number, low=low, high=high)


def _real(low: float, high: float) -> Check:
    return partial(real_number, low=low, high=high)


def _one_of(*choices: str) -> Check:
    def check(name: str, value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(unknown(name, value, choices))
        return value.lower()

    return check


def _widths(name: str, value: Any, least: int = 0) -> list[int]:
    if not isinstance(value, list | tuple) or not least <= len(value) <= MAX_LAYERS:
        raise ValueError(
            f"{name} must be a list of {least} to {MAX_LAYERS} sizes, such as [64, 64], not {brief(value)}"
        )
    return [whole_number(f"Each size in {name}", width, 1, MAX_WIDTH) for width in value]


def _convolutions(name: str, value: Any) -> list[list[int]]:
    layers = value if isinstance(value, list | tuple) and len(value) <= MAX_LAYERS else []
    if not layers or not all(isinstance(layer, list | tuple) and len(layer) == 3 for layer in layers):
        raise ValueError(f"{name} must be a list of [channels, kernel, stride], not {brief(value)}")
    return [_widths(name, layer) for layer in layers]


def _entropy_weight(name: str, value: Any) -> float | str:
    return value if value == "auto" else real_number(f'{name}, unless it is "auto",', value, 0, 100)


def _env(name: str, value: Any) -> dict[str, Any]:
    """The env checks its own keywords."""
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be a table of env keywords, such as {{ frameskip = 2 }}, not {brief(value)}")
    return value


_COMMON: dict[str, Check] = {
    "steps": _whole(1, MAX_STEPS),
    "n_envs": _whole(1, 2**16),
    "env": _env,
    "vec_env": _one_of("native", "dummy"),
    "frame_stack": _whole(1, MAX_FRAMES),
    "reward_scale": _real(1e-6, 1e6),
    "policy": _one_of("mlp", "grid", "threshold", "cnn", "set"),
    "net_arch": _widths,
    "activation": _one_of("relu", "tanh"),
    "cnn": _convolutions,
    "cnn_features": _whole(1, MAX_WIDTH),
    "learning_rate": _real(0, 1),
    "learning_rate_decay": _real(0, 1),
    "gamma": _real(0, 1),
    "n_steps": _whole(1, 2**20),
    "batch_size": _whole(2, 2**20),
    "evaluations": _whole(0, 1000),
    "evaluation_episodes": _whole(1, 1000),
    "checkpoint_seconds": _real(0, 86_400),
    "threads": _whole(1, 256),
}
# A recipe may lack these, as those of earlier releases do.
OPTIONAL: dict[str, Check] = {
    "matmul_precision": _one_of("highest", "medium"),
    "muon": _real(0, 100),
    "cnn_contrast": _real(0, 1000),
    "training_frameskip": _whole(0, 10**6),
}
_OFF_POLICY: dict[str, Check] = {
    "buffer_size": _whole(1, 10**9),
    "learning_starts": _whole(0, MAX_STEPS),
    "train_freq": _whole(1, 2**20),
    "gradient_steps": _whole(1, 2**20),
    "tau": _real(0, 1),
}

# Keys outside _COMMON go to Stable-Baselines3's constructor under their own names, and so do these.
PASSED_ON = ("gamma", "n_steps", "batch_size")
OWN: dict[str, dict[str, Check]] = {
    "ppo": {
        "n_epochs": _whole(1, 1000),
        "gae_lambda": _real(0, 1),
        "clip_range": _real(0, 10),
        "ent_coef": _real(0, 100),
        "vf_coef": _real(0, 100),
        "max_grad_norm": _real(0, 1e6),
    },
    "dqn": {
        **_OFF_POLICY,
        "target_update_interval": _whole(1, MAX_STEPS),
        "exploration_fraction": _real(1e-6, 1),
        "exploration_final_eps": _real(0, 1),
        "max_grad_norm": _real(0, 1e6),
    },
    "sac": {**_OFF_POLICY, "ent_coef": _entropy_weight},
}
_OF_PART: dict[str, dict[str, Check]] = {  # by the part of an algo's name that brings them
    "masked": {"rare_action_bonus": _real(0, 1e6)},
    "lstm": {"lstm_size": _whole(1, MAX_WIDTH)},
    "tokens": {"token_layers": partial(_widths, least=1)},
}


def of(algo: Algo | None) -> dict[str, Check]:
    """The keys that an algo's recipe must have; for None, those that every recipe has."""
    parts = algo.name.split("-") if algo else []
    return _COMMON | {key: check for part in parts for key, check in (OWN | _OF_PART).get(part, {}).items()}


def checked(algo: Algo | None, values: dict[str, Any]) -> dict[str, Any]:
    """`values`, if each is allowed for the algo; for None, if it is allowed for all of them."""
    checks = of(algo) | OPTIONAL
    for key in values:
        if key not in checks:
            raise ValueError(unknown(f"{algo.name if algo else 'shared'} recipe key", key, checks))
    return {key: checks[key](key, unquoted(value)) for key, value in values.items()}


def unquoted(value: Any) -> Any:
    """People put numbers in quotes."""
    try:
        return typed_number(value) if isinstance(value, str) else value
    except ValueError:
        return value
