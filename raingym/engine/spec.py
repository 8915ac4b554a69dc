"""All that the engine needs to know about one id."""

import functools
from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from raingym.engine.actions import Action, Axis
from raingym.engine.hooks import Rules
from raingym.engine.jit.frozen_source import digest_of
from raingym.engine.settings import Setting, Varied

Edit = Callable[[Any], None]  # changes the record of an episode that has just been reset


class Feature(NamedTuple):
    """One number of the vector observation: its name, its bounds, and what it means."""

    name: str
    low: float
    high: float
    doc: str = ""


def feature_indices(features: Sequence[Feature]) -> Any:
    """Each feature's index, as an attribute that rules can read: `AT = feature_indices(FEATURES)`, then `out[AT.x]`."""
    names = [feature.name for feature in features]
    return namedtuple("FeatureIndices", names)(*range(len(names)))


class Option(NamedTuple):
    """A reset option. `parse` checks the caller's value, and returns a function that edits a newly reset record."""

    parse: Callable[[Any], Edit]
    doc: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Spec:
    """One id: its rules, and what callers may set, do and see."""

    id: str = ""  # the registry gives it one
    rules: Rules
    settings: Mapping[str, Setting]
    actions: Sequence[Action]
    axes: Sequence[Axis] = ()  # none where the game is discrete only
    features: Sequence[Feature]
    rows: int  # of the entity table, enough for the worst allowed settings
    info: tuple[str, ...] = ()  # fields of the state that join the info of every game
    options: Mapping[str, Option] = field(default_factory=dict)
    splits: Mapping[str, Varied] = field(default_factory=dict)  # the settings that the keyword `split` varies
    veil: Callable[[Any], None] | None = None  # strikes what cannot be seen out of an array of copied records

    @functools.cached_property
    def state_kind(self) -> int:
        """A number that ids share if each can play the other's states, as a night id and a variant do with a base."""
        ranges = tuple((name, each.low, each.high, bool(each.none_means)) for name, each in self.settings.items())
        return int(digest_of((self.rules.fingerprint(), ranges, self.rows, len(self.features)))[:15], 16) | 1

    def __deepcopy__(self, memo: Any) -> Self:
        return self
