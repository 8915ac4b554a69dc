"""`raingym train`, and the options that `benchmark` shares with it."""

import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from raingym_cli import shell
from raingym_cli.options import Assignments, parse_assignments

if TYPE_CHECKING:
    from raingym_agents.training.recipes.plan import Plan

Steps = Annotated[str | None, typer.Option(metavar="N", help="Env steps to train for, such as 2e6 or 500k.")]
RecipeFile = Annotated[Path | None, typer.Option("--recipe", metavar="FILE", help="A TOML file over our recipes.")]
Budget = Annotated[
    str | None, typer.Option(metavar="quick|long", help="Our recipes for seconds (the default), or those for minutes.")
]
Params = Annotated[
    list[str] | None,
    typer.Option("--param", metavar="KEY=VALUE", help="A recipe key, such as gamma=0.99. May be repeated."),
]

_SUFFIXES = {"k": "e3", "m": "e6"}
_GROUPED = re.compile(r"\d{1,3}(([,\s'])\d{3}(\2\d{3})*|(\.\d{3}){2,})")  # 500,000 or 1.500.000, but not 1,5 or 500.000


def command(
    env_id: Annotated[str | None, typer.Argument(metavar="ID", help="An id; with --resume, or a run's folder.")] = None,
    run: Annotated[Path | None, typer.Argument(metavar="", hidden=True)] = None,  # as in: train ID --resume FOLDER
    algo: Annotated[
        str | None,
        typer.Option(
            help="ppo (the default), dqn, sac, ppo-masked or ppo-lstm, with -tokens or -pixels to learn from those. "
            "Or fast-ppo or pqn, which need no torch."
        ),
    ] = None,
    budget: Budget = None,
    steps: Steps = None,
    seed: Annotated[int | None, typer.Option(help="Of the network and the episodes. 0 by default.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="By default, a new one under runs/.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue a run from its checkpoint.")] = False,
    recipe: RecipeFile = None,
    params: Params = None,
    assignments: Assignments = None,
    show_recipes: Annotated[bool, typer.Option("--show-recipes", help="Print --algo's recipes, to copy.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the run's recipe as JSON, and stop.")] = False,
) -> None:
    """Train an agent, and score it."""
    from raingym import games
    from raingym.files import as_path
    from raingym_agents.training.learners.spec import QUICK
    from raingym_agents.training.learners.table import named
    from raingym_agents.training.recipes.planning import Request
    from raingym_agents.training.runs import advice, run_files

    request = Request(recipe, recipe_values(steps, params), parse_assignments(assignments), budget)
    if show_recipes:
        print(named(algo or "ppo").recipes[request.budget or QUICK].read_text("utf-8"), end="")
        return
    if run and not resume:
        raise ValueError(f"Unexpected argument {str(run)!r}. To choose the run's folder, use --out")
    folder = run or out
    if resume and env_id and not folder and env_id not in games.ids():
        folder, env_id = as_path(env_id), None
    if resume:
        folder = folder or run_files.latest_run(env_id, algo, seed, request.budget)
        recorded = run_files.read_plan(folder)
        plan = request.resumed(recorded, env_id, algo, seed)
        if (total := plan.recipe["steps"]) < (planned := recorded.recipe["steps"]):
            warn(f"--steps is a run's total, and {total:,} is less than the {planned:,} that this run was to take")
    elif env_id is None:
        raise ValueError("Give an id to train on, such as: raingym train Raindrop-v0")
    else:
        plan = request.plan(env_id, algo or request.usual_algo(env_id), seed or 0)
    warn(advice.before_training(plan))
    if dry_run:
        print(json.dumps(plan.recipe, indent=2, sort_keys=True))
    else:
        run_files.require_libraries([plan])
        _train(folder if resume and folder else run_files.start_run(plan, folder), plan)


def _train(folder: Path, plan: "Plan") -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from raingym.checks import quoted
    from raingym.policies.env_keywords import as_typed
    from raingym.runs.run import Point
    from raingym_agents.training.runs import advice, checkpoints, trainer

    print(f"Training {plan.agent} on {plan.id}, seed {plan.seed}, in {folder}", flush=True)
    console, steps = Console(stderr=True), plan.recipe["steps"]
    shown: list[Point] = []
    try:
        with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as bar:
            task = bar.add_task("", total=steps)

            def watch(progress: checkpoints.Progress) -> None:
                score = f"score {progress.curve[-1].mean_return:.1f}" if progress.curve else ""
                bar.update(task, completed=min(progress.steps, steps), description=score)
                if not console.is_terminal and progress.curve[-1:] != shown:  # a log file sees no bar move
                    shown[:] = progress.curve[-1:]
                    print(f"{progress.steps:>12,} steps  {progress.wall_seconds:7.1f} s  {score}", flush=True)

            result = trainer.train(folder, watch, steps=steps)
    except KeyboardInterrupt:
        print(f"Stopped. To carry on: {shell.program()} train --resume {quoted(folder)}", file=sys.stderr)
        raise
    print(f"{result.steps:,} steps in {result.wall_seconds:.1f} s ({result.cpu_seconds:.1f} s of CPU)")
    print(result.report)
    for note in advice.on_scoring(plan):
        print(f"Note: {note}.")
    warn(advice.after_training(plan, result))
    own = "".join(f" --set {quoted(f'{key}={as_typed(value)}')}" for key, value in plan.game_keywords.items())
    print(f"To see it play: {shell.program()} watch {plan.id} --agent {quoted(folder)}{own}")


def recipe_values(steps: str | None, params: list[str] | None) -> dict[str, object]:
    """The recipe keys that `--steps` and `--param` give."""
    values = parse_assignments(params)
    if steps is not None:
        text = steps.strip().lower()
        if _GROUPED.fullmatch(text):
            text = re.sub(r"\D", "", text)
        values["steps"] = text[:-1].rstrip() + _SUFFIXES[text[-1]] if text.endswith(tuple(_SUFFIXES)) else text
    return values


def warn(warning: str | None) -> None:
    """Print a warning, if there is one."""
    if warning:
        print(f"Warning: {warning}.", file=sys.stderr, flush=True)
