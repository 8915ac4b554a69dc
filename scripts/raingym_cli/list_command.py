"""`raingym list`."""

from typing import Annotated

import typer


def command(env_id: Annotated[str | None, typer.Argument(metavar="[ID]", show_default=False)] = None) -> None:
    """List the ids, or one id's settings."""
    from rich.console import Console
    from rich.table import Column, Table

    import raingym_agents
    from raingym import games

    if env_id is None:
        table = Table(Column("id", no_wrap=True), "game", "agents", box=None)
        for game in map(games.load, games.ids()):
            table.add_row(game.id, game.summary, ", ".join(raingym_agents.names(game.id)))
    else:
        table = Table(Column("setting", no_wrap=True), "default", "range", "meaning", box=None)
        for name, setting in games.load(env_id).settings.items():
            table.add_row(name, str(setting.default), setting.allowed, setting.doc)
    Console(markup=False).print(table)
