"""All that makes the runs on one id less than comparable, as notes."""

import json
from collections.abc import Iterator

from raingym.envs.keywords import SPACE_KEYWORDS
from raingym.evaluation.report import Report
from raingym.evaluation.scoring import shows_palette
from raingym.reports import baselines
from raingym.reports.notes import Note, keywords_named, seeds_named, steps_named
from raingym.runs.migration import standard_anchors
from raingym.runs.run import Run

ALIKE = 0.95  # a run with this share of another's steps is as long. Whole rollouts and episodes make such differences


def of_id(rows: dict[str, list[Run]]) -> Iterator[Note]:
    """The notes on each agent's row. One that holds for only some of the runs names their seeds."""
    everyone = [run for row in rows.values() for run in row]
    has_one_scale = len({run.report.anchors for run in everyone} - {None}) == 1
    has_one_view = len(set(map(view, everyone))) == 1
    rules = {run.report.rules for run in everyone if run.report.rules}
    redefined = _redefined_settings(everyone)
    for agent, row in rows.items():
        seeds: dict[Note, list[int]] = {}
        for run in row:
            notes = [*of_report(run.report, has_one_scale), *_of_game(run, rules, redefined), *_of_run(agent, run, row)]
            for note in dict.fromkeys(notes):
                seeds.setdefault(note, []).append(run.seed)
        for note, some in seeds.items():
            text = note.text if len(some) == len(row) else f"{note.text} ({seeds_named(some)})"
            yield note._replace(text=text, agent=agent, id=row[0].id)
        yield from (note._replace(agent=agent, id=row[0].id) for note in _of_row(row, has_one_view))


def of_report(report: Report, has_one_scale: bool = True) -> Iterator[Note]:
    """What sets a report apart from one at the id's defaults, under the protocol."""
    if not report.on_protocol:
        yield Note(f"Off-protocol: {'; '.join(report.off_protocol)}", marks=True)
    if report.split:
        yield Note(f"scored on the split {report.split}, which has anchors of its own", marks=True)
    if report.palette not in ("default", None):
        unseen = "" if shows_palette(report.obs_type or ()) else ", which its observations do not show"
        yield Note(f"scored in the palette {report.palette}{unseen}")
    ends, standard = report.anchors, standard_anchors(report.id, report.split)
    if report.normalized is None:
        yield Note("there are no anchors, so there is no normalised score", warns=False)
    elif report.anchors_source == "defaults":
        yield Note("normalised by the anchors of the default settings, although it played others", marks=True)
    elif ends and ends != standard and (standard or not has_one_scale):
        yield Note(f"normalised by other anchors, with random at {ends[0]:g} and the expert at {ends[1]:g}", marks=True)
    elif ends and not standard:
        yield Note(f"the anchors have random at {ends[0]:g} and the expert at {ends[1]:g}", warns=False)


def view(run: Run, but: str | None = None) -> str:
    """How a run's agent saw the game and acted, where that is not the default. The palette has a note of its own."""
    if run.is_published and run.is_scripted:
        return ""  # each of ours asks for the observations that it reads
    keywords = dict(run.report.keywords)
    if run.report.obs_type not in ("vector", None):
        keywords["obs_type"] = run.report.obs_type
    if run.report.continuous:
        keywords["continuous"] = True
    names = (name for name in SPACE_KEYWORDS if name in keywords and name not in ("palette", but))
    return keywords_named({name: keywords[name] for name in names})


def length(run: Run) -> int | None:
    """The steps that a run took, or else the last that its curve shows."""
    return run.curve[-1].steps if run.steps is None and run.curve else run.steps


def _redefined_settings(runs: list[Run]) -> list[str]:
    """Those whose default was not the same for all runs, as when an id has been registered again."""
    values: dict[str, set[str]] = {}
    for report in (run.report for run in runs if run.report.on_protocol and not run.report.split):
        for name, value in report.settings.items():
            values.setdefault(name, set()).add(str(value))
    return [name for name, seen in values.items() if len(seen) > 1]


def _of_game(run: Run, all_rules: set[str], redefined: list[str]) -> Iterator[Note]:
    rules = run.report.rules
    if released := baselines.rules().get(run.id):
        if rules and rules != released:
            yield Note(f"it played the rules {rules}, which are not this id's released rules", marks=True)
    elif rules and len(all_rules) > 1:
        yield Note(f"it played the rules {rules}, and other runs of this id did not", marks=True)
    elif all_rules and not rules:
        yield Note("its report is too old to say whether it played the same rules as the others")
    if redefined:
        played = keywords_named({name: run.report.settings.get(name) for name in redefined})
        yield Note(f"it played {played}, and other runs of this id did not", marks=True)


def _of_run(agent: str, run: Run, row: list[Run]) -> Iterator[Note]:
    if run.algo and run.algo not in agent:
        yield Note(f"the algorithm is {run.algo}", warns=False)
    yield from (Note(text, warns=False) for text in run.notes)
    if not run.curve and any(each.curve for each in row):
        yield Note("a run has no curve, so the learning curves leave it out", warns=False)
    if run.declared_steps:
        yield Note(f"{steps_named([run.declared_steps])} of its steps were declared, and not counted", warns=False)
    if (steps := length(run)) is None:
        return
    if steps < ALIKE * (longest := max(length(each) or 0 for each in row)):
        yield Note(f"a run stopped short, after {steps:,} steps and not {longest:,}", marks=True)
    elif run.budget and run.steps and run.steps < ALIKE * run.budget:
        yield Note(f"it took {steps_named([steps])} steps of a budget of {steps_named([run.budget])}", warns=False)
    if run.track and steps > run.track.steps:
        yield Note(f"it took {steps:,} steps, and its track allows {run.track.steps:,}", marks=True)


def _of_row(row: list[Run], has_one_view: bool) -> Iterator[Note]:
    if len(seen := dict.fromkeys(view(run, but="continuous") or "the default" for run in row)) > 1:
        yield Note(f"its runs saw different observations: {' and '.join(seen)}", marks=True)
    if len({run.report.continuous for run in row}) > 1:
        yield Note("some of its runs had discrete actions, and others had continuous ones", marks=True)
    if view(row[0]) and len(set(map(view, row))) == 1:
        yield Note(f"it was scored with {view(row[0])}", warns=not has_one_view)
    if differing := _differing_config(row):
        yield Note(f"its runs' configs differ in {', '.join(differing)}", warns=False)
    alike: dict[tuple[float, ...], list[int]] = {}
    for run in row:
        alike.setdefault(tuple(run.report.returns), []).append(run.seed)
    for some in alike.values():
        if len(some) > 1:
            yield Note(f"{seeds_named(some)} have the same score in every episode, as one run added twice would")


def _differing_config(row: list[Run]) -> list[str]:
    """The keys whose values differ, but for one that only repeats the seed."""
    configs = [run.config if isinstance(run.config, dict) else {"their values": run.config} for run in row]
    return [
        key
        for key in dict.fromkeys(key for config in configs for key in config)
        if len({json.dumps(config.get(key), sort_keys=True) for config in configs}) > 1
        and [config.get(key) for config in configs] != [run.seed for run in row]
    ]
