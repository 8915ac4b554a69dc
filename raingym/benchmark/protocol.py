"""What makes two scores comparable: the same episodes, the same settings and the same scale."""

import functools
import json
from pathlib import Path
from typing import Any

from raingym.engine.seeds import TRAINING_SEEDS
from raingym.games.game import Game

TEST_SEEDS = range(TRAINING_SEEDS[1], TRAINING_SEEDS[1] + 10_000)
EPISODES = 100  # the protocol plays this many of them, from the first
REFERENCE_FILE = Path(__file__).with_name("reference.json")  # written by `python -m raingym_agents.reference`
LADDER_FILE = REFERENCE_FILE.with_name("ladder.json")  # likewise


def default_settings(game: Game) -> dict[str, Any]:
    """An id's settings as an episode reports them, which is after rounding to float32."""
    return {name: each.decode(each.dtype.type(each.encode(name, each.default))) for name, each in game.settings.items()}


@functools.cache
def reference_scores() -> dict[str, dict[str, float]]:
    """For each id, the mean scores of `random` and `expert` under the protocol."""
    return json.loads(REFERENCE_FILE.read_text("utf-8"))["scores"]


def ladder(env_id: str) -> dict[str, float]:
    """The mean score of each of our agents under the protocol. `planner` is left out where it is the expert."""
    others = json.loads(LADDER_FILE.read_text("utf-8"))["scores"].get(env_id, {})
    return {**reference_scores().get(env_id, {}), **others}


def normalize(env_id: str, score: Any) -> Any:
    """A score, or an array of them, on the scale where random is 0 and the expert is 1. None for an unmeasured id."""
    reference = reference_scores().get(env_id)
    if reference is None:
        return None
    return (score - reference["random"]) / (reference["expert"] - reference["random"])
