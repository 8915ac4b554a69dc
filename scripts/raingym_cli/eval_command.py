"""`raingym eval`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from raingym_cli.options import (
    AgentName,
    Anchors,
    Assignments,
    EnvId,
    Statistics,
    chosen_anchors,
    make_agent,
    parse_assignments,
)


def command(
    env_id: EnvId,
    agent: AgentName = "expert",
    episodes: Annotated[int, typer.Option(help="How many of the test seeds to play. The protocol plays 100.")] = 100,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole report as one JSON object.")] = False,
    record: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write a replay of each episode.")] = None,
    vecnormalize: Statistics = None,
    anchors: Anchors = None,
    assignments: Assignments = None,
) -> None:
    """Score an agent on the test seeds."""
    import raingym

    settings = parse_assignments(assignments)
    player = make_agent(agent, env_id, vecnormalize, settings)
    settings["anchors"] = chosen_anchors(anchors, env_id, getattr(player, "env_keywords", {}) | settings)
    if record is None:
        report = raingym.evaluate(player, env_id, episodes=episodes, **settings)
    else:
        from raingym.evaluation.recording import evaluate_and_record
        from raingym.replay.folder import Folder

        folder = Folder(record)
        report, replays = evaluate_and_record(player, env_id, episodes=episodes, **settings)
        for replay in replays:
            folder.add(replay)
    print(json.dumps(report.to_dict()) if as_json else report)
