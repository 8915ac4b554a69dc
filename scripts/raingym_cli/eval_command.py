"""`raingym eval`."""

import json
from typing import Annotated

import typer

from raingym_cli.options import AgentName, Assignments, EnvId, parse_assignments


def command(
    env_id: EnvId,
    agent: AgentName = "expert",
    episodes: Annotated[int, typer.Option(help="How many of the test seeds to play. The protocol plays 100.")] = 100,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole report as one JSON object.")] = False,
    assignments: Assignments = None,
) -> None:
    """Score an agent on the test seeds."""
    import raingym
    import raingym_agents

    settings = parse_assignments(assignments)
    player = raingym_agents.make(agent, env_id, **settings)
    report = raingym.evaluate(player, env_id, episodes=episodes, **settings)
    print(json.dumps(report.to_dict()) if as_json else report)
