"""The report of some episodes' scores, and of every way in which they depart from the protocol."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from raingym.benchmark.protocol import EPISODES, TEST_SEEDS, default_settings, normalize
from raingym.benchmark.statistics import Interval, mean_interval
from raingym.checks import counted
from raingym.games.game import Game
from raingym.version import __version__

UNFINISHED, REPEATED, OFF_PROTOCOL = "unfinished", "repeated", "off protocol"


class Episode(NamedTuple):
    """One episode, as it was played."""

    seed: int
    settings: dict[str, Any]
    score: int
    length: int
    won: bool
    finished: bool
    interventions: tuple[str, ...]  # in words, whatever was done to the game besides playing it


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
    obs_type: str | None  # a replay does not say what its player saw
    continuous: bool
    version: str  # of raingym
    settings: dict[str, Any] = field(repr=False)
    returns: list[float] = field(repr=False)
    lengths: list[int] = field(repr=False)
    seeds: list[int] = field(repr=False)
    marks: list[list[str]] = field(repr=False, default_factory=list)  # each episode's: unfinished, repeated and so on

    def to_dict(self) -> dict[str, Any]:
        """Every attribute, as plain values that JSON can hold."""
        return dataclasses.asdict(self)

    def __str__(self) -> str:
        lines = [
            f"{self.id}: {counted(self.episodes, 'episode')}",
            f"  mean return  {_with_interval(self.mean_return, self.return_interval)}",
            f"  normalized   {_with_interval(self.normalized, self.normalized_interval)}",
            f"  wins         {self.success_rate:.0%}",
            f"  mean length  {self.mean_length:,.1f} steps",
        ]
        return "\n".join(lines + [f"  off-protocol: {reason}" for reason in self.off_protocol])


def summarize(game: Game, played: Sequence[Episode], obs_type: str | None, continuous: bool) -> Report:
    """The report of these episodes. It goes by what was played, so a wrapper's doings show too."""
    returns, lengths = [float(episode.score) for episode in played], [episode.length for episode in played]
    mean, interval = float(np.mean(returns)), mean_interval(returns)
    defaults = default_settings(game)
    departures = [_departures(episode, defaults) for episode in played]
    marks = _marks(played, departures)
    reasons = _reasons(played, departures, marks)
    normalized = normalize(game.id, mean)
    return Report(
        id=game.id,
        episodes=len(played),
        mean_return=mean,
        return_interval=interval,
        std_return=float(np.std(returns, ddof=len(returns) > 1)),
        normalized=normalized,
        normalized_interval=None
        if interval is None or normalized is None
        else (normalize(game.id, interval[0]), normalize(game.id, interval[1])),
        success_rate=float(np.mean([episode.won for episode in played])),
        mean_length=float(np.mean(lengths)),
        on_protocol=not reasons,
        off_protocol=reasons,
        obs_type=obs_type,
        continuous=continuous,
        version=__version__,
        settings=played[0].settings,
        returns=returns,
        lengths=lengths,
        seeds=[episode.seed for episode in played],
        marks=marks,
    )


def _departures(episode: Episode, expected: dict[str, Any]) -> dict[str, str]:
    """How one episode's game differed from the protocol's: a sentence for each setting and each intervention."""
    changed = {name: value for name, value in episode.settings.items() if value != expected[name]}
    sentences = {name: f"{name}={value}, not {expected[name]}" for name, value in changed.items()}
    return sentences | {what: what for what in episode.interventions}


def _marks(played: Sequence[Episode], departures: list[dict[str, str]]) -> list[list[str]]:
    marks, seen = [], set()
    for episode, departed in zip(played, departures, strict=True):
        holds = {
            UNFINISHED: not episode.finished,
            REPEATED: episode.seed in seen,
            OFF_PROTOCOL: bool(departed) or episode.seed not in TEST_SEEDS[:EPISODES],
        }
        marks.append([mark for mark in holds if holds[mark]])
        seen.add(episode.seed)
    return marks


def _reasons(played: Sequence[Episode], departures: list[dict[str, str]], marks: list[list[str]]) -> list[str]:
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
        return "unknown: this id has no reference scores"
    return f"{value:.2f}" + (f"  (95% interval {interval[0]:.2f} to {interval[1]:.2f})" if interval else "")
