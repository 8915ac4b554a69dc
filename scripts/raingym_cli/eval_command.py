"""`raingym eval`."""

import contextlib
import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from raingym_cli import options
from raingym_cli.options import AgentName, Anchors, Assignments, EnvId, EpisodeSeeds, Explain, Statistics, TimeLimit


def command(
    env_id: EnvId,
    agent: AgentName = "expert",
    episodes: Annotated[int, typer.Option(help="How many of the test seeds to play. The protocol plays 100.")] = 100,
    episode_seeds: EpisodeSeeds = None,
    explain: Explain = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole report as one JSON object.")] = False,
    record: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write a replay of each episode.")] = None,
    time_limit: TimeLimit = None,
    vecnormalize: Statistics = None,
    anchors: Anchors = None,
    assignments: Assignments = None,
) -> None:
    """Score an agent on the test seeds."""
    from raingym import games, user_modules
    from raingym_agents.sweeps import workers

    settings, seeds = options.parse_assignments(assignments), options.chosen_seeds(episode_seeds)
    job = agent, episodes, seeds, explain, as_json, record, vecnormalize, anchors, settings
    # In a process of its own, a user's code cannot spoil the output or the status, however it prints or exits.
    if time_limit is not None or (user_modules.is_place(agent) and not os.environ.get("RAINGYM_DEBUG")):
        limit = options.chosen_limit(time_limit)
        try:
            printed = workers.call(_scored, games.portable(env_id), *job, time_limit=limit, id=env_id)
        except workers.WorkerError as problem:
            raise ValueError(f"{agent} has no score: {problem}") from None
    else:
        with contextlib.redirect_stdout(sys.stderr):
            printed = _scored(env_id, *job)
    print(printed)


def _scored(
    env_id: str,
    agent: str,
    episodes: int,
    seeds: range | None,
    explains: bool,
    as_json: bool,
    record: Path | None,
    vecnormalize: str | None,
    anchors: str | None,
    settings: dict[str, Any],
) -> str:
    """Evaluate, and return what to print."""
    from raingym.envs.keywords import SPACE_KEYWORDS
    from raingym.evaluation.explain import explain
    from raingym.evaluation.recording import replays_of
    from raingym.evaluation.scoring import player_for, score
    from raingym.replay.folder import Folder

    made = options.make_agent(agent, env_id, vecnormalize, settings)
    pair = options.chosen_anchors(anchors, env_id, made.env_keywords | settings)
    folder, player = record and Folder(record), player_for(made, env_id, **settings)
    player.keeps_actions, player.notes_stages = record is not None, explains
    report, played = score(player, episodes, seeds, pair)
    if folder:
        for replay in replays_of(player, played):
            folder.add(replay)
    if not explains:
        return json.dumps(report.to_dict()) if as_json else str(report)
    of_game = {name: value for name, value in settings.items() if name not in SPACE_KEYWORDS}
    explanation = explain(env_id, played, options.expert_of(env_id), **of_game)
    return (
        json.dumps({**report.to_dict(), "explanation": explanation.to_dict()})
        if as_json
        else f"{report}\n\n{explanation}"
    )
