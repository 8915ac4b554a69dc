"""Telling from episodes alone which split they belong to. A split's settings follow from the episode seed."""

from collections.abc import Mapping, Sequence
from typing import Any

from raingym.envs.configuration import SPLITS
from raingym.envs.core import Core
from raingym.games.game import Game

Settings = Mapping[str, Any]


def settings_under(game: Game, split: str | None, seeds: Sequence[int]) -> list[dict[str, Any]]:
    """The settings that these episode seeds have under a split. Under none, they are the defaults."""
    if split is None:
        return [game.plain_defaults] * len(seeds)
    core = Core(game.id, len(seeds), split=split)
    core.reset(core.everyone, None, {"episode_seed": seeds})
    return [core.standing(slot).settings for slot in range(len(seeds))]


def split_of(game: Game, seeds: Sequence[int], played: Sequence[Settings]) -> str | None:
    """The split that drew the settings of most of these episodes. None if the defaults fit as many."""

    def matches(split: str | None) -> int:
        pairs = zip(played, settings_under(game, split, seeds), strict=True)
        return sum(all(own[name] == drawn[name] for name in game.splits) for own, drawn in pairs)

    return None if matches(None) == len(seeds) else max((None, *SPLITS), key=matches)


def moved(game: Game, held_out: Settings) -> tuple[str, str]:
    """The setting that a held-out episode takes from outside its training range, and "below" or "above"."""
    return next(
        (name, "below" if held_out[name] < varied.train[0] else "above")
        for name, varied in game.splits.items()
        if not varied.train[0] <= held_out[name] <= varied.train[1]
    )
