"""`raingym play`."""

from pathlib import Path
from typing import Annotated

import typer

from raingym_cli import arcade_agents
from raingym_cli.options import Assignments, Statistics, parse_assignments


def command(
    env_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Open this game, and not the menu.", show_default=False)
    ] = None,
    versus: Annotated[
        str | None,
        typer.Option(
            metavar="AGENT", help="Play against greedy, ppo, expert, planner, a trained model's path, or module:name."
        ),
    ] = None,
    vecnormalize: Statistics = None,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Practise, then play the protocol's test episodes and record them here."),
    ] = None,
    episodes: Annotated[int | None, typer.Option(help="How many of them a baseline takes. By default, 100.")] = None,
    record: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write a replay of each game.")] = None,
    defaults: Annotated[
        bool,
        typer.Option("--defaults", help="Play at the id's default settings, frame skip and discrete actions included."),
    ] = False,
    seed: Annotated[int | None, typer.Option(help="The seed of the first game. Each later one adds 1.")] = None,
    assignments: Assignments = None,
) -> None:
    """Play the games yourself, alone or against an agent."""
    agents = arcade_agents.agents(env_id, versus, vecnormalize)
    from raingym.arcade import launch
    from raingym.evaluation.protocol import EPISODES

    if vecnormalize is not None and versus is None:
        raise ValueError("--vecnormalize goes with --versus")
    if baseline is None:
        if episodes is not None:
            raise ValueError("--episodes goes with --baseline")
        settings = parse_assignments(assignments)
        launch.play(agents, env_id, settings, versus=versus, defaults=defaults, record=record, seed=seed).run()
        return
    if env_id is None:
        raise ValueError("A baseline is for one game, so give its id too: raingym play ID --baseline FOLDER")
    for flag, value in {"--versus": versus, "--record": record, "--seed": seed, "--set": assignments or None}.items():
        if value is not None:
            raise ValueError(f"--baseline plays the protocol's episodes into its own folder, so it takes no {flag}")
    launch.baseline(agents, env_id, baseline, EPISODES if episodes is None else episodes).run()
