"""The recipe keys that learners share, each with the check of its value."""

from typing import Any

from raingym.checks import typed_number, unknown
from raingym.envs.observations.frame_stack import MAX_FRAMES
from raingym.schema import Check, list_of, real, such_that, whole

MAX_STEPS = 10**12
MAX_LAYERS = 8
MAX_WIDTH = 4096


def one_of(*choices: str) -> Check:
    def check(name: str, value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(unknown(name, value, choices))
        return value.lower()

    return check


def widths(least: int) -> Check:
    wanted = f"a list of {least} to {MAX_LAYERS} sizes, such as [64, 64]"
    return list_of(whole(1, MAX_WIDTH), range(least, MAX_LAYERS + 1), wanted)


# Every recipe has these. The learner reads `n_envs` and `threads`, and the trainer reads the others.
COMMON: dict[str, Check] = {
    "steps": whole(1, MAX_STEPS),
    "n_envs": whole(1, 2**16),
    "env": such_that("a table of env keywords, such as { frameskip = 2 }", lambda value: isinstance(value, dict)),
    "frame_stack": whole(1, MAX_FRAMES),
    "evaluations": whole(0, 1000),
    "evaluation_episodes": whole(1, 1000),
    "checkpoint_seconds": real(0, 86_400),
    "threads": whole(1, 256),
}
OPTIONAL: dict[str, Check] = {"training_frameskip": whole(0, 10**6)}  # for any learner
# A learner that has one of these takes it from here, so that the key means the same in every recipe.
USUAL: dict[str, Check] = {
    "reward_scale": real(1e-6, 1e6),
    "net_arch": widths(0),
    "learning_rate": real(0, 1),
    "learning_rate_decay": real(0, 1),
    "gamma": real(0, 1),
    "n_steps": whole(1, 2**20),
    "batch_size": whole(2, 2**20),
}


def unquoted(value: Any) -> Any:
    """People put numbers in quotes."""
    try:
        return typed_number(value) if isinstance(value, str) else value
    except ValueError:
        return value
