"""An agent's episodes as replays, and the report of recorded episodes."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

from raingym import games
from raingym.checks import real_number
from raingym.evaluation.batches import NativeBatch
from raingym.evaluation.playing import BATCH, Player
from raingym.evaluation.protocol import EPISODES, not_at_defaults
from raingym.evaluation.report import Episode, Report, summarize
from raingym.evaluation.scoring import player_for, score
from raingym.replay.from_actions import replays_from
from raingym.replay.replay import Replay, made_with


def record(agent: object, id: str, *, seeds: Iterable[int], epsilon: float = 0, **keywords: Any) -> list[Replay]:
    """Replays of an agent's episodes, one for each episode seed. It takes the agents and keywords of `evaluate`.

    With the chance `epsilon`, a random action takes the place of the agent's. The draws follow from the episode seed.
    """
    episodes, anchors = keywords.pop("episodes", EPISODES), keywords.pop("anchors", None)
    player = player_for(agent, id, **keywords)
    player.epsilon, player.keeps_actions = real_number("epsilon", epsilon, 0, 1), True
    return replays_of(player, score(player, episodes, seeds, anchors)[1])


def replays_of(player: Player, played: Sequence[Episode]) -> list[Replay]:
    """The replays of episodes that a player has kept the actions of."""
    if player.wrap:
        if isinstance(player.batch, NativeBatch):
            raise ValueError("Replays cannot be recorded under a vector wrapper. Give a `wrap` for single envs")
        return [dataclasses.replace(each, player=player.policy.name) for own in player.recorded for each in own]
    core, replays = player.batch.core, []
    facts = {"player": player.policy.name, "made_with": made_with(core, player.step_cap)}
    for start in range(0, len(played), BATCH):
        some = played[start : start + BATCH]
        starts, actions = [(each.end.seed, each.end.settings) for each in some], [each.actions for each in some]
        replays += replays_from(player.env_id, core.action_set.own_continuous, starts, actions, **facts)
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
