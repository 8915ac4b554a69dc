"""`raingym.make_dataset`: a Minari dataset that carries the benchmark's reference scores."""

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from raingym import games
from raingym.checks import anchor_pair
from raingym.envs import splits
from raingym.evaluation import protocol
from raingym.replay import dataset
from raingym.replay.replay import Replay

if TYPE_CHECKING:
    from minari import MinariDataset


def make_dataset(
    name: str,
    replays: Iterable[Replay],
    *,
    algorithm: str | None = None,
    description: str | None = None,
    anchors: tuple[float, float] | None = None,
    **view: Any,
) -> "MinariDataset":
    """Write replays of one id as the Minari dataset `name`, such as "raindrop/expert-v0", and return it.

    `view` chooses what is stored, with keywords such as `obs_type`. The dataset has the id's reference scores, for
    `minari.get_normalized_score`, or `anchors` in their place. If anything fails, no part of it is left behind.
    """
    given = None if anchors is None else anchor_pair("anchors", anchors)

    def metadata(first: Replay) -> dict[str, Any]:
        ends = given or _own_anchors(first)
        scale = {"ref_min_score": ends[0], "ref_max_score": ends[1]} if ends else {}
        scale |= {"num_episodes_average_score": protocol.EPISODES} if ends else {}
        return {"algorithm_name": algorithm, **({"description": description} if description else {}), **scale}

    return dataset.write(name, replays, view, metadata)


def _own_anchors(replay: Replay) -> tuple[float, float] | None:
    split = dataset.env_keywords(replay).get("split")
    if not (ends := protocol.anchors(replay.id, split)):
        return None
    if [replay.settings] != splits.settings_under(games.load(replay.id), split, [replay.episode_seed]):
        warnings.warn(
            f"This dataset's reference scores are those of {replay.id} at its default settings, and its episodes have "
            "other settings. For scores that fit, pass anchors=raingym_agents.measure_anchors(...) (--anchors measure)",
            stacklevel=2,
        )
    return ends["random"], ends["expert"]
