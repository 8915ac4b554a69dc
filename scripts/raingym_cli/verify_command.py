"""`raingym verify`."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from raingym.tracks.verify import Verdict

PROVEN = (
    "This proves that the stored actions earn the stored scores. "
    "It cannot prove that training kept to the budget, or how the actions were chosen."
)


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="A submission's files, or folders of them.")],
) -> None:
    """Check a submission to a track: play each stored test episode again, and see that every run is there."""
    from raingym.checks import counted
    from raingym.tracks.verify import verify

    failed = 0
    for verdict in verify(paths):
        outcome = "NOT verified" if verdict.problems else "verified"
        print(f"{verdict.name} on {verdict.track}: {outcome}, {counted(len(verdict.runs), 'run')}")
        print(*(f"  {line}" for line in verdict.problems or _facts(verdict)), sep="\n", flush=True)
        failed += bool(verdict.problems)
    if failed:
        raise ValueError(f"{counted(failed, 'submission')} could not be verified")
    print(PROVEN)


def _facts(verdict: "Verdict") -> list[str]:
    from raingym import Results
    from raingym.reports.collection import ComparisonWarning

    lengths = [length for run in verdict.runs for length in run.report.lengths]
    facts = [f"{len(lengths):,} test episodes, of {sum(lengths):,} steps, end as their reports say"]
    if all(run.report.normalized is not None for run in verdict.runs):
        with warnings.catch_warnings(action="ignore", category=ComparisonWarning):
            summary = Results.from_runs(verdict.runs).summary()[verdict.name]
        interval = summary["score_interval"] and "  (95% interval {:.3f} to {:.3f})".format(*summary["score_interval"])
        facts.append(f"score {summary['score']:.3f}{interval or ''}")
    return facts
