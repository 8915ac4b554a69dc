"""`raingym.make_dataset`: a Minari dataset that carries the benchmark's reference scores."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from raingym.evaluation.protocol import EPISODES, anchors
from raingym.replay import dataset
from raingym.replay.replay import Replay

if TYPE_CHECKING:
    from minari import MinariDataset


def make_dataset(
    name: str, replays: Iterable[Replay], *, algorithm: str | None = None, description: str | None = None, **view: Any
) -> "MinariDataset":
    """Write replays of one id as the Minari dataset `name`, such as "raindrop/expert-v0", and return it.

    `view` chooses what is stored, with keywords such as `obs_type`. The dataset has the id's reference scores, for
    `minari.get_normalized_score`. If anything fails, no part of it is left behind.
    """

    def metadata(first: Replay) -> dict[str, Any]:
        ends = anchors(first.id, dataset.env_keywords(first).get("split"))
        scale = {"ref_min_score": ends["random"], "ref_max_score": ends["expert"]} if ends else {}
        scale |= {"num_episodes_average_score": EPISODES} if ends else {}
        return {"algorithm_name": algorithm, **({"description": description} if description else {}), **scale}

    return dataset.write(name, replays, view, metadata)
