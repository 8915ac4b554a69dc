"""`raingym eval`."""

import contextlib
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from raingym_cli import options
from raingym_cli.options import AgentName, Anchors, Assignments, EnvId, EpisodeSeeds, Explain, Statistics, TimeLimit

if TYPE_CHECKING:
    from raingym.evaluation.report import Episode, Report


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
    from raingym.envs.keywords import SPACE_KEYWORDS
    from raingym.evaluation import explain as explaining
    from raingym.evaluation.report import summarize
    from raingym_agents.sweeps import workers

    settings, seeds = options.parse_assignments(assignments), options.chosen_seeds(episode_seeds)
    options.given_anchors(anchors)  # a slip is refused before anything is played
    job = agent, episodes, seeds, explain, record, vecnormalize, settings
    with contextlib.redirect_stdout(sys.stderr):
        # In a process of its own, a user's code cannot spoil the output or the status, however it prints or exits.
        if time_limit is not None or (user_modules.is_place(agent) and not os.environ.get("RAINGYM_DEBUG")):
            limit = options.chosen_limit(time_limit)
            try:
                worker = workers.Worker(_scored, games.portable(env_id), *job, time_limit=limit, id=env_id)
                report, played = worker.result()
            except workers.WorkerError as problem:
                raise ValueError(f"{agent} has no score: {problem}") from None
        else:
            report, played = _scored(env_id, *job)
        of_game = {name: value for name, value in report.keywords.items() if name not in SPACE_KEYWORDS}
        if pair := options.chosen_anchors(anchors, env_id, of_game):
            report = summarize(games.load(env_id), played, report.obs_type, report.palette, report.keywords, pair)
        explanation = explaining.explain(env_id, played, options.expert_of(env_id), **of_game) if explain else None
    if as_json:
        print(json.dumps(report.to_dict() | ({"explanation": explanation.to_dict()} if explanation else {})))
    else:
        print(f"{report}\n\n{explanation}" if explanation else report)


def _scored(
    env_id: str,
    agent: str,
    episodes: int,
    seeds: range | None,
    notes_stages: bool,
    record: Path | None,
    vecnormalize: str | None,
    settings: dict[str, Any],
) -> "tuple[Report, list[Episode]]":
    """The agent's own part of the work, which is all that a time limit counts."""
    from raingym.evaluation.recording import replays_of
    from raingym.evaluation.scoring import player_for, score
    from raingym.replay.folder import Folder

    player = player_for(options.make_agent(agent, env_id, vecnormalize, settings), env_id, **settings)
    folder = None if record is None else Folder(record)
    player.keeps_actions, player.notes_stages = folder is not None, notes_stages
    report, played = score(player, episodes, seeds)
    if folder is not None:
        for replay in replays_of(player, played):
            folder.add(replay)
    return report, played
