"""The checks that a stored report must pass."""

import math
import statistics
from typing import Any

from raingym.checks import brief, true_or_false
from raingym.envs.configuration import SPLITS
from raingym.evaluation.protocol import normalize
from raingym.evaluation.report import Report
from raingym.schema import list_of, mapping_of, or_none, real, such_that, table, whole

MAX_NUMBER = 1e15  # far beyond any score or clock, and small enough to add up
NUMBER, SECONDS = real(-MAX_NUMBER, MAX_NUMBER), real(0, MAX_NUMBER)
LINE = such_that("a line of text", lambda value: isinstance(value, str) and value.isprintable())
PAIR = or_none(list_of(NUMBER, range(2, 3), "two numbers"))
SCORE = {"mean_return": NUMBER, "return_interval": PAIR}
_REPORT = table(
    {
        **SCORE,
        "episodes": whole(1),
        "normalized": or_none(NUMBER),
        "normalized_interval": PAIR,
        "success_rate": real(0, 1),
        "mean_length": NUMBER,
        "on_protocol": true_or_false,
        "off_protocol": list_of(LINE),
        "returns": list_of(NUMBER),
        "seeds": list_of(whole(0)),
    },
    {"split": such_that(f"one of {SPLITS}, or null", lambda value: value in (None, *SPLITS))},
    unknown_key=None,
)


def with_checked_reports(run: dict[str, Any]) -> dict[str, Any]:
    """The run, if its `report` and those under `also` are of its id, and their figures agree."""
    run = table({"report": _REPORT}, {"also": mapping_of(_REPORT)}, unknown_key=None)("it", run)
    for name, report in [("", run["report"]), *run.get("also", {}).items()]:
        LINE("Each key of also", name)
        _check_figures(Report(**report), run["id"])
    return run


def _check_figures(report: Report, env_id: str) -> None:
    if report.id != env_id:
        raise ValueError(f"The report is of {brief(report.id)}, and the run of {env_id}")
    if len(report.returns) != report.episodes:
        raise ValueError(f"episodes is {report.episodes}, and there are {len(report.returns)} returns")
    if not math.isclose(mean := statistics.fmean(report.returns), report.mean_return, abs_tol=1e-6):
        raise ValueError(f"mean_return is {report.mean_return}, and the mean of the returns is {mean:g}")
    due = normalize(report.id, mean, report.split)
    if due is not None and report.normalized is not None and not math.isclose(due, report.normalized, abs_tol=1e-6):
        raise ValueError(f"normalized is {report.normalized}, and a mean return of {mean:g} gives {due:g}")
    if report.on_protocol == bool(report.off_protocol):
        raise ValueError(f"on_protocol is {report.on_protocol}, and off_protocol is {brief(report.off_protocol)}")
    str(report)  # which fails unless the rest has the form that `train` prints
