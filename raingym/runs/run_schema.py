"""The checks that a run must pass, whether it is being added or is read from a file."""

import itertools
import math
import re
import statistics
import unicodedata
from typing import Any

from raingym.checks import brief, true_or_false
from raingym.envs.configuration import SPLITS
from raingym.evaluation.protocol import anchors
from raingym.evaluation.report import ANCHOR_SOURCES, Report
from raingym.games import IDS
from raingym.schema import list_of, mapping_of, of_type, or_none, real, such_that, table, whole

Run = dict[str, Any]  # as docs/results.md describes it

MAX_NAME = 100  # characters
MAX_NUMBER = 1e15  # far beyond any score or clock, and small enough to add up
NUMBER, SECONDS = real(-MAX_NUMBER, MAX_NUMBER), real(0, MAX_NUMBER)
_NOT_IN_A_LINE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]"
)  # control codes, breaks and non-characters
LINE = such_that("a line of text", lambda value: isinstance(value, str) and not _NOT_IN_A_LINE.search(value))
PAIR = or_none(list_of(NUMBER, range(2, 3), "two numbers"))
SCORE = {"mean_return": NUMBER, "return_interval": PAIR}
_REPORT = table(
    {
        **SCORE,
        "id": LINE,
        "episodes": whole(1),
        "std_return": NUMBER,
        "normalized": or_none(NUMBER),
        "normalized_interval": PAIR,
        "success_rate": real(0, 1),
        "mean_length": NUMBER,
        "on_protocol": true_or_false,
        "off_protocol": list_of(LINE),
        "returns": list_of(NUMBER),
        "lengths": list_of(whole(0)),
        "continuous": true_or_false,
        "settings": of_type(dict),
        "seeds": list_of(whole(0)),
        "version": LINE,
        "obs_type": or_none(lambda name, value: (LINE if isinstance(value, str) else list_of(LINE))(name, value)),
    },
    {
        "split": such_that(f"one of {SPLITS}, or null", lambda value: value in (None, *SPLITS)),
        "palette": or_none(LINE),
        "anchors": PAIR,
        "anchors_source": such_that("id, given, defaults or null", lambda value: value in (None, *ANCHOR_SOURCES)),
        "marks": list_of(list_of(LINE)),
        "by_setting": of_type(dict),
    },
    unknown_key="report key",
)
_NAME = such_that(
    f"1 to {MAX_NAME} characters long", lambda name: LINE("A name", name).strip() and len(name) <= MAX_NAME
)
_CLOCKS = {"cpu_seconds": SECONDS, "wall_seconds": SECONDS}
_STEPS = whole(0, int(MAX_NUMBER))
POINT_KEYS = {"steps": _STEPS, "mean_return": NUMBER}, _CLOCKS  # of a curve: the required and the optional
_RUN = table(
    {"id": _NAME, "name": _NAME, "seed": whole(0), "report": of_type(dict)},
    {
        "curve": list_of(table(*POINT_KEYS, unknown_key=None)),
        "steps": _STEPS,
        **_CLOCKS,
        "notes": list_of(LINE),
        "published": true_or_false,
        "algo": _NAME,
        "recipe": of_type(dict),
    },
    unknown_key=None,
)


def checked_run(run: Any) -> Run:
    """The run, with plain numbers in it. One that `raingym train` made is named for its algorithm and budget."""
    if "name" not in of_type(dict)("A run", run) and "algo" in run:
        budget = of_type(dict)("recipe", run["recipe"]).get("budget", "quick")
        run = {"name": f"{run['algo']}" + f"-{budget}" * (budget != "quick"), **run}
    run = with_checked_reports(_RUN("it", run))
    run["name"] = composed(run["name"])
    for before, after in itertools.pairwise(run.setdefault("curve", [])):
        for axis in ("steps", *_CLOCKS):
            if after.get(axis, math.inf) < before.get(axis, 0):
                raise ValueError(
                    f"A curve is a list of (steps, score) in the order of training, and in this one {axis} goes back "
                    f"from {before[axis]:,} to {after[axis]:,}"
                )
    return run


def composed(name: str) -> str:
    """A name with each accent joined to its letter. One taken from a file's name on macOS may have them apart."""
    return unicodedata.normalize("NFC", str(name))


def with_checked_reports(run: dict[str, Any]) -> dict[str, Any]:
    """The run, if its `report` and those under `also` are of its id, and their figures agree."""
    run = table({"report": _REPORT}, {"also": mapping_of(_REPORT)}, unknown_key=None)("it", run)
    for name, report in [("", run["report"]), *run.get("also", {}).items()]:
        LINE("Each key of also", name)
        _check_figures(Report(**report), run["id"])
    return run


def anchors_of(report: dict[str, Any]) -> tuple[float, float] | None:
    """The (random, expert) scores that normalised a report. One from raingym 0.1.0 does not say, and had ours."""
    if report["normalized"] is None:
        return None
    if not report.get("anchors"):
        return standard_anchors(report["id"], report.get("split"))
    random, expert = report["anchors"]
    if random == expert:
        raise ValueError(f"The two anchors must differ, and both are {random:g}")
    return random, expert


def standard_anchors(env_id: str, split: str | None = None) -> tuple[float, float] | None:
    """Those of a built-in id. No other game is loaded, since a stored file never causes an import."""
    ends = anchors(env_id, split) if env_id in IDS else None
    return (ends["random"], ends["expert"]) if ends else None


def _check_figures(report: Report, env_id: str) -> None:
    if report.id != env_id:
        raise ValueError(f"The report is of {brief(report.id)}, and the run of {env_id}")
    if len(report.returns) != report.episodes:
        raise ValueError(f"episodes is {report.episodes}, and there are {len(report.returns)} returns")
    if not math.isclose(mean := statistics.fmean(report.returns), report.mean_return, abs_tol=1e-6):
        raise ValueError(f"mean_return is {report.mean_return}, and the mean of the returns is {mean:g}")
    due = (ends := anchors_of(vars(report))) and (mean - ends[0]) / (ends[1] - ends[0])
    if due is not None and report.normalized is not None and not math.isclose(due, report.normalized, abs_tol=1e-6):
        raise ValueError(f"normalized is {report.normalized}, and a mean return of {mean:g} gives {due:g}")
    if report.on_protocol == bool(report.off_protocol):
        raise ValueError(f"on_protocol is {report.on_protocol}, and off_protocol is {brief(report.off_protocol)}")
    str(report)  # which fails unless the rest has the form that `train` prints
