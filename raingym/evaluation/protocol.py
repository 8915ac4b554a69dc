"""What makes two scores comparable: the same ids, the same episodes, the same settings and the same scale."""

import functools
import json
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from types import MappingProxyType
from typing import Any

from raingym import games
from raingym.checks import brief, unknown
from raingym.engine.episode import FRAME_RATE
from raingym.engine.seeds import TRAINING_SEEDS
from raingym.games.game import Game

TEST_SEEDS = range(TRAINING_SEEDS[1], TRAINING_SEEDS[1] + 10_000)
EPISODES = 100  # the protocol plays this many of them, from the first
VALIDATION_SEEDS = range(TEST_SEEDS.start + 2**32, TEST_SEEDS.start + 2**32 + 10_000)  # for curves and tuning
LONGEST_EPISODE = 3600 * FRAME_RATE  # frames, where the expert plays unasked. It may be too good ever to lose
_FOLDER = resources.files("raingym.evaluation")
REFERENCE_FILE, LADDER_FILE, SPLITS_FILE = (  # written by `python -m raingym_agents.reference`
    _FOLDER / name for name in ("reference.json", "ladder.json", "reference_splits.json")
)
SUITES: Mapping[str, tuple[str, ...]] = MappingProxyType(  # a released suite never changes
    {
        "core": ("RaindropSurvival-v0", "RaindropStory-v0", "Flood-v0", "FloodStorm-v0", "Boomshine-v0"),
        "memory": ("RaindropNight-v0", "FloodNight-v0"),
    }
)

Suite = str | Iterable[str]  # a name in SUITES, an id, or several of those
Anchors = tuple[float, float]  # the mean scores of `random` and of `expert`


@functools.cache
def _scores_in(name: str) -> dict[str, Any]:
    return json.loads((_FOLDER / name).read_text("utf-8"))["scores"]


def reference_scores() -> dict[str, dict[str, float]]:
    """For each id, the mean scores of `random` and `expert` under the protocol."""
    return _scores_in(REFERENCE_FILE.name)


def ladder(env_id: str) -> dict[str, float]:
    """The mean score of each of our agents under the protocol. `planner` is left out where it is the expert."""
    return reference_scores().get(env_id, {}) | _scores_in(LADDER_FILE.name).get(env_id, {})


def split_returns() -> dict[str, dict[str, dict[str, list[int]]]]:
    """For each id and split, the score of `random` and of `expert` in each of the protocol's episodes."""
    return _scores_in(SPLITS_FILE.name)


def anchors(env_id: str, split: str | None = None, episodes: Sequence[int] = range(EPISODES)) -> Anchors | None:
    """Ours, or those that a registered game declares. A split also has them for any of the protocol's `episodes`."""
    if split is not None:
        returns = split_returns().get(env_id, {}).get(split, {})
        scores = {agent: sum(own[n] for n in episodes) / len(episodes) for agent, own in returns.items()}
    elif env_id in games.ids() and env_id not in games.IDS:
        return games.load(env_id).anchors
    else:
        scores = reference_scores().get(env_id, {})
    return (scores["random"], scores["expert"]) if scores else None


def not_at_defaults(game: Game, keywords: Mapping[str, Any]) -> dict[str, Any]:
    defaults = game.plain_defaults
    return {name: value for name, value in keywords.items() if name not in defaults or value != defaults[name]}


def rescale(score: float, ends: Anchors) -> float:
    """A score on the scale where random play is 0 and the expert is 1."""
    random, expert = ends
    return (score - random) / (expert - random)


def ids_of(suite: Suite, stored_ids: Iterable[str] = ()) -> list[str]:
    """The ids of a suite. Each must be registered, or be among the `stored_ids` that there are runs of."""
    known = list(dict.fromkeys([*games.ids(), *stored_ids]))
    names = [suite] if isinstance(suite, str) else map(str, suite) if isinstance(suite, Iterable) else ()
    ids = [env_id for name in names for env_id in SUITES.get(name, [name.rpartition(":")[2]])]
    if not ids:
        raise ValueError(f"suite must be {' or '.join(map(repr, SUITES))}, or a list of ids, not {brief(suite)}")
    for env_id in ids:
        if env_id not in known:
            raise ValueError(unknown("suite or id", env_id, [*SUITES, *known]))
        if ids.count(env_id) > 1:
            raise ValueError(f"The suite has {env_id} twice")
    return ids
