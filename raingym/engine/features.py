"""The table of features that describes a game's vector observation."""

from collections import namedtuple
from collections.abc import Sequence
from typing import Any

from raingym.engine.spec import Feature


def feature_indices(features: Sequence[Feature]) -> Any:
    """Each feature's index, as an attribute that rules can read: `AT = feature_indices(FEATURES)`, then `out[AT.x]`."""
    names = [feature.name for feature in features]
    return namedtuple("FeatureIndices", names)(*range(len(names)))
