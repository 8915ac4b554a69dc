"""`raingym report`."""

import re
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer


def command(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="Results files, or folders of them, or sweeps.")
    ] = None,
    suite: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="core, memory, or ids joined by commas. By default, core or the runs' ids."),
    ] = None,
    baselines: Annotated[bool, typer.Option("--baselines", help="Add the published baselines.")] = False,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the tables and plots go.")] = Path("report"),
) -> None:
    """Compare algorithms: write the tables and plots of stored results."""
    from raingym import Results

    if not paths and not baselines:
        raise ValueError("Give results files or folders, or --baselines for ours alone")
    results = Results.load(*paths) if paths else Results()
    names = None if suite is None else re.findall(r"[^,\s]+", suite)
    print_report(results + Results.published() if baselines else results, out, names)
    print(f"The report is in {out}")


def print_report(results: Any, out: Path, suite: Any = None) -> None:
    """Write the report, and print its Markdown, whose notes say all that the warnings would."""
    from raingym.reports.collection import ComparisonWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ComparisonWarning)
        print(results.write(out, suite))
