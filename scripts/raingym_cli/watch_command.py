"""`raingym watch`."""

from typing import Annotated

import typer

from raingym_cli import arcade_agents
from raingym_cli.options import AgentName, Assignments, EnvId, Statistics, parse_assignments


def command(
    env_id: EnvId,
    agent: AgentName = "expert",
    vecnormalize: Statistics = None,
    episodes: Annotated[int | None, typer.Option(help="Stop after this many, and not when the window closes.")] = None,
    seed: Annotated[int | None, typer.Option(help="Seeds the episodes.")] = None,
    assignments: Assignments = None,
) -> None:
    """Watch an agent play. Hold Shift to take over."""
    agents = arcade_agents.agents(env_id, agent, vecnormalize)
    from raingym.arcade import launch

    launch.watch(agents, env_id, agent, parse_assignments(assignments), episodes, seed).run()
