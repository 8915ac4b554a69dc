"""A learning curve as a caller gives it."""

from collections.abc import Iterable, Mapping
from typing import Any

from raingym.checks import brief, real_number
from raingym.envs.keywords import SPACE_KEYWORDS
from raingym.evaluation.protocol import VALIDATION_SEEDS
from raingym.evaluation.report import Report
from raingym.runs.run import POINT_KEYS
from raingym.runs.stored_report import MAX_NUMBER
from raingym.schema import table


def stored_curve(given: Iterable[Any] | None, env_id: str) -> dict[str, Any]:
    """A run's `curve`, and its `curve_episodes` if each score is a report on the same first validation seeds."""
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable | None):
        raise ValueError(f"curve must be a list of (steps, score), not {brief(given)}")
    points = [] if given is None else [_point(each, env_id) for each in given]
    stored: dict[str, Any] = {"curve": [point for point, _ in points]}
    if points and (first := points[0][1]) and all(seeds == list(VALIDATION_SEEDS[: len(first)]) for _, seeds in points):
        stored["curve_episodes"] = len(first)
    return stored


def _point(given: Any, env_id: str) -> tuple[dict[str, Any], list[int]]:
    """A point, and its episodes' seeds if they are known. A dict, which may hold the clocks too, is as in the file."""
    if isinstance(given, Mapping):
        return table(*POINT_KEYS)("A point of curve", dict(given)), []
    try:
        steps, score = given
    except (TypeError, ValueError):
        raise ValueError(f"Each point of curve must be (steps, score), not {brief(given)}") from None
    seeds: list[int] = []
    if isinstance(score, Report):
        if score.id != env_id:
            raise ValueError(f"A point of curve is a report of {score.id}, and the run is of {env_id}")
        if score.keywords.keys() <= set(SPACE_KEYWORDS) and not score.split:  # or else a seed is another episode
            seeds = score.seeds
        score = score.mean_return
    steps = round(real_number("The steps of a point of curve", steps, 0, MAX_NUMBER))
    score = real_number(f"The score at {steps:,} steps", score, -MAX_NUMBER, MAX_NUMBER)
    return {"steps": steps, "mean_return": score}, seeds
