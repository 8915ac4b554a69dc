"""`raingym.evaluate`: play the test episodes to their end, and report the scores."""

import contextlib
import json
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from raingym import games
from raingym.checks import anchor_pair, brief, true_or_false, whole_number
from raingym.engine.batch import NO_STEP_CAP
from raingym.engine.seeds import MAX_EPISODE_SEED
from raingym.envs.core import Core
from raingym.envs.observations.observer import Observer
from raingym.evaluation import learning_wrappers
from raingym.evaluation.batches import make_batch
from raingym.evaluation.protocol import EPISODES, TEST_SEEDS
from raingym.evaluation.report import Episode, Report, summarize
from raingym.policies.describe_agent import describe_agent, env_keywords, warn_of_missing_wrappers
from raingym.policies.runner import BatchRunner

BATCH = 250  # episodes played at once
MAX_EPISODES = len(TEST_SEEDS)


def evaluate(
    agent: Any,
    id: str,
    *,
    episodes: int = EPISODES,
    seeds: Iterable[int] | None = None,
    wrap: Callable[[Any], Any] | None = None,
    batched: bool = False,
    vecnormalize: Any = None,
    anchors: tuple[float, float] | None = None,
    **settings: Any,
) -> Report:
    """Score an agent on the first `episodes` of `TEST_SEEDS`, or on `seeds`.

    `agent` is anything with Stable-Baselines3's `predict`, the path of a saved model, or a function from one
    observation (a batch of them, if `batched`) to an action. `wrap` applies the Gymnasium wrappers that the agent was
    trained with. Returns are the game's own scores, whatever those do to rewards. `settings` are env keywords.

    A model's frame stack and `VecNormalize` are applied for it. `vecnormalize` names the statistics if they are neither
    in its env nor beside its file: a path, the object, or False for none.

    `anchors` are the scores that count as 0 and 1 in `normalized`, in place of the id's own. For a variant or for other
    settings, take them from `raingym_agents.measure_anchors`.
    """
    game, chosen, batched = games.load(id), _seeds(episodes, seeds), true_or_false("batched", batched)
    if "autoreset_mode" in settings:
        raise TypeError("evaluate() plays one episode in each slot, so it takes no autoreset_mode")
    anchors = None if anchors is None else anchor_pair("anchors", anchors)
    info = describe_agent(agent, vecnormalize)
    keywords = env_keywords(info, game.id, settings)
    played: list[Episode] = []
    for start in range(0, len(chosen), BATCH):
        some = chosen[start : start + BATCH]
        with contextlib.closing(make_batch(game.id, len(some), keywords, wrap)) as batch:
            runner = BatchRunner(info, game.id, batch.spaces, batched)
            if not played:
                warn_of_missing_wrappers(info, batch.env, batch.spaces)
            played += _play(runner, batch, some, is_wrapped=wrap is not None)
    if any(learning_wrappers.REASON in episode.interventions for episode in played):
        warnings.warn(learning_wrappers.ADVICE, stacklevel=2)
    core = batch.core
    if settings.get("palette", "default") != "default" and not shows_palette(core.obs_type):
        warnings.warn(
            f"palette={core.palette!r} changes only pixels, and this evaluation has obs_type={core.obs_type!r}. "
            "So it tests no colours, and its report names no palette",
            stacklevel=2,
        )
    palette = core.palette if shows_palette(core.obs_type) else "default"
    return summarize(game, played, core.obs_type, palette, _changed_keywords(core), anchors)


def _changed_keywords(core: Core) -> dict[str, Any]:
    """The env's keywords that are not at their defaults, as JSON holds them."""
    defaults = {**Observer(core.game).keywords, "continuous": False, "max_episode_steps": NO_STEP_CAP}
    used = {**core.env_keywords(), "max_episode_steps": core.batch.setup.step_cap}
    return json.loads(json.dumps({name: value for name, value in used.items() if value != defaults.get(name, ...)}))


def shows_palette(obs_type: str | Iterable[str]) -> bool:
    return "pixels" in ([obs_type] if isinstance(obs_type, str) else obs_type)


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


def _play(runner: BatchRunner, batch: Any, seeds: list[int], is_wrapped: bool) -> list[Episode]:
    observations, played = batch.reset(seeds), {}
    check = learning_wrappers.LearningCheck(batch, seeds, observations) if is_wrapped else None
    running, starting, length = np.ones(len(seeds), bool), np.ones(len(seeds), bool), 0
    while running.any():
        actions = runner.act(observations, starting, batch.masks, running)
        observations, ended = batch.step(actions, running)
        if check:
            check.note_step(actions, running, observations)
        length += 1
        for slot in np.flatnonzero(ended & running).tolist():
            end = batch.standing(slot)
            played[slot] = Episode(
                end.seed, end.settings, end.score, length, end.is_success, end.is_over, end.interventions
            )
        running, starting = running & ~ended, np.zeros(len(seeds), bool)
    episodes = [played[slot] for slot in range(len(seeds))]
    if check and check.has_learned():
        return [each._replace(interventions=(*each.interventions, learning_wrappers.REASON)) for each in episodes]
    return episodes
