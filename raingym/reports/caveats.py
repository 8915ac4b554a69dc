"""All that makes the runs on one id less than comparable, as notes."""

import functools
import json
from collections.abc import Iterator
from typing import Any

from raingym.envs.keywords import SPACE_KEYWORDS
from raingym.evaluation.report import Report
from raingym.evaluation.scoring import shows_palette
from raingym.games import IDS
from raingym.reports.notes import Note, keywords_named, seeds_named, steps_named
from raingym.runs.migration import standard_anchors
from raingym.runs.run import Run

ALIKE = 0.95  # a run with this share of another's steps is as long. Whole rollouts and episodes make such differences


def of_id(rows: dict[str, list[Run]]) -> Iterator[Note]:
    """The notes on each agent's row. One that holds for only some of the runs names their seeds."""
    everyone = _Everyone([run for row in rows.values() for run in row])
    for agent, row in rows.items():
        seeds: dict[Note, list[int]] = {}
        for run in row:
            notes = *of_report(agent, run.report, everyone.has_one_scale), *everyone.notes(agent, run)
            for note in dict.fromkeys([*notes, *_of_run(agent, run, row)]):
                seeds.setdefault(note, []).append(run.seed)
        for note, some in seeds.items():
            yield note if len(some) == len(row) else note._replace(text=f"{note.text} ({seeds_named(some)})")
        yield from _of_row(agent, row, everyone.has_one_view)


def of_report(agent: str, report: Report, has_one_scale: bool = True) -> Iterator[Note]:
    """What sets a report apart from one at the id's defaults, under the protocol."""
    note = functools.partial(Note, agent, report.id)
    if not report.on_protocol:
        yield note(f"Off-protocol: {'; '.join(report.off_protocol)}", marks=True)
    if report.split:
        yield note(f"scored on the split {report.split}, which has anchors of its own", marks=True)
    if report.palette not in ("default", None):
        unseen = "" if shows_palette(report.obs_type or ()) else ", which its observations do not show"
        yield note(f"scored in the palette {report.palette}{unseen}")
    ends, standard = report.anchors, standard_anchors(report.id, report.split)
    if report.normalized is None:
        yield note("there are no anchors, so there is no normalised score", warns=False)
    elif report.anchors_source == "defaults":
        yield note("normalised by the anchors of the default settings, although it played others", marks=True)
    elif ends and ends != standard and (standard or not has_one_scale):
        yield note(f"normalised by other anchors, with random at {ends[0]:g} and the expert at {ends[1]:g}", marks=True)
    elif ends and not standard:
        yield note(f"the anchors have random at {ends[0]:g} and the expert at {ends[1]:g}", warns=False)


def view(run: Run) -> dict[str, Any]:
    """How a run's agent saw the game and acted, where that is not the default. The palette has a note of its own."""
    if run.is_published and run.is_scripted:
        return {}  # each of ours asks for the observations that it reads
    report = run.report
    keywords = {name: report.keywords[name] for name in SPACE_KEYWORDS if name in report.keywords}
    if report.obs_type not in ("vector", None):
        keywords["obs_type"] = report.obs_type
    if report.continuous:
        keywords["continuous"] = True
    return {name: keywords[name] for name in SPACE_KEYWORDS if name in keywords and name != "palette"}


def length(run: Run) -> int | None:
    """The steps that a run took, or else the last that its curve shows."""
    return run.curve[-1].steps if run.steps is None and run.curve else run.steps


class _Everyone:
    """What the runs of all agents on an id have in common."""

    def __init__(self, runs: list[Run]) -> None:
        self.has_one_scale = len({run.report.anchors for run in runs} - {None}) == 1
        self._rules = {run.report.rules for run in runs} - {None}
        self._published_rules = {run.report.rules for run in runs if run.is_published} - {None}
        self.has_one_view = len({keywords_named(view(run)) for run in runs}) == 1
        values: dict[str, set[str]] = {}
        for report in (run.report for run in runs if run.report.on_protocol and not run.report.split):
            for name, value in report.settings.items():
                values.setdefault(name, set()).add(str(value))
        self._redefined = [name for name, seen in values.items() if len(seen) > 1]  # as by registering the id again

    def notes(self, agent: str, run: Run) -> Iterator[Note]:
        note, rules = functools.partial(Note, agent, run.id), run.report.rules
        if rules and len(self._rules) > 1 and rules not in self._published_rules:
            yield note(f"it played the rules {rules}, and other runs of this id did not", marks=True)
        if not rules and self._rules and run.id not in IDS:
            yield note("its report is too old to say whether it played the same rules as the others")
        if self._redefined:
            played = keywords_named({name: run.report.settings.get(name) for name in self._redefined})
            yield note(f"it played {played}, and other runs of this id did not", marks=True)


def _of_run(agent: str, run: Run, row: list[Run]) -> Iterator[Note]:
    note = functools.partial(Note, agent, run.id)
    if run.algo and run.algo not in agent:
        yield note(f"the algorithm is {run.algo}", warns=False)
    yield from (note(text, warns=False) for text in run.notes)
    if run.declared_steps:
        yield note(f"{steps_named([run.declared_steps])} of its steps were declared, and not counted", warns=False)
    if (steps := length(run)) is None:
        return
    if steps < ALIKE * (longest := max(length(each) or 0 for each in row)):
        yield note(f"a run stopped short, after {steps:,} steps and not {longest:,}", marks=True)
    elif run.budget and run.steps and run.steps < ALIKE * run.budget:
        yield note(f"it took {steps_named([steps])} steps of a budget of {steps_named([run.budget])}", warns=False)
    if run.track and steps > run.track.steps:
        yield note(f"it took {steps:,} steps, and its track allows {run.track.steps:,}", marks=True)


def _of_row(agent: str, row: list[Run], has_one_view: bool) -> Iterator[Note]:
    note = functools.partial(Note, agent, row[0].id)
    views = [{name: value for name, value in view(run).items() if name != "continuous"} for run in row]
    if len(seen := dict.fromkeys(keywords_named(each) or "the default" for each in views)) > 1:
        yield note(f"its runs saw different observations: {' and '.join(seen)}", marks=True)
    if len({run.report.continuous for run in row}) > 1:
        yield note("some of its runs had discrete actions, and others had continuous ones", marks=True)
    if view(row[0]) and all(view(run) == view(row[0]) for run in row):
        yield note(f"it was scored with {keywords_named(view(row[0]))}", warns=not has_one_view)
    if differing := _differing_config(row):
        yield note(f"its runs' configs differ in {', '.join(differing)}", warns=False)
    alike: dict[tuple[float, ...], list[int]] = {}
    for run in row:
        alike.setdefault(tuple(run.report.returns), []).append(run.seed)
    for some in alike.values():
        if len(some) > 1:
            yield note(f"{seeds_named(some)} have the same score in every episode, as one run added twice would")


def _differing_config(row: list[Run]) -> list[str]:
    """The keys whose values differ, but for one that only repeats the seed."""
    configs = [run.config if isinstance(run.config, dict) else {"their values": run.config} for run in row]
    return [
        key
        for key in dict.fromkeys(key for config in configs for key in config)
        if len({json.dumps(config.get(key), sort_keys=True) for config in configs}) > 1
        and [config.get(key) for config in configs] != [run.seed for run in row]
    ]
