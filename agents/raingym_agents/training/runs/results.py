"""What a finished run reports, and the checks that a stored result must pass."""

import dataclasses
from typing import Any

from raingym.runs.run import SECONDS, Run
from raingym.runs.stored_report import NUMBER, SCORE
from raingym.schema import list_of, of_type, table, whole
from raingym_agents.training.recipes import planning
from raingym_agents.training.recipes.keys import MAX_STEPS
from raingym_agents.training.recipes.plan import Plan

Result = dict[str, Any]  # a plan's fields, the versions, the costs, `curve`, `report`, and perhaps `also`

_COSTS = {"steps": whole(0, 2 * MAX_STEPS), "cpu_seconds": SECONDS, "wall_seconds": SECONDS}
_PROGRESS = {**_COSTS, "curve": list_of(table({**_COSTS, "mean_return": NUMBER}, unknown_key=None))}
_OUTCOME = table(_PROGRESS, {"random": table(SCORE, unknown_key=None)}, unknown_key=None)


def plan_of(result: Result) -> Plan:
    """The plan of a result that has been checked."""
    return Plan(*(result[field.name] for field in dataclasses.fields(Plan)))


def checked(result: Any) -> Result:
    """A result from a file, if training could have written it. Otherwise ValueError, TypeError or KeyError."""
    plan = planning.stored(*(of_type(dict)("A run", result)[field.name] for field in dataclasses.fields(Plan)))
    Run.from_dict(result)
    return {**_OUTCOME("it", result), **dataclasses.asdict(plan)}


def checked_progress(progress: dict[str, Any]) -> dict[str, Any]:
    """The costs and the curve of a checkpoint."""
    return {key: check(key, progress[key]) for key, check in _PROGRESS.items()}
