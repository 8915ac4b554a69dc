"""The checks that a report must pass, whether it is being added or is read from a file."""

import dataclasses
import math
import statistics
from collections.abc import Sized

from raingym.checks import brief, true_or_false
from raingym.envs.configuration import SPLITS
from raingym.evaluation.protocol import EPISODES, TEST_SEEDS, rescale
from raingym.evaluation.report import ANCHOR_SOURCES, SIDES, Report
from raingym.evaluation.statistics import Interval, mean_interval
from raingym.schema import json_object, line, list_of, mapping_of, or_none, real, such_that, table, whole

MAX_NUMBER = 1e15  # far beyond any score or clock, and small enough to add up
NUMBER = real(-MAX_NUMBER, MAX_NUMBER)
_TOLERANCE = 1e-6


def _pair(name: str, value: object) -> Interval | None:
    return None if value is None else tuple(list_of(NUMBER, range(2, 3), "two numbers")(name, value))


def _obs_type(name: str, value: object) -> str | tuple[str, ...]:
    return line(name, value) if isinstance(value, str) else tuple(list_of(line)(name, value))


SCORE = {"mean_return": NUMBER, "return_interval": _pair}
_SCORES = {**SCORE, "episodes": whole(1), "normalized": or_none(NUMBER), "normalized_interval": _pair}
_REPORT = table(
    {
        **_SCORES,
        "id": line,
        "std_return": NUMBER,
        "success_rate": real(0, 1),
        "mean_length": NUMBER,
        "on_protocol": true_or_false,
        "off_protocol": list_of(line),
        "returns": list_of(NUMBER),
        "lengths": list_of(whole(0, int(MAX_NUMBER))),
        "continuous": true_or_false,
        "settings": json_object,
        "seeds": list_of(whole(0)),
        "version": line,
        "obs_type": or_none(_obs_type),
    },
    {
        "split": such_that(f"one of {SPLITS}, or null", lambda value: value in (None, *SPLITS)),
        "palette": or_none(line),
        "anchors": _pair,
        "anchors_source": such_that("id, given, defaults or null", lambda value: value in (None, *ANCHOR_SOURCES)),
        "marks": list_of(list_of(line)),
        "by_setting": mapping_of(table(_SCORES | dict.fromkeys(SIDES, or_none(table(_SCORES))))),
        "keywords": json_object,
        "rules": or_none(line),
        "events": mapping_of(list_of(whole(-int(MAX_NUMBER), int(MAX_NUMBER)))),
        "endings": list_of(line),
    },
    unknown_key="report key",
)


def checked_report(name: str, stored: object) -> Report:
    """The report in a dict, if its figures agree with each other."""
    report = Report(**_REPORT(name, stored))
    lists: dict[str, Sized] = {"returns": report.returns, "lengths": report.lengths, "seeds": report.seeds}
    lists |= {key: each for key, each in (("marks", report.marks), ("endings", report.endings)) if each}
    lists |= {f"counts of {brief(event)}": each for event, each in report.events.items()}
    for key, values in lists.items():
        if len(values) != report.episodes:
            raise ValueError(f"episodes is {report.episodes}, and there are {len(values)} {key}")
    if not _agree(mean := statistics.fmean(report.returns), report.mean_return):
        raise ValueError(f"mean_return is {report.mean_return}, and the mean of the returns is {mean:g}")
    if report.anchors and report.normalized is not None:
        if report.anchors[0] == report.anchors[1]:
            raise ValueError(f"The two anchors must differ, and both are {report.anchors[0]:g}")
        if not _agree(due := rescale(mean, report.anchors), report.normalized):
            raise ValueError(f"normalized is {report.normalized}, and a mean return of {mean:g} gives {due:g}")
    if report.on_protocol == bool(report.off_protocol):
        raise ValueError(f"on_protocol is {report.on_protocol}, and off_protocol is {brief(report.off_protocol)}")
    if report.on_protocol and sorted(report.seeds) != list(TEST_SEEDS[:EPISODES]):
        raise ValueError(f"on_protocol is True, and the seeds are not the first {EPISODES} of TEST_SEEDS")
    return _with_own_spread(report)


def _with_own_spread(report: Report) -> Report:
    """The intervals follow from the returns, so one that says otherwise is worked out again."""
    interval, scaled = mean_interval(report.returns), report.normalized_interval
    if interval and report.anchors and report.normalized is not None:
        scaled = rescale(interval[0], report.anchors), rescale(interval[1], report.anchors)
    elif scaled and (report.normalized is None or not scaled[0] <= report.normalized <= scaled[1]):
        scaled = None
    interval, scaled = _corrected(report.return_interval, interval), _corrected(report.normalized_interval, scaled)
    return dataclasses.replace(report, return_interval=interval, normalized_interval=scaled)


def _agree(one: float, other: float) -> bool:
    return math.isclose(one, other, abs_tol=_TOLERANCE)


def _corrected(stored: Interval | None, due: Interval | None) -> Interval | None:
    return stored if stored and due and all(map(_agree, stored, due)) else due
