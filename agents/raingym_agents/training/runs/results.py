"""What a finished run reports, and the checks that a stored result must pass."""

import dataclasses
import math
import statistics
from typing import Any

from raingym import Report
from raingym.checks import brief, real_number, true_or_false, unknown, whole_number
from raingym.envs.configuration import SPLITS
from raingym.evaluation.protocol import normalize
from raingym_agents.training.recipes import planning
from raingym_agents.training.recipes.keys import MAX_STEPS
from raingym_agents.training.recipes.planning import Plan

MAX_NUMBER = 1e15  # far beyond any score or clock, and small enough to add up

Result = dict[str, Any]  # a plan's fields, the versions, the costs, `curve`, `report`, and perhaps `also`


def plan_of(result: Result) -> Plan:
    """The plan of a result that has been checked."""
    return Plan(*(result[field.name] for field in dataclasses.fields(Plan)))


def checked(result: Any) -> Result:
    """A result from a file, if training could have written it. Otherwise ValueError, TypeError or KeyError."""
    plan = planning.stored(*(_table("A run", result)[field.name] for field in dataclasses.fields(Plan)))
    _check_report(plan, _table("report", result["report"]))
    for name, report in _table("also", result.get("also", {})).items():
        if not name.isprintable():
            raise ValueError(f"Each key of also must be a line of text, not {brief(name)}")
        _check_report(plan, _table("Each report in also", report))
    if "random" in result:
        _check_score(_table("random", result["random"]))
    return {**result, **dataclasses.asdict(plan), **checked_progress(result)}


def checked_progress(progress: dict[str, Any]) -> dict[str, Any]:
    """The costs and the curve, of a result or of a checkpoint."""
    points = (_table("Each point of curve", point) for point in _list("curve", progress["curve"]))
    curve = [{**_costs(point), "mean_return": _number("mean_return", point["mean_return"])} for point in points]
    return {**_costs(progress), "curve": curve}


def _costs(values: dict[str, Any]) -> dict[str, Any]:
    clocks = {key: real_number(key, values[key], 0, MAX_NUMBER) for key in ("cpu_seconds", "wall_seconds")}
    return {"steps": whole_number("steps", values["steps"], 0, 2 * MAX_STEPS), **clocks}


def _check_report(plan: Plan, report: dict[str, Any]) -> None:
    known = {field.name: field for field in dataclasses.fields(Report)}
    if strange := [key for key in report if key not in known]:
        raise ValueError(f"A report has no key {brief(strange[0])}")
    if missing := [key for key, field in known.items() if key not in report and _is_required(field)]:
        raise KeyError(missing[0])
    if report["id"] != plan.id:
        raise ValueError(f"The report is of {brief(report['id'])}, and the run of {plan.id}")
    if report.get("split") not in (None, *SPLITS):
        raise ValueError(unknown("split", report["split"], SPLITS))
    _check_score(report)
    returns = [_number("Each of returns", each) for each in _list("returns", report["returns"])]
    if len(returns) != whole_number("episodes", report["episodes"], 1):
        raise ValueError(f"episodes is {report['episodes']}, and there are {len(returns)} returns")
    if not math.isclose(mean := statistics.fmean(returns), report["mean_return"], abs_tol=1e-6):
        raise ValueError(f"mean_return is {report['mean_return']}, and the mean of the returns is {mean:g}")
    real_number("success_rate", report["success_rate"], 0, 1)
    _number("mean_length", report["mean_length"])
    if report["normalized"] is not None:
        stored, due = _number("normalized", report["normalized"]), normalize(plan.id, mean, report.get("split"))
        if due is not None and not math.isclose(stored, due, abs_tol=1e-6):
            raise ValueError(f"normalized is {stored}, and a mean return of {mean:g} gives {due:g}")
    _check_interval("normalized_interval", report["normalized_interval"])
    if not all(isinstance(text, str) and text.isprintable() for text in _list("off_protocol", report["off_protocol"])):
        raise ValueError(f"off_protocol must hold lines of text, not {brief(report['off_protocol'])}")
    if true_or_false("on_protocol", report["on_protocol"]) == bool(report["off_protocol"]):
        raise ValueError(f"on_protocol is {report['on_protocol']}, and off_protocol is {brief(report['off_protocol'])}")
    str(Report(**report))  # which fails unless the rest has the form that `train` prints


def _is_required(field: dataclasses.Field) -> bool:
    return field.default is field.default_factory is dataclasses.MISSING


def _check_score(score: dict[str, Any]) -> None:
    _number("mean_return", score["mean_return"])
    _check_interval("return_interval", score["return_interval"])


def _check_interval(name: str, ends: Any) -> None:
    if ends is not None and len([_number(f"Each end of {name}", end) for end in _list(name, ends)]) != 2:
        raise ValueError(f"{name} must be two numbers, not {brief(ends)}")


def _number(name: str, value: Any) -> float:
    return real_number(name, value, -MAX_NUMBER, MAX_NUMBER)


def _list(name: str, value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError(f"{name} must be a list, not {brief(value)}")
    return value


def _table(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} must be a JSON object, not {brief(value)}")
    return value
