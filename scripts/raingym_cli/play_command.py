"""`raingym play`."""

from pathlib import Path
from typing import Annotated

import typer

from raingym_cli.options import Assignments, parse_assignments


def command(
    env_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Open this game, and not the menu.", show_default=False)
    ] = None,
    record: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write a replay of each game.")] = None,
    defaults: Annotated[
        bool,
        typer.Option("--defaults", help="Play at the id's default settings, frame skip and discrete actions included."),
    ] = False,
    seed: Annotated[int | None, typer.Option(help="The seed of the first game. Each later one adds 1.")] = None,
    assignments: Assignments = None,
) -> None:
    """Play the games yourself."""
    import functools

    import raingym_agents
    from raingym.arcade.app import Arcade

    make_agent = functools.partial(raingym_agents.make, "kinematic")
    Arcade(make_agent, env_id, parse_assignments(assignments), defaults=defaults, record=record, seed=seed).run()
