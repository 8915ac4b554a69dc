"""`raingym watch`."""

from typing import Annotated

import typer

from raingym_cli.options import AgentName, Assignments, EnvId, Statistics, make_agent, parse_assignments


def command(
    env_id: EnvId,
    agent: AgentName = "expert",
    episodes: Annotated[int | None, typer.Option(help="Stop after this many, and not when the window closes.")] = None,
    seed: Annotated[int | None, typer.Option(help="Seeds the episodes.")] = None,
    vecnormalize: Statistics = None,
    assignments: Assignments = None,
) -> None:
    """Watch an agent play. Hold Shift to take over."""
    from raingym.arcade.watch import watch

    settings = parse_assignments(assignments)
    player = make_agent(agent, env_id, vecnormalize, settings)
    for number, episode in enumerate(watch(player, env_id, settings, episodes, seed), 1):
        notes = ", a win" * episode.won + ", with your help" * episode.helped
        print(f"Episode {number}: score {episode.score}{notes}", flush=True)
