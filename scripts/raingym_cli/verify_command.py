"""`raingym verify`."""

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
    from raingym.reports.comparison import Comparison
    from raingym.reports.notes import sentences

    lengths = [length for run in verdict.runs for length in run.report.lengths]
    facts = [f"{len(lengths):,} test episodes, of {sum(lengths):,} steps, end as their reports say"]
    comparison = Comparison(verdict.runs, None)
    if estimates := comparison.aggregates.get(verdict.name):
        score, ends, _ = estimates["score"]
        facts.append(f"score {score:.3f}" + (f"  (95% interval {ends[0]:.3f} to {ends[1]:.3f})" if ends else ""))
    return facts + sentences(note for note in comparison.notes if note.marks)
