"""What makes two scores comparable: the same episodes, the same settings and the same scale."""

import functools
import json
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

from raingym import games
from raingym.engine.episode import FRAME_RATE
from raingym.engine.seeds import TRAINING_SEEDS
from raingym.games.game import Game

TEST_SEEDS = range(TRAINING_SEEDS[1], TRAINING_SEEDS[1] + 10_000)
EPISODES = 100  # the protocol plays this many of them, from the first
VALIDATION_SEEDS = range(TEST_SEEDS.start + 2**32, TEST_SEEDS.start + 2**32 + 10_000)  # for curves and tuning
LONGEST_EPISODE = 3600 * FRAME_RATE  # frames, where the expert plays unasked. It may be too good ever to lose
REFERENCE_FILE, LADDER_FILE, SPLITS_FILE = (  # written by `python -m raingym_agents.reference`
    resources.files("raingym.evaluation") / name for name in ("reference.json", "ladder.json", "reference_splits.json")
)


@functools.cache
def reference_scores() -> dict[str, dict[str, float]]:
    """For each id, the mean scores of `random` and `expert` under the protocol."""
    return json.loads(REFERENCE_FILE.read_text("utf-8"))["scores"]


def ladder(env_id: str) -> dict[str, float]:
    """The mean score of each of our agents under the protocol. `planner` is left out where it is the expert."""
    others = json.loads(LADDER_FILE.read_text("utf-8"))["scores"].get(env_id, {})
    return {**reference_scores().get(env_id, {}), **others}


@functools.cache
def split_returns() -> dict[str, dict[str, dict[str, list[int]]]]:
    """For each id and split, the score of `random` and of `expert` in each of the protocol's episodes."""
    return json.loads(SPLITS_FILE.read_text("utf-8"))["scores"]


def anchors(
    env_id: str, split: str | None = None, episodes: Sequence[int] = range(EPISODES)
) -> dict[str, float] | None:
    """The mean scores of `random` and `expert`: ours, or those that a registered game declares, or None.

    A split also has them for any part of the protocol's `episodes`.
    """
    if split is None:
        declared = games.load(env_id).anchors if env_id in games.ids() and env_id not in games.IDS else None
        return {"random": declared[0], "expert": declared[1]} if declared else reference_scores().get(env_id)
    returns = split_returns().get(env_id, {}).get(split)
    if returns is None:
        return None
    return {agent: sum(scores[n] for n in episodes) / len(episodes) for agent, scores in returns.items()}


def not_at_defaults(game: Game, keywords: Mapping[str, Any]) -> dict[str, Any]:
    defaults = game.plain_defaults
    return {name: value for name, value in keywords.items() if name not in defaults or value != defaults[name]}


def rescale(score: Any, ends: dict[str, float] | None) -> Any:
    """A score, or an array of them, on the scale where random is 0 and the expert is 1. None without anchors."""
    return ends and (score - ends["random"]) / (ends["expert"] - ends["random"])
