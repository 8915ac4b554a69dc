"""A sweep's runs as `Results`, with the notes that only their recipes can give."""

from pathlib import Path

from raingym import Results
from raingym.runs import file
from raingym_agents.training.runs import advice, results
from raingym_agents.training.runs.results import Result, plan_of

RESULTS = "results.json"


def with_notes(runs: list[Result]) -> Results:
    """A run that `raingym train` did not make has no recipe, and stays as it is."""
    return Results.from_runs({**run, "notes": _notes(run)} if _has_recipe(run) else run for run in runs)


def read(path: Path) -> list[Result]:
    """The runs in a results file. Each recipe is checked too, which `Results` alone cannot do."""
    return [results.checked(run.to_dict()) if run.recipe else run.to_dict() for run in file.read(path)]


def _has_recipe(run: object) -> bool:
    return isinstance(run, dict) and "recipe" in run


def _notes(run: Result) -> list[str]:
    plan = plan_of(run)
    stuck = [f"it stayed at or near random's level. {advice.better_way(plan)}"] if advice.stayed_random(run) else []
    return advice.on_scoring(plan) + stuck
