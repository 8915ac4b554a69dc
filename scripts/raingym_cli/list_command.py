"""`raingym list`."""

from typing import Annotated

import typer


def command(env_id: Annotated[str | None, typer.Argument(metavar="[ID]", show_default=False)] = None) -> None:
    """List the ids and their agents, or one id's settings and its agents' scores."""
    from rich.console import Console
    from rich.table import Column, Table

    import raingym_agents
    from raingym import games
    from raingym.evaluation.protocol import anchors, ladder

    if env_id is None:
        table = Table(Column("id", no_wrap=True), "game", "agents", box=None)
        for game in games.load_all():
            table.add_row(game.id, game.summary, ", ".join(raingym_agents.names(game.id)))
    else:
        table = Table(Column("setting", no_wrap=True), "default", "range", "meaning", box=None)
        for name, setting in games.load(env_id).settings.items():
            table.add_row(name, str(setting.default), setting.allowed, setting.doc)
    console = Console(markup=False, highlight=False)
    console.print(table)
    if env_id and (scores := ladder(env_id) or dict(zip(("random", "expert"), anchors(env_id) or (), strict=False))):
        listed = ", ".join(f"{name} {scores[name]:,.1f}" for name in sorted(scores, key=scores.__getitem__))
        console.print(f"\nMean scores under the protocol: {listed}")
