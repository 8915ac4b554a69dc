"""`raingym.evaluate`: play the test episodes to their end, and report the scores."""

import itertools
from collections.abc import Iterable
from typing import Any

from raingym import games
from raingym.checks import anchor_pair, brief, true_or_false, whole_number
from raingym.engine.seeds import MAX_EPISODE_SEED
from raingym.envs.observations import observer
from raingym.evaluation.batches import Wrap
from raingym.evaluation.playing import Player
from raingym.evaluation.protocol import EPISODES, TEST_SEEDS, Anchors
from raingym.evaluation.report import Episode, Report, summarize
from raingym.evaluation.training_returns import shortfall
from raingym.policies.agents import as_policy
from raingym.policies.env_keywords import with_keywords
from raingym.policies.policy import warn
from raingym.policies.sb3.vecnormalize import Statistics
from raingym.schema import any_json

MAX_EPISODES = len(TEST_SEEDS)
DEFAULT_SPACES = observer.DEFAULTS | {"continuous": False}


def evaluate(
    agent: object,
    id: str,
    *,
    episodes: int = EPISODES,
    seeds: Iterable[int] | None = None,
    wrap: Wrap | None = None,
    batched: bool = False,
    vecnormalize: Statistics = None,
    anchors: Anchors | None = None,
    **settings: Any,
) -> Report:
    """Score an agent on the first `episodes` of `TEST_SEEDS`, or on `seeds`.

    `agent` is anything with Stable-Baselines3's `predict`, the path of a trained model, or a function from one
    observation to an action. Such a function plays one episode at a time, unless it is `batched` and takes a batch.
    Before each episode or batch, a class is made afresh and a callable's `reset()` is called.

    `wrap` applies the Gymnasium wrappers that the agent was trained with. Returns are the game's own scores, whatever
    those do to rewards. `settings` are env keywords.

    `vecnormalize` names a model's statistics if they are neither in its env nor beside its file: a path, the object, or
    False for none. `anchors` are the scores that count as 0 and 1 in `normalized`, in place of the id's own.
    """
    player = player_for(agent, id, wrap=wrap, batched=batched, vecnormalize=vecnormalize, **settings)
    return score(player, episodes, seeds, anchors)[0]


def player_for(
    agent: object,
    env_id: str,
    /,
    *,
    wrap: Wrap | None = None,
    batched: bool = False,
    vecnormalize: Statistics = None,
    **settings: Any,
) -> Player:
    """The first half of `evaluate`. A caller may then ask the player to keep more of what it plays."""
    game, batched = games.load(env_id), true_or_false("batched", batched)
    if "autoreset_mode" in settings:
        raise TypeError("evaluate() plays one episode in each slot, so it takes no autoreset_mode")
    policy = with_keywords(as_policy(agent, batched, vecnormalize), game.id, settings)
    obs_type = policy.env_keywords.get("obs_type", "vector")
    if settings.get("palette", "default") != "default" and not shows_palette(obs_type):
        warn(
            f"palette={settings['palette']!r} changes only pixels, and this evaluation has obs_type={obs_type!r}. "
            "So it tests no colours, and its report names no palette"
        )
    return Player(policy, game.id, wrap)


def score(
    player: Player, episodes: int = EPISODES, seeds: Iterable[int] | None = None, anchors: Anchors | None = None
) -> tuple[Report, list[Episode]]:
    """The second half of `evaluate`: its report, and the episodes behind that."""
    chosen, anchors = _seeds(episodes, seeds), None if anchors is None else anchor_pair("anchors", anchors)
    played = player.play(chosen)
    doubts = player.doubts or (shortfall(player.policy, player.env_id, played) if player.wrap is None else [])
    doubted = [
        each._replace(end=each.end._replace(interventions=(*each.end.interventions, *doubts))) for each in played
    ]
    core, keywords = player.batch.core, _changed_keywords(player)
    return summarize(core.game, doubted, core.obs_type, keywords.get("palette", "default"), keywords, anchors), doubted


def _changed_keywords(player: Player) -> dict[str, Any]:
    """The env's keywords that are not at their defaults, and that the agent could notice."""
    core, defaults = player.batch.core, DEFAULT_SPACES | {"max_episode_steps": None}
    used = {**core.env_keywords(), "max_episode_steps": player.step_cap}
    if not shows_palette(core.obs_type):
        del used["palette"]
    return any_json("keywords", {name: value for name, value in used.items() if value != defaults.get(name, ...)})


def shows_palette(obs_type: str | Iterable[str]) -> bool:
    return "pixels" in ([obs_type] if isinstance(obs_type, str) else obs_type)


def _seeds(episodes: object, seeds: object) -> list[int]:
    count = whole_number("episodes", episodes, 1, MAX_EPISODES)
    if seeds is None:
        return list(TEST_SEEDS[:count])
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        raise ValueError(f"seeds must be a list of episode seeds, not {brief(seeds)}")
    given = list(itertools.islice(seeds, MAX_EPISODES + 1))
    if not 1 <= len(given) <= MAX_EPISODES:
        raise ValueError(f"seeds must hold from 1 to {MAX_EPISODES:,} episode seeds")
    if count not in (EPISODES, len(given)):
        raise ValueError(f"episodes={count} does not match the {len(given)} seeds. Give one or the other")
    return [whole_number("Each of seeds", seed, 0, MAX_EPISODE_SEED) for seed in given]
