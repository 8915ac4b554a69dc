"""What is known of a learner before its module, and its framework, are imported. Most of that is its recipe's keys."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources.abc import Traversable
from typing import Any

from raingym.checks import one_of
from raingym.envs.core import Core
from raingym.envs.observations.frame_stack import MAX_FRAMES
from raingym.schema import Check, list_of, real, such_that, whole

Recipe = dict[str, Any]  # a run's hyperparameters, each of which has passed the check of its key
Keys = dict[str, Check]

QUICK, LONG = BUDGETS = ("quick", "long")
PIXELS, TOKENS = VIEWS = ("pixels", "tokens")  # the observation types that need a network of their own
MAX_STEPS, MAX_LAYERS, MAX_WIDTH, MAX_GIB = 10**12, 8, 4096, 8


def word(*choices: str) -> Check:
    """One of these, in any case."""
    return lambda name, value: one_of(name, str(value).lower(), choices)


def widths(least: int) -> Check:
    wanted = f"a list of {least} to {MAX_LAYERS} sizes, such as [64, 64]"
    return list_of(whole(1, MAX_WIDTH), range(least, MAX_LAYERS + 1), wanted)


# Every recipe has these. The learner reads `n_envs` and `threads`, and the trainer reads the others.
COMMON: Keys = {
    "steps": whole(1, MAX_STEPS),
    "n_envs": whole(1, 2**16),
    "env": such_that("a table of env keywords, such as { frameskip = 2 }", lambda value: isinstance(value, dict)),
    "frame_stack": whole(1, MAX_FRAMES),
    "evaluations": whole(0, 1000),
    "evaluation_episodes": whole(1, 1000),
    "checkpoint_seconds": real(0, 86_400),
    "threads": whole(1, 256),
}
OPTIONAL: Keys = {"training_frameskip": whole(0, 10**6)}  # for any learner
# A learner that has one of the keys below takes it from here, so that the key means the same in every recipe.
USUAL: Keys = {
    "reward_scale": real(1e-6, 1e6),
    "net_arch": widths(0),
    "learning_rate": real(0, 1),
    "learning_rate_decay": real(0, 1),
    "gamma": real(0, 1),
    "n_steps": whole(1, 2**20),
    "batch_size": whole(2, 2**20),
}
EPOCHS: Keys = {"n_epochs": whole(1, 1000)}
PPO: Keys = {"gae_lambda": real(0, 1), "clip_range": real(0, 10), "ent_coef": real(0, 100), "vf_coef": real(0, 100)}
EXPLORATION: Keys = {"exploration_fraction": real(1e-6, 1), "exploration_final_eps": real(0, 1)}
BONUS: Keys = {"rare_action_bonus": real(0, 1e6)}


@dataclass(frozen=True, kw_only=True)
class LearnerSpec:
    """An entry in the table of learners. Commands, recipe files and sweeps know a learner by this alone."""

    name: str  # as `--algo` takes it, with any view after it: ppo-lstm-pixels
    learner: str  # its `Learner`, as module:Class
    keys: Keys  # those that its recipe must have, beside COMMON
    # The files of its recipes. QUICK's is complete. LONG's, and one under a track's name, are read over that.
    recipes: Mapping[str, Traversable]
    requires: tuple[str, ...] = ()  # what it needs of the train extra, by the names that pip knows
    optional_keys: Keys = field(default_factory=dict)
    builds_on: tuple[str, ...] = ()  # the names whose sections of a recipe file apply before its own
    actions: tuple[str, ...] = ("discrete",)  # the kinds that it can learn
    obs_types: tuple[str, ...] = ("vector",)
    checkpoint: str = "checkpoint.zip"  # the file's name in a run's folder

    @property
    def view(self) -> str | None:
        return next((view for view in VIEWS if view in self.obs_types), None)

    @property
    def algorithm(self) -> str:
        """Its name without the view."""
        return self.name.removesuffix(f"-{self.view}")

    def fit(self, recipe: Recipe, core: Core) -> Recipe:
        """The recipe for an env of one slot and one frame. It refuses what would fail once the run has begun."""
        return recipe


def observation_bytes(recipe: Recipe, core: Core) -> int:
    return recipe["frame_stack"] * math.prod(core.observation_space.shape) * core.observation_space.low.itemsize


def check_memory(kept_bytes: int, keys: str) -> None:
    if (gib := kept_bytes / 2**30) > MAX_GIB:
        problem = f"This recipe would keep {gib:,.1f} GiB of experience, and the limit is {MAX_GIB} GiB"
        raise ValueError(f"{problem}. Lower {keys}")
