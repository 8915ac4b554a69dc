"""The report of some episodes' scores, and of every way in which they depart from the protocol."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from raingym.checks import counted
from raingym.envs import splits
from raingym.envs.standing import Standing
from raingym.evaluation.protocol import EPISODES, TEST_SEEDS, Anchors, anchors, rescale
from raingym.evaluation.rules import fingerprint
from raingym.evaluation.stages import Stages
from raingym.evaluation.statistics import Interval, mean_interval
from raingym.games.game import Game
from raingym.version import __version__

UNFINISHED, REPEATED, OFF_PROTOCOL = "unfinished", "repeated", "off protocol"
ANCHOR_SOURCES = {
    "id": "the id's own",
    "defaults": "those of the default settings, NOT of these. `raingym eval --anchors measure` gives the right ones",
    "given": "given for this evaluation",
}
SIDES = ("below", "above")  # of a setting's training range


class Episode(NamedTuple):
    """One episode, as it was played."""

    end: Standing
    length: int  # in steps
    actions: np.ndarray = np.empty(0)  # as the game's own, if they were kept
    stages: Stages = MappingProxyType({})  # if they were noted


@dataclass(frozen=True)
class Report:
    """One player's scores on one id. The attributes are the keys of `raingym eval --json`."""

    id: str
    episodes: int
    mean_return: float
    return_interval: Interval | None  # 95%, over episodes; one episode has none
    std_return: float
    normalized: float | None  # random is 0, the expert is 1; an id with no reference scores has none
    normalized_interval: Interval | None
    success_rate: float
    mean_length: float  # in steps
    on_protocol: bool
    off_protocol: list[str]  # each way in which this differs from the protocol
    obs_type: str | tuple[str, ...] | None  # a replay does not say what its player saw
    continuous: bool
    version: str  # of raingym
    settings: dict[str, Any] = field(repr=False)
    returns: list[float] = field(repr=False)
    lengths: list[int] = field(repr=False)
    seeds: list[int] = field(repr=False)
    marks: list[list[str]] = field(repr=False, default_factory=list)  # each episode's: unfinished, repeated and so on
    split: str | None = None  # "train" or "held_out", whose own anchors `normalized` then uses
    by_setting: dict[str, dict[str, Any]] = field(repr=False, default_factory=dict)  # held-out scores, by what moved
    palette: str | None = "default"  # like `obs_type`, it is unknown for a replay
    anchors: Anchors | None = None  # the mean scores that are 0 and 1 in `normalized`
    anchors_source: str | None = None  # "id", "given", or "defaults" if other settings than the id's were played
    keywords: dict[str, Any] = field(default_factory=dict)  # each env keyword that was not at its default
    rules: str | None = None  # a fingerprint of how the game plays. A report from before 0.3 has none
    events: dict[str, list[int]] = field(repr=False, default_factory=dict)  # by name, each episode's count
    endings: list[str] = field(repr=False, default_factory=list)  # why each episode ended

    def to_dict(self) -> dict[str, Any]:
        """Every attribute, as plain values that JSON can hold."""
        return dataclasses.asdict(self)

    def __str__(self) -> str:
        study = f", split {self.split}" if self.split else ""
        if self.palette not in ("default", None):
            study += f", palette {self.palette}"
        lines = [
            f"{self.id}{study}: {counted(self.episodes, 'episode')}",
            f"  mean return  {_with_interval(self.mean_return, self.return_interval)}",
            f"  normalized   {_with_interval(self.normalized, self.normalized_interval)}",
            f"  wins         {self.success_rate:.0%}",
            f"  mean length  {self.mean_length:,.1f} steps",
        ]
        if self.anchors:
            source = ANCHOR_SOURCES[self.anchors_source or "id"]
            lines.append(f"  anchors      random {self.anchors[0]:g}, expert {self.anchors[1]:g}: {source}")
        if self.by_setting:
            lines.append(f"  {'setting that moved':22}{'episodes':>9}{'mean return':>13}{'normalized':>12}")
        for name, whole in self.by_setting.items():
            sides = {side: whole[side] for side in SIDES if whole[side]}
            if len(sides) > 1:
                lines.append(_row(name, whole))
            lines += [_row(f"  {side}" if len(sides) > 1 else f"{name} {side}", part) for side, part in sides.items()]
        return "\n".join(lines + [f"  off-protocol: {reason}" for reason in self.off_protocol])


def summarize(
    game: Game,
    episodes: Sequence[Episode],
    obs_type: str | tuple[str, ...] | None,
    palette: str | None,
    keywords: dict[str, Any],
    given_anchors: Anchors | None = None,
) -> Report:
    """The report of these episodes. It goes by what was played, so a wrapper's doings show too."""
    played, lengths = [episode.end for episode in episodes], [episode.length for episode in episodes]
    returns, seeds = [float(episode.score) for episode in played], [episode.seed for episode in played]
    split = splits.split_of(game, seeds, [episode.settings for episode in played])
    expected = splits.settings_under(game, split, seeds)
    departures = [_departures(*pair) for pair in zip(played, expected, strict=True)]
    marks = _marks(played, departures)
    reasons = _reasons(played, departures, marks)
    ends = given_anchors or anchors(game.id, split)
    fits = all(episode.settings == due for episode, due in zip(played, expected, strict=True))
    return Report(
        id=game.id,
        **_scores(returns, ends),
        std_return=float(np.std(returns, ddof=len(returns) > 1)),
        success_rate=float(np.mean([episode.is_success for episode in played])),
        mean_length=float(np.mean(lengths)),
        on_protocol=not reasons,
        off_protocol=reasons,
        obs_type=obs_type,
        continuous=keywords.get("continuous", False),
        version=__version__,
        settings=played[0].settings,
        returns=returns,
        lengths=lengths,
        seeds=seeds,
        marks=marks,
        split=split,
        by_setting=_by_setting(game, returns, expected, not given_anchors) if split == "held_out" else {},
        palette=palette,
        anchors=ends,
        anchors_source="given" if given_anchors else None if not ends else "id" if fits else "defaults",
        keywords=keywords,
        rules=fingerprint(game.id),
        events={name: [episode.events[name] for episode in played] for name in game.counters},
        endings=[episode.ending for episode in played],
    )


def _scores(returns: list[float], ends: Anchors | None) -> dict[str, Any]:
    mean, interval = float(np.mean(returns)), mean_interval(returns)
    return {
        "episodes": len(returns),
        "mean_return": mean,
        "return_interval": interval,
        "normalized": ends and rescale(mean, ends),
        "normalized_interval": ends and interval and (rescale(interval[0], ends), rescale(interval[1], ends)),
    }


def _by_setting(
    game: Game, returns: list[float], settings: list[dict[str, Any]], has_anchors: bool
) -> dict[str, dict[str, Any]]:
    """Settings change what there is to score, so each part is normalised by the anchors of that part."""
    moves = [splits.moved(game, each) for each in settings]
    test_moves = [splits.moved(game, each) for each in splits.settings_under(game, "held_out", TEST_SEEDS[:EPISODES])]

    def part(name: str, sides: Sequence[str]) -> dict[str, Any] | None:
        wanted = {(name, side) for side in sides}
        own = [score for score, move in zip(returns, moves, strict=True) if move in wanted]
        measured = [number for number, move in enumerate(test_moves) if move in wanted]
        return _scores(own, anchors(game.id, "held_out", measured) if has_anchors else None) if own else None

    return {
        name: whole | {side: part(name, [side]) for side in SIDES}
        for name in game.splits
        if (whole := part(name, SIDES))
    }


def _row(label: str, part: dict[str, Any]) -> str:
    normalized = "unknown" if part["normalized"] is None else f"{part['normalized']:z.2f}"
    return f"    {label:20}{part['episodes']:9,}{part['mean_return']:13.2f}{normalized:>12}"


def _departures(episode: Standing, expected: dict[str, Any]) -> dict[str, str]:
    """How one episode's game differed from the protocol's: a sentence for each setting and each intervention."""
    changed = {name: value for name, value in episode.settings.items() if value != expected[name]}
    sentences = {name: f"{name}={value}, not {expected[name]}" for name, value in changed.items()}
    return sentences | {what: what for what in episode.interventions}


def _marks(played: Sequence[Standing], departures: list[dict[str, str]]) -> list[list[str]]:
    marks, seen = [], set()
    for episode, departed in zip(played, departures, strict=True):
        holds = {
            UNFINISHED: not episode.is_over,
            REPEATED: episode.seed in seen,
            OFF_PROTOCOL: bool(departed) or episode.seed not in TEST_SEEDS[:EPISODES],
        }
        marks.append([mark for mark in holds if holds[mark]])
        seen.add(episode.seed)
    return marks


def _reasons(played: Sequence[Standing], departures: list[dict[str, str]], marks: list[list[str]]) -> list[str]:
    reasons, seeds = [], {episode.seed for episode in played}
    if seeds != set(TEST_SEEDS[: len(seeds)]):
        reasons.append("the seeds are not the first of TEST_SEEDS")
    if len(played) != EPISODES:
        reasons.append(f"episodes={len(played)}, not {EPISODES}")
    if repeats := len(played) - len(seeds):
        reasons.append(f"{repeats} of the episodes repeated a seed")
    first_of_each: dict[str, str] = {}
    for departed in departures:
        first_of_each |= {name: sentence for name, sentence in departed.items() if name not in first_of_each}
    reasons += first_of_each.values()
    if cut := sum(UNFINISHED in each for each in marks):
        reasons.append(f"{cut} of the episodes were cut short")
    return reasons


def _with_interval(value: float | None, interval: Interval | None) -> str:
    if value is None:
        return "unknown: this id has no reference scores. `raingym eval --anchors measure` measures them"
    return f"{value:z.2f}" + (f"  (95% interval {interval[0]:z.2f} to {interval[1]:z.2f})" if interval else "")
