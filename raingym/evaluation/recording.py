"""An agent's episodes as replays, and the report of recorded episodes."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import gymnasium

from raingym import games
from raingym.checks import real_number
from raingym.engine.batch import NO_STEP_CAP
from raingym.evaluation.playing import BATCH, Player
from raingym.evaluation.protocol import EPISODES, not_at_defaults
from raingym.evaluation.report import Episode, Report, summarize
from raingym.evaluation.scoring import player_for, score
from raingym.evaluation.slips import Slipping
from raingym.replay.from_actions import replays_from
from raingym.replay.recorder import Recorder
from raingym.replay.replay import Replay, made_with


def record(agent: object, id: str, *, seeds: Iterable[int], epsilon: float = 0, **keywords: Any) -> list[Replay]:
    """Replays of an agent's episodes, one for each episode seed. It takes the agents and keywords of `evaluate`.

    With the chance `epsilon`, a random action takes the place of the agent's. The draws follow from the episode seed.
    """
    return evaluate_and_record(agent, id, seeds=seeds, epsilon=epsilon, **keywords)[1]


def evaluate_and_record(
    agent: object,
    env_id: str,
    *,
    episodes: int = EPISODES,
    seeds: Iterable[int] | None = None,
    anchors: tuple[float, float] | None = None,
    epsilon: float = 0,
    **keywords: Any,
) -> tuple[Report, list[Replay]]:
    """`evaluate`, with the replays of its episodes in the order of their seeds."""
    player, epsilon = player_for(agent, env_id, **keywords), real_number("epsilon", epsilon, 0, 1)
    if (wrap := player.wrap) is None:
        player.epsilon, player.keeps_actions = epsilon, True
        report, played = score(player, episodes, seeds, anchors)
        return report, replays_of(player, played)
    by_env: list[list[Replay]] = []

    def recorded(env: gymnasium.Env) -> gymnasium.Env:
        """Only a recorder under the caller's wrappers knows what reaches the game."""
        by_env.append([])
        env = Recorder(env, by_env[-1].append)
        return wrap(Slipping(env, epsilon) if epsilon else env)

    player.wrap = recorded
    report = score(player, episodes, seeds, anchors)[0]
    return report, [dataclasses.replace(each, player=player.policy.name) for replays in by_env for each in replays]


def replays_of(player: Player, played: Sequence[Episode]) -> list[Replay]:
    """The replays of episodes that a player with no `wrap` has kept the actions of."""
    core, replays = player.batch.core, []
    offered, cap = core.action_set, core.batch.setup.step_cap
    facts = {"player": player.policy.name, "made_with": made_with(core, None if cap == NO_STEP_CAP else cap)}
    for start in range(0, len(played), BATCH):
        some = played[start : start + BATCH]
        shaped = (each.actions if offered.continuous else each.actions[:, 0] for each in some)
        actions = [offered.to_own(offered.checked(each, (len(each),))) for each in shaped]
        starts = [(each.end.seed, each.end.settings) for each in some]
        replays += replays_from(player.env_id, offered.own_continuous, starts, actions, **facts)
    return replays


def episode_of(replay: Replay) -> Episode:
    """The episode, with whatever was done to it besides playing."""
    interventions = [f"the reset option {name} was passed" for name in replay.options]
    if replay.snapshot is not None:
        interventions.append("a state was restored")
    return Episode(replay.outcome.end._replace(interventions=tuple(interventions)), len(replay))


def report_of(replays: Sequence[Replay]) -> Report:
    """The report that `evaluate` would give for these episodes of one id, whoever played them."""
    game = games.load(replays[0].id)
    keywords = {key: value for each in replays[::-1] for key, value in not_at_defaults(game, each.env_keywords).items()}
    if any(replay.continuous for replay in replays):
        keywords["continuous"] = True
    return summarize(game, [episode_of(replay) for replay in replays], None, None, keywords)
