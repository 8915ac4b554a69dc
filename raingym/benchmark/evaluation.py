"""`raingym.evaluate`: play the test episodes to their end, and report the scores."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from raingym import games
from raingym.benchmark import models
from raingym.benchmark.players import Player, make_batch
from raingym.benchmark.protocol import EPISODES, TEST_SEEDS, normalize
from raingym.benchmark.statistics import Interval, mean_interval
from raingym.checks import brief, counted, true_or_false, whole_number
from raingym.engine.episode import OVER
from raingym.engine.seeds import MAX_EPISODE_SEED
from raingym.engine.settings import read
from raingym.games.game import Game
from raingym.version import __version__

BATCH = 250  # episodes played at once
MAX_EPISODES = len(TEST_SEEDS)


@dataclass(frozen=True)
class Report:
    """One agent's scores on one id. The attributes are the keys of `raingym eval --json`."""

    id: str
    episodes: int
    mean_return: float
    return_interval: Interval | None  # 95%, over episodes; one episode has none
    std_return: float
    normalized: float  # random is 0, the expert is 1
    normalized_interval: Interval | None
    success_rate: float
    mean_length: float  # in steps
    on_protocol: bool
    off_protocol: list[str]  # each way in which this differs from the protocol
    obs_type: str
    continuous: bool
    version: str  # of raingym
    settings: dict[str, Any] = field(repr=False)
    returns: list[float] = field(repr=False)
    lengths: list[int] = field(repr=False)
    seeds: list[int] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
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


class _Episode(NamedTuple):
    score: float
    length: int
    won: bool
    finished: bool
    seed: int
    settings: dict[str, Any]


def evaluate(
    agent: Any,
    id: str,
    *,
    episodes: int = EPISODES,
    seeds: Iterable[int] | None = None,
    wrap: Callable[[Any], Any] | None = None,
    batched: bool = False,
    **settings: Any,
) -> Report:
    """Score an agent on the first `episodes` of `TEST_SEEDS`, or on `seeds`.

    `agent` is anything with Stable-Baselines3's `predict`, the path of a saved model, or a function from one
    observation (a batch of them, if `batched`) to an action. `wrap` applies the Gymnasium wrappers that the agent was
    trained with. Returns are the game's own scores, whatever those do to rewards. `settings` are env keywords.
    """
    game, chosen, batched = games.load(id), _seeds(episodes, seeds), true_or_false("batched", batched)
    if "autoreset_mode" in settings:
        raise TypeError("evaluate() plays one episode in each slot, so it takes no autoreset_mode")
    agent = _agent(agent)
    keywords = {**models.env_keywords(agent, game), **settings}
    played: list[_Episode] = []
    for start in range(0, len(chosen), BATCH):
        some = chosen[start : start + BATCH]
        with contextlib.closing(make_batch(game.id, len(some), keywords, wrap)) as batch:
            fitted = models.fit(agent, game.id, *batch.spaces)
            played += _play(Player(fitted, batched, batch.masks), batch, some)
    return _report(game, played, batch.core)


def _seeds(episodes: Any, seeds: Any) -> list[int]:
    count = whole_number("episodes", episodes, 1, MAX_EPISODES)
    if seeds is None:
        return list(TEST_SEEDS[:count])
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        raise ValueError(f"seeds must be a list of episode seeds, not {brief(seeds)}")
    given = [seed for seed, _ in zip(seeds, range(MAX_EPISODES + 1), strict=False)]
    if not 1 <= len(given) <= MAX_EPISODES:
        raise ValueError(f"seeds must hold from 1 to {MAX_EPISODES:,} episode seeds")
    if count not in (EPISODES, len(given)):
        raise ValueError(f"episodes={count} does not match the {len(given)} seeds. Give one or the other")
    return [whole_number("Each of seeds", seed, 0, MAX_EPISODE_SEED) for seed in given]


def _agent(agent: Any) -> Any:
    if isinstance(agent, str | os.PathLike):
        path = models.find_model(agent)
        if path is None:
            raise FileNotFoundError(
                f"There is no model at {os.fspath(agent)!r}. For an agent by name, pass raingym_agents.make(name, id)"
            )
        return models.load_policy(path)
    if not hasattr(agent, "predict") and not callable(agent):
        raise TypeError(f"An agent must have predict(), or be a function or a model's path, and this is {brief(agent)}")
    return agent


def _play(player: Player, batch: Any, seeds: list[int]) -> list[_Episode]:
    observations, played = batch.reset(seeds), {}
    running, starting, length = np.ones(len(seeds), bool), np.ones(len(seeds), bool), 0
    while running.any():
        observations, ended = batch.step(player.act(observations, running, starting), running)
        length += 1
        slots = np.flatnonzero(ended & running).tolist()
        for slot, game in zip(slots, batch.games(slots), strict=True):
            outcome = bool(game["is_success"]), bool(game["phase"] == OVER), int(game["episode_seed"])
            settings = read(batch.core.game.settings, game["settings"])
            played[slot] = _Episode(float(game["score"]), length, *outcome, settings)
        running, starting = running & ~ended, np.zeros(len(seeds), bool)
    return [played[slot] for slot in range(len(seeds))]


def _departures(game: Game, played: list[_Episode]) -> list[str]:
    """How these episodes differ from the protocol's. It goes by what was played, so a wrapper's doings show too."""
    reasons = []
    if (seeds := [episode.seed for episode in played]) != list(TEST_SEEDS[: len(played)]):
        reasons.append("the seeds are not the first of TEST_SEEDS")
    if len(seeds) != EPISODES:
        reasons.append(f"episodes={len(seeds)}, not {EPISODES}")
    for name, setting in game.settings.items():
        default = setting.decode(setting.dtype.type(setting.encode(name, setting.default)))
        if others := [episode.settings[name] for episode in played if episode.settings[name] != default]:
            reasons.append(f"{name}={others[0]}, not {default}")
    if cut := sum(not episode.finished for episode in played):
        reasons.append(f"{cut} of the episodes were cut short")
    return reasons


def _report(game: Game, played: list[_Episode], core: Any) -> Report:
    returns, lengths = [episode.score for episode in played], [episode.length for episode in played]
    mean, interval, reasons = float(np.mean(returns)), mean_interval(returns), _departures(game, played)
    return Report(
        id=game.id,
        episodes=len(played),
        mean_return=mean,
        return_interval=interval,
        std_return=float(np.std(returns, ddof=len(returns) > 1)),
        normalized=normalize(game.id, mean),
        normalized_interval=interval and (normalize(game.id, interval[0]), normalize(game.id, interval[1])),
        success_rate=float(np.mean([episode.won for episode in played])),
        mean_length=float(np.mean(lengths)),
        on_protocol=not reasons,
        off_protocol=reasons,
        obs_type=core.obs_type,
        continuous=core.continuous,
        version=__version__,
        settings=played[0].settings,
        returns=returns,
        lengths=lengths,
        seeds=[episode.seed for episode in played],
    )


def _with_interval(value: float | None, interval: Interval | None) -> str:
    if value is None:
        return "unknown: this id has no reference scores"
    return f"{value:.2f}" + (f"  (95% interval {interval[0]:.2f} to {interval[1]:.2f})" if interval else "")
