"""`raingym benchmark`."""

import contextlib
import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from raingym_cli.options import Assignments, parse_assignments
from raingym_cli.report_command import print_report
from raingym_cli.train_options import Budget, Params, RecipeFile, Steps, recipe_values, warn

INTERRUPTED = 130


def command(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="By default, the built-in ones.")] = None,
    names: Annotated[
        list[str] | None,
        typer.Option(
            "--algo",
            "--agent",
            metavar="NAMES",
            help="Such as ppo,dqn,module:name. By default, the scripted agents and ppo.",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Training runs for each id and algorithm.")] = 5,
    first_seed: Annotated[int, typer.Option(metavar="SEED", help="The runs' seeds count up from this.")] = 0,
    budget: Budget = None,
    steps: Steps = None,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A rerun skips its finished runs.")] = Path("sweeps/main"),
    workers: Annotated[int | None, typer.Option(metavar="N", help="Local processes. By default, one a core.")] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    recipe: RecipeFile = None,
    params: Params = None,
    assignments: Assignments = None,
    others: Annotated[
        list[str] | None,
        typer.Option(
            "--also", metavar="KEY=VALUE", help="Score each run with this too, such as split=held_out. May be repeated."
        ),
    ] = None,
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Run nothing: redraw the report of a results file.")
    ] = None,
) -> None:
    """Train and score ids x algorithms x seeds, then write tables and plots."""
    from raingym import IDS
    from raingym.checks import whole_number
    from raingym.files import writable_folder
    from raingym.policies.sb3.files import require_training
    from raingym_agents.sweeps import cluster, local, report, sweep, transfer
    from raingym_agents.training.runs import advice, run_files

    if source:
        if (out / run_files.RUNS).exists():
            raise ValueError(f"{out} holds a sweep of its own, whose report this would replace. Choose another --out")
        _write_report(report.read(source), out)
        return
    if ray and workers is not None:
        raise ValueError("--workers is for local sweeps. With --ray, the cluster's CPUs decide")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = whole_number("--workers", cores if workers is None else workers, 1, 1024)
    wanted, left_out = sweep.plans(
        _names(ids) or IDS,
        _names(names),
        range(first_seed, first_seed + whole_number("--seeds", seeds, 1, sweep.MAX_RUNS)),
        recipe,
        recipe_values(steps, params),
        parse_assignments(assignments),
        "quick" if budget is None else budget,
    )
    changes = [parse_assignments([each]) for each in others or ()]
    transfer.check(wanted, changes)
    for reason in left_out:
        print(f"Left out: {reason}")
    for warning in dict.fromkeys(map(advice.before_training, wanted)):
        warn(warning)
    if not all(plan.is_scripted for plan in wanted):
        require_training("raingym benchmark", run_files.NEEDED)
    run_files.require_libraries(wanted)
    jobs = sweep.jobs(wanted, out)
    todo = [job for job in jobs if run_files.read_result(job.folder) is None]
    writable_folder(out)
    print(f"Runs in {out}: {len(wanted) - len(todo)} finished, {len(todo)} to do", flush=True)
    try:
        failed = _follow(cluster.run(todo, ray) if ray else local.run(todo, workers), len(todo)) if todo else 0
        for job in jobs:
            transfer.score(job, changes)
    except KeyboardInterrupt:
        print("Stopped. The same command carries on.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    if results := sweep.results(out):
        print()
        _write_report(results, out)
        print(f"The results, the tables and the plots are in {out}")
    if failed:
        sys.exit(f"raingym: {failed} of the {len(wanted)} runs failed. The same command tries them again")


def _write_report(runs: list[Any], out: Path) -> None:
    from raingym_agents.sweeps import report

    results = report.with_notes(runs)
    results.save(out / report.RESULTS, overwrite=True)
    print_report(results, out)


def _names(given: list[str] | None) -> list[str]:
    return re.findall(r"[^,\s]+", ",".join(given or ()))


def _follow(outcomes: Any, total: int) -> int:
    """Print each run as it ends, and return how many failed."""
    from raingym_agents.training.runs import run_files

    failed = 0
    with contextlib.closing(outcomes):
        for count, (job, failure) in enumerate(outcomes, 1):
            result = None if failure else run_files.read_result(job.folder)
            failed += result is None
            outcome = f"{result['report']['mean_return']:.1f}" if result else f"FAILED: {failure}"
            print(f"[{count}/{total}] {job.plan.name}: {outcome}", flush=True)
    return failed
