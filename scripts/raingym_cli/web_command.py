"""`raingym web`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from raingym_cli import arcade_agents

if TYPE_CHECKING:
    from raingym import Replay

RACES, MAX_RACES = 3, 100


def command(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID...]", help="The games of the page. By default, all that are built in."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="Where to write it.")] = Path("raingym.html"),
    races: Annotated[
        int | None, typer.Option(help=f"How many episodes each agent plays for people to race. By default, {RACES}.")
    ] = None,
    study: Annotated[bool, typer.Option("--study", help="For participants: practice, then the test episodes.")] = False,
    episodes: Annotated[int | None, typer.Option(help="How many test episodes a study has of each id.")] = None,
    post: Annotated[
        str | None, typer.Option(metavar="URL", help="Where a study posts each participant's file.")
    ] = None,
    finish: Annotated[
        str | None, typer.Option(metavar="URL", help="Where a study sends a participant at the end.")
    ] = None,
) -> None:
    """Write one HTML file that plays the games in a browser, with no network or server."""
    from raingym import IDS
    from raingym.checks import whole_number
    from raingym.files import publish
    from raingym.render.pygame_loader import load_with_pygame
    from raingym.replay.replay import PAGE_SUFFIXES

    for flag, value in {"--episodes": episodes, "--post": post, "--finish": finish}.items():
        if value is not None and not study:
            raise ValueError(f"{flag} goes with --study")
    if study and (not ids or episodes is None):
        raise ValueError("A study needs its ids and its length: raingym web ID --study --episodes N")
    if study and races is not None:
        raise ValueError("A study shows no agents, so it takes no --races")
    if out.suffix.lower() not in PAGE_SUFFIXES:
        raise ValueError(f"A page's name must end in .html, and {str(out)!r} does not")
    count = whole_number("--races", RACES if races is None else races, 0, MAX_RACES)
    pages = load_with_pygame("raingym.web.pages")

    def announced_races(env_id: str) -> dict[str, list["Replay"]]:
        if count:
            typer.echo(f"The agents are playing {env_id}", err=True)
        return races_of(env_id, count)

    with publish(out) as draft:
        draft.touch()  # a place that cannot be written is refused before the work
        page = pages.study_page(ids, episodes, post, finish) if study else pages.play_page(ids or IDS, announced_races)
        size = draft.write_bytes(page.encode())
    print(f"Wrote {out} ({size / 1000:,.0f} kB)")


def races_of(env_id: str, count: int) -> dict[str, list["Replay"]]:
    """Each of an id's agents, the weakest first, with its episodes of the first training seeds."""
    import raingym
    import raingym_agents

    names = arcade_agents.ranked(env_id) if count else ()
    return {name: raingym.record(raingym_agents.make(name, env_id), env_id, seeds=range(count)) for name in names}
