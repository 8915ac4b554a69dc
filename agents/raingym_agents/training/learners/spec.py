"""What is known of a learner before its module, and its framework, are imported."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.resources.abc import Traversable
from typing import TYPE_CHECKING, Any

from raingym.schema import Check

if TYPE_CHECKING:
    from raingym.envs.core import Core

Recipe = dict[str, Any]  # a run's hyperparameters, each of which has passed the check of its key
Keys = Mapping[str, Check]

QUICK, LONG = BUDGETS = ("quick", "long")
PIXELS, TOKENS = VIEWS = ("pixels", "tokens")  # the observation types that need a network of their own


def _one_rollout(recipe: Recipe, observation_bytes: int) -> int:
    return recipe["n_envs"] * recipe["n_steps"] * observation_bytes


def _unchanged(recipe: Recipe, core: "Core") -> Recipe:
    return recipe


@dataclass(frozen=True, kw_only=True)
class LearnerSpec:
    """An entry in the table of learners. Commands, recipe files and sweeps know a learner by this alone."""

    name: str
    learner: str  # its `Learner`, as module:Class
    keys: Keys  # those that its recipe must have, beside `keys.COMMON`
    # The files of its recipes. QUICK's is complete. LONG's, and one under a track's name, are read over that.
    recipes: Mapping[str, Traversable]
    requires: tuple[str, ...] = ()  # what it needs of the train extra, by the names that pip knows
    optional_keys: Keys = field(default_factory=dict)
    builds_on: str | None = None  # the learner whose sections of a recipe file apply to this one too
    discrete: bool = True  # which actions it can learn
    continuous: bool = False
    obs_types: tuple[str, ...] = ("vector",)  # what it can learn from under its own name
    views: Mapping[str, Keys] = field(default_factory=dict)  # those of VIEWS that it has, with the keys that each adds
    checkpoint: str = "checkpoint.zip"  # the file's name in a run's folder
    # The bytes of experience that it keeps, given those of one stacked observation, and the keys that set them.
    memory: Callable[[Recipe, int], int] = _one_rollout
    memory_keys: str = "n_envs or n_steps"
    # The recipe for an env of one slot and one frame. It raises ValueError for what would fail once the run has begun.
    fit: Callable[[Recipe, "Core"], Recipe] = _unchanged
