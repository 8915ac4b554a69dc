"""`raingym replay`."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from raingym_cli import arcade_agents, options

if TYPE_CHECKING:
    from raingym import Replay

FACTS = (
    "id",
    "episode_seed",
    "continuous",
    "score",
    "terminated",
    "is_success",
    "frames",
    "settings",
    "options",
    "player",
)


def command(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Replays, participants' files, folders of them, or a track's runs."),
    ],
    watch: Annotated[bool, typer.Option("--watch", help="Show it in a window, to pause or to take over.")] = False,
    export: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Write it as a .gif, an .mp4 or an .html page.")
    ] = None,
    start: Annotated[float, typer.Option(help="Seconds of play to skip.")] = 0,
    seconds: Annotated[float | None, typer.Option(help="Seconds of play to export. By default, all.")] = None,
    speed: Annotated[float | None, typer.Option(help="How many times faster the export runs.")] = None,
    size: Annotated[int | None, typer.Option(help="The export's side, from 64 to 640 pixels.")] = None,
    report: Annotated[
        bool, typer.Option("--report", help="Score them as `raingym eval` would, person by person.")
    ] = False,
    explain: options.Explain = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one line of JSON for each replay, or with --report for each score.")
    ] = False,
) -> None:
    """Verify or score replays, watch one, or export one as a GIF, an MP4 or a web page."""
    from raingym.tracks import episodes

    paths = episodes.find(files)
    given = {"seconds": seconds, "speed": speed, "size": size}
    clip = {name: value for name, value in given.items() if value is not None}
    if clip and not export:
        raise ValueError(f"--{next(iter(clip))} goes with --export")
    if start and not (watch or export):
        raise ValueError("--start goes with --watch or --export")
    if explain and not report:
        raise ValueError("--explain goes with --report")
    if report:
        if watch or export:
            raise ValueError("--report does not go with --watch or --export")
        _report(paths, as_json, explain)
        return
    if len(paths) > 1:
        if watch or export:
            raise ValueError(f"--watch and --export take one replay, and these are {len(paths):,}")
        verified = 0
        for path, replay in _readable(paths):
            print(_line(path, replay, as_json), flush=True)
            verified += 1
        _require_all(verified, paths)
        return

    def read() -> "Replay":
        replay = episodes.load(paths[0])
        print(_line(paths[0], replay, as_json), flush=True)
        return replay

    if watch and not export:  # verifying may compile the game, and that belongs behind the loading screen
        episodes.peek(paths[0])  # a file that is no replay needs no window
        _watch(read, start)
        return
    replay = read()
    if export:
        replay.export(export, start=start, **clip)  # type: ignore[arg-type]
        typer.echo(f"Wrote {export}", err=as_json)
    if watch:
        _watch(lambda: replay, start)


def _watch(read: Callable[[], "Replay"], start: float) -> None:
    agents = arcade_agents.agents()
    from raingym.arcade import launch

    launch.replay(agents, read, start).run()


def _report(paths: list[Path], as_json: bool, explain: bool) -> None:
    """Several people get a table. One person is scored as an agent is, and never together with anyone else."""
    from raingym.evaluation import people
    from raingym.evaluation.explain import explain_replays

    paths = list(dict.fromkeys(paths))  # a file that is named twice was still played once
    verified = dict(_readable(paths))
    for score in people.scores_of(paths, verified):
        text, lines, replays = [score.text], score.lines, score.replays
        if explain and replays:
            explanation = explain_replays(replays, options.expert_of(replays[0].id))
            text.append(str(explanation))
            lines[-1]["explanation"] = explanation.to_dict()
        print("\n".join(map(json.dumps, lines)) if as_json else "\n\n".join(text))
    _require_all(len(verified), paths)


def _readable(paths: list[Path]) -> Iterator[tuple[Path, "Replay"]]:
    """A bad file is named and passed over, so that it does not hide the verdict on the others."""
    from raingym import FormatError
    from raingym.tracks import episodes

    for path in paths:
        try:
            yield path, episodes.load(path)
        except (FormatError, FileNotFoundError, PermissionError) as problem:
            typer.echo(f"raingym: {problem}", err=True)


def _require_all(verified: int, paths: list[Path]) -> None:
    if verified < len(paths):
        raise ValueError(f"{len(paths) - verified:,} of {len(paths):,} replays could not be verified")


def _line(path: Path, replay: "Replay", as_json: bool) -> str:
    from raingym.checks import counted
    from raingym.engine.episode import FRAME_RATE

    if as_json:
        return json.dumps({"path": str(path), "steps": len(replay), **{name: getattr(replay, name) for name in FACTS}})
    ending = "won" if replay.is_success else "finished" if replay.terminated else "unfinished"
    origin = f"seed {replay.episode_seed}" + ("" if replay.snapshot is None else ", from a snapshot")
    length = f"{counted(len(replay), 'step')}, {replay.frames / FRAME_RATE:,.1f} s"
    return f"{path}: verified. {replay.id}, {origin}, {length}, score {replay.score:,}, {ending}"
