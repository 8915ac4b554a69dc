"""`raingym report`."""

import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from raingym import Results


def command(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="Results files, or folders of them, or sweeps.")
    ] = None,
    suite: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="core, memory, or ids joined by commas. By default, core or the runs' ids."),
    ] = None,
    track: Annotated[
        str | None, typer.Option(metavar="NAME", help="Compare only the runs of this track, such as core-1M.")
    ] = None,
    baselines: Annotated[bool, typer.Option("--baselines", help="Add the published baselines.")] = False,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the tables and plots go.")] = Path("report"),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files that raingym did not write, or that you have edited.")
    ] = False,
) -> None:
    """Compare algorithms: write the tables and plots of stored results."""
    from raingym import Results

    if not (paths or baselines or track):
        raise ValueError("Give results files or folders, or --baselines for ours alone")
    results = Results.load(*paths) if paths else Results()
    names = None if suite is None else re.findall(r"[^,\s]+", suite)
    if paths and track:
        results = results.on_track(track)  # first, so that our runs never pass for a report of the caller's
    if baselines or not paths:
        results += Results.published()
    print_report(results.on_track(track) if track else results, out, names, overwrite)
    print(f"The report is in {out}")


def print_report(results: "Results", out: Path, suite: list[str] | None = None, overwrite: bool = False) -> None:
    """Write the report, and print its Markdown, whose notes say all that the warnings would."""
    from raingym.reports.collection import ComparisonWarning

    with warnings.catch_warnings(action="ignore", category=ComparisonWarning):
        print(results.write(out, suite, overwrite=overwrite))
