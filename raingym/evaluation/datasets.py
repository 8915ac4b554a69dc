"""`raingym.make_dataset`: a Minari dataset that holds no test episodes, and has reference scores that fit it."""

import pkgutil
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from raingym import games
from raingym.checks import anchor_pair, true_or_false
from raingym.evaluation import protocol
from raingym.replay import dataset, participant
from raingym.replay.replay import Replay

if TYPE_CHECKING:
    from minari import MinariDataset

MEASURE_ANCHORS = "raingym_agents:measure_anchors"  # by name, since the agents lie above this package


def make_dataset(
    name: str,
    replays: Iterable[Replay],
    *,
    algorithm: str | None = None,
    description: str | None = None,
    anchors: tuple[float, float] | None = None,
    test_episodes: bool = False,
    **view: Any,
) -> "MinariDataset":
    """Write replays of one id as the Minari dataset `name`, such as "raindrop/expert-v0", and return it.

    `view` chooses what is stored, with keywords such as `obs_type`. The dataset has the reference scores of its
    episodes' settings, for `minari.get_normalized_score`, or `anchors` in their place. Test and validation episodes
    are refused unless `test_episodes` is true. If anything fails, no part of the dataset is left behind.
    """
    given = None if anchors is None else anchor_pair("anchors", anchors)

    def describe(first: Replay, keywords: dict[str, Any] | None) -> dict[str, Any]:
        facts: dict[str, Any] = {"algorithm_name": algorithm, **({"description": description} if description else {})}
        if ends := given or _anchors_for(first, keywords):
            facts |= {
                "ref_min_score": ends[0],
                "ref_max_score": ends[1],
                "num_episodes_average_score": protocol.EPISODES,
            }
        return facts

    allowed = replays if true_or_false("test_episodes", test_episodes) else map(_for_training, replays)
    return dataset.write(name, allowed, view, describe)


def _for_training(replay: Replay) -> Replay:
    for kind, seeds in (("test", protocol.TEST_SEEDS), ("validation", protocol.VALIDATION_SEEDS)):
        if isinstance(replay, Replay) and replay.episode_seed in seeds:
            raise ValueError(
                f"The replay of seed {replay.episode_seed} is a {kind} episode, and a policy that learns from it can "
                "no longer be scored fairly. Record other seeds, or pass test_episodes=True (--test-episodes)"
            )
    return replay


def _anchors_for(first: Replay, keywords: dict[str, Any] | None) -> tuple[float, float] | None:
    try:
        return _fitting_anchors(first, keywords)
    except ValueError as problem:
        advice = "To store some, pass anchors (--anchors)"
        warnings.warn(f"This dataset has no reference scores: {problem}. {advice}", stacklevel=2)
        return None


def _fitting_anchors(first: Replay, keywords: dict[str, Any] | None) -> tuple[float, float]:
    """The published anchors where they fit, and otherwise those that the id's agents score at these keywords."""
    if keywords is None:
        raise ValueError("its episodes differ in settings, did not begin with a plain reset, or were all cut short")
    changed = protocol.not_at_defaults(games.load(first.id), keywords)
    if changed.keys() <= {"split"} and (published := protocol.anchors(first.id, changed.get("split"))):
        return published
    if first.player == participant.PERSON and first.continuous:  # at the mouse's speed, Flood's expert scores 3
        raise ValueError("a person played at the mouse's settings, which the expert's discrete actions do not suit")
    cap = {"max_episode_steps": protocol.LONGEST_EPISODE // keywords.get("frameskip", 1)}
    return pkgutil.resolve_name(MEASURE_ANCHORS)(first.id, **cap | changed)
