"""`Run`: the one record of a training run on one id. docs/results.md describes it as a dict."""

import dataclasses
import enum
import itertools
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from raingym.checks import brief, real_number, true_or_false
from raingym.envs.keywords import SPACE_KEYWORDS
from raingym.evaluation.protocol import VALIDATION_SEEDS
from raingym.evaluation.report import Report
from raingym.evaluation.statistics import Interval
from raingym.runs.migration import upgraded
from raingym.runs.stored_report import MAX_NUMBER, NUMBER, SCORE, checked_report
from raingym.schema import Check, any_json, json_object, line, list_of, mapping_of, real, such_that, table, whole

MAX_NAME = 100  # characters
MAX_ACTIONS = 2**24  # characters
CLOCKS = ("cpu_seconds", "wall_seconds")
_ONCE_FREE = ("budget", "machine", "scripted", "versions", "declared_steps", "curve_episodes", "curve_first_seed")

Place = tuple[str, str, int]  # a run's name, id and seed


class Origin(enum.StrEnum):
    """Whose code made a run."""

    OWN = "own"  # the user's, through `Results.add` or a trial
    SWEEP = "sweep"  # that of `raingym train` or `raingym benchmark`


@dataclass(frozen=True)
class Point:
    """A point of a learning curve."""

    steps: int
    mean_return: float
    cpu_seconds: float | None = None
    wall_seconds: float | None = None
    extra: dict[str, Any] = field(default_factory=dict, repr=False)  # keys that raingym does not know, and keeps

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key in _POINT_CHECKS if (value := getattr(self, key)) is not None} | self.extra


@dataclass(frozen=True)
class Score:
    mean_return: float
    return_interval: Interval | None


@dataclass(frozen=True)
class TrackDefinition:
    """The track that a run was made on, stored whole so that a report needs nothing else."""

    name: str
    ids: tuple[str, ...]
    steps: int
    seeds: tuple[int, ...]
    keywords: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    """What a run measured, what it cost and where it came from. Its report has the env's keywords and rules."""

    name: str
    id: str
    seed: int
    report: Report
    _: KW_ONLY
    origin: Origin = Origin.OWN
    is_scripted: bool = False  # it learned nothing, so one run is all that there is to know
    is_published: bool = False  # it is one of our baselines
    steps: int | None = None  # taken, the declared ones included
    budget: int | None = None  # the steps that were planned or allowed
    declared_steps: int = 0  # taken where raingym could not count them
    cpu_seconds: float | None = None
    wall_seconds: float | None = None
    curve: tuple[Point, ...] = field(default=(), repr=False)
    curve_episodes: int | None = None  # how many episodes each point is the mean of, if their seeds are known
    curve_first_seed: int | None = None  # those seeds count up from this, or else from the first validation seed
    config: Any = None  # any JSON
    track: TrackDefinition | None = None
    actions: str | None = field(default=None, repr=False)  # of the test episodes, as `raingym.tracks` packs them
    notes: tuple[str, ...] = ()
    algo: str | None = None
    recipe: dict[str, Any] | None = None
    versions: dict[str, Any] = field(default_factory=dict)
    machine: dict[str, Any] = field(default_factory=dict)
    random: Score | None = None  # of random play in the same test episodes
    also: dict[str, Report] = field(default_factory=dict)  # the same policy's reports under other conditions
    extra: dict[str, Any] = field(default_factory=dict)  # keys that raingym does not know, and keeps

    @property
    def place(self) -> Place:
        return self.name, self.id, self.seed

    @property
    def track_name(self) -> str | None:
        return self.track.name if self.track else None

    def to_dict(self) -> dict[str, Any]:
        """A copy as JSON holds it, without the keys that say nothing."""
        stored = {"name": self.name, "id": self.id, "seed": self.seed, "origin": self.origin}
        stored |= {"scripted": self.is_scripted, **self.extra}
        stored |= {key: value for key in _KEPT_AS_THEY_ARE if (value := getattr(self, key)) is not None}
        stored |= {key: value for key in ("declared_steps", "versions", "machine") if (value := getattr(self, key))}
        if self.is_published:
            stored["published"] = True
        if self.track:
            rules = dataclasses.asdict(self.track)
            stored |= {"track": rules.pop("name"), "track_rules": rules}
        if self.random:
            stored["random"] = vars(self.random)
        if self.also:
            stored["also"] = {condition: vars(report) for condition, report in self.also.items()}
        curve = [point.to_dict() for point in self.curve]
        return any_json("A run", stored | {"notes": self.notes, "curve": curve, "report": vars(self.report)})

    @staticmethod
    def from_dict(given: object) -> "Run":
        """The run in a dict of this release or an earlier one. A ValueError says what is wrong with it."""
        stored = upgraded(given)
        extra = {key: stored.pop(key) for key in list(stored) if not _is_ours(key, stored)}
        stored = _RUN("it", stored)
        run = Run(
            is_scripted=stored.pop("scripted", stored.get("steps") == 0),
            is_published=stored.pop("published", False),
            track=TrackDefinition(stored.pop("track"), **stored.pop("track_rules")) if "track" in stored else None,
            extra=json_object("Each key of your own", extra),
            **stored,
        )
        _check_agreement(run)
        return run

    def checked(self) -> "Run":
        """The run as a file would give it back. A ValueError says why no file could hold it."""
        return Run.from_dict(self.to_dict())


def stored_curve(given: Iterable[Any] | None, env_id: str) -> dict[str, Any]:
    """A caller's `curve` as stored, with `curve_episodes` if each score is a report on the first validation seeds."""
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable | None):
        raise ValueError(f"curve must be a list of (steps, score), not {brief(given)}")
    points = [] if given is None else [_given_point(each, env_id) for each in given]
    stored: dict[str, Any] = {"curve": [point for point, _ in points]}
    if points and (first := points[0][1]) and all(seeds == list(VALIDATION_SEEDS[: len(first)]) for _, seeds in points):
        stored["curve_episodes"] = len(first)
    return stored


def _given_point(given: Any, env_id: str) -> tuple[dict[str, Any], list[int]]:
    """A point, and its episodes' seeds if they are known. A dict, which may hold the clocks too, is as in the file."""
    if isinstance(given, Mapping):
        return table(*_POINT_KEYS)("A point of curve", dict(given)), []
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


def composed(name: str) -> str:
    """A name with each accent joined to its letter. One taken from a file's name on macOS may have them apart."""
    return unicodedata.normalize("NFC", str(name))


def _is_ours(key: str, stored: dict[str, Any]) -> bool:
    """A run may have any keys of the user's own. Some of ours were once free, so their form must tell."""
    if key in ("track", "track_rules", "actions"):
        return "track" in stored and "track_rules" in stored
    if key in _ONCE_FREE or (key == "random" and stored["origin"] == Origin.OWN):
        try:
            _CHECKS[key](key, stored[key])
        except ValueError:
            return False
    return key in _CHECKS


def _name(key: str, value: Any) -> str:
    if not line(key, value).strip() or len(value) > MAX_NAME:
        raise ValueError(f"{key} must be 1 to {MAX_NAME} characters long, not {brief(value)}")
    return composed(value)


def _tuple_of(check: Check) -> Check:
    return lambda key, value: tuple(list_of(check)(key, value))


def _point(key: str, value: object) -> Point:
    point = POINT(key, value)
    extra = {name: point.pop(name) for name in list(point) if name not in _POINT_CHECKS}
    return Point(**point, extra=json_object(key, extra) if extra else {})


def _check_agreement(run: Run) -> None:
    for report in (run.report, *run.also.values()):
        if report.id != run.id:
            raise ValueError(f"The report is of {brief(report.id)}, and the run of {run.id}")
    for condition in run.also:
        line("Each key of also", condition)
    if run.track and run.id not in run.track.ids:
        raise ValueError(f"The track {run.track.name} does not have {run.id}")
    for axis in ("steps", *CLOCKS):
        known = (place for point in run.curve if (place := getattr(point, axis)) is not None)
        for before, after in itertools.pairwise(known):
            if after < before:
                raise ValueError(
                    f"A curve is a list of (steps, score) in the order of training, and in this one {axis} goes back "
                    f"from {before:,} to {after:,}"
                )


SECONDS, STEPS = real(0, MAX_NUMBER), whole(0, int(MAX_NUMBER))
_POINT_KEYS = {"steps": STEPS, "mean_return": NUMBER}, dict.fromkeys(CLOCKS, SECONDS)  # required, and optional
_POINT_CHECKS = _POINT_KEYS[0] | _POINT_KEYS[1]
POINT = table(*_POINT_KEYS, unknown_key=None)
_KEPT_AS_THEY_ARE: dict[str, Check] = {
    "algo": _name,
    "steps": STEPS,
    "budget": STEPS,
    **dict.fromkeys(CLOCKS, SECONDS),
    "curve_episodes": whole(1, len(VALIDATION_SEEDS)),
    "curve_first_seed": whole(0),
    "config": any_json,
    "recipe": json_object,
    "actions": such_that(
        f"ASCII text of at most {MAX_ACTIONS:,} characters",
        lambda text: isinstance(text, str) and text.isascii() and len(text) <= MAX_ACTIONS,
    ),
}
_REQUIRED: dict[str, Check] = {"id": _name, "name": _name, "seed": whole(0), "report": checked_report}
_CHECKS: dict[str, Check] = {
    **_REQUIRED,
    **_KEPT_AS_THEY_ARE,
    "origin": lambda _, value: Origin(value),
    "scripted": true_or_false,
    "published": true_or_false,
    "declared_steps": STEPS,
    "curve": _tuple_of(_point),
    "track": _name,
    "track_rules": table(
        {"ids": _tuple_of(_name), "steps": STEPS, "seeds": _tuple_of(whole(0))}, {"keywords": json_object}
    ),
    "notes": _tuple_of(line),
    "versions": json_object,
    "machine": json_object,
    "random": lambda key, value: Score(**table(SCORE)(key, value)),
    "also": mapping_of(checked_report),
}
_RUN = table(_REQUIRED, _CHECKS)
