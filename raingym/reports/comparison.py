"""Agents side by side on one suite: their scores, their statistics, and all that makes them less than comparable."""

import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from raingym.checks import counted, unknown
from raingym.evaluation import statistics
from raingym.evaluation.scoring import shows_palette
from raingym.evaluation.statistics import Interval
from raingym.evaluation.suites import SUITES, Suite, ids_of
from raingym.reports.grouping import PUBLISHED, Note, agent_order, grouped, origin
from raingym.runs.run_schema import Run, anchors_of, standard_anchors

ENOUGH_RUNS = 3  # with two, a bootstrap can only choose between them
MAX_PAIRED = 8  # learners in the table of improvements, which grows as their square


class Estimate(NamedTuple):
    value: float
    interval: Interval | None
    digits: int = 3  # that a table shows


class Comparison:
    """With no `suite`, it shows the ids of the caller's own runs, and aggregates over `core` if they cover that."""

    def __init__(self, runs: list[Run], suite: Suite | None, notes: Iterable[Note] = ()) -> None:
        if not runs:
            raise ValueError("There are no results yet. Add some with Results.add, or load them")
        rows, renamed = grouped(runs)
        self.all_agents = sorted({agent for _, agent in rows}, key=agent_order)
        if suite is None:
            own = {run["id"] for run in runs if origin(run) != PUBLISHED}
            shown = list(dict.fromkeys(env_id for env_id, _ in rows if env_id in own or not own))
            anchored = [each for each in shown if any(_is_normalized(row) for (i, _), row in rows.items() if i == each)]
            self.ids = list(SUITES["core"]) if set(SUITES["core"]) <= set(anchored) else anchored
        else:
            self.ids = shown = ids_of(suite, (env_id for env_id, _ in rows))
        self.rows = {key: row for env_id in shown for key, row in rows.items() if key[0] == env_id}
        named = [name for name, ids in SUITES.items() if set(ids) == set(self.ids)]
        self.title = named[0] if named else self.ids[0] if len(self.ids) == 1 else counted(len(self.ids), "id")
        self.agents = [agent for agent in self.all_agents if self.ids and not self.gap(agent)]  # those with aggregates
        self._given_notes = [note for note in (*notes, *renamed) if note.id in (None, *shown)]

    def gap(self, agent: str) -> str:
        """Why an agent has no score on the whole suite. Empty if it has one."""
        missing = [env_id for env_id in self.ids if (env_id, agent) not in self.rows]
        raw = [each for each in self.ids if each not in missing and not _is_normalized(self.rows[each, agent])]
        gaps = [f"it has no runs on {', '.join(missing)}"] * bool(missing)
        return ", and ".join(gaps + [f"it was scored without anchors on {', '.join(raw)}"] * bool(raw))

    def scores(self, agent: str) -> list[np.ndarray]:
        """For each id of the suite, the normalised score of each of the agent's runs."""
        if agent not in self.all_agents:
            raise ValueError(unknown("name", agent, self.all_agents))
        if not self.ids:
            raise ValueError("None of these ids has anchors, so there are no normalised scores. Use evaluate(anchors=)")
        if gap := self.gap(agent):
            raise ValueError(f"{agent} has no score on {self.title}: {gap}")
        return [np.array([run["report"]["normalized"] for run in self.rows[each, agent]]) for each in self.ids]

    def run_count(self, agent: str) -> int:
        return sum(map(len, self.scores(agent)))

    def is_scripted(self, agent: str) -> bool:
        """A script has no training runs to vary over, so its one run is all that there is to know."""
        return all(run.get("steps") == 0 for (_, each), row in self.rows.items() if each == agent for run in row)

    def is_published(self, agent: str) -> bool:
        return any(origin(row[0]) == PUBLISHED for (_, each), row in self.rows.items() if each == agent)

    def has_intervals(self, agent: str) -> bool:
        return min(map(len, self.scores(agent))) > 1

    @functools.cached_property
    def aggregates(self) -> dict[str, dict[str, Estimate]]:
        return {
            agent: {
                metric: _estimate(values, self.has_intervals(agent))
                for metric, values in statistics.aggregates(self.scores(agent)).items()
            }
            for agent in self.agents
        }

    def improvement(self, agent: str, other: str) -> Estimate:
        sides = agent, other
        varies = [self.has_intervals(each) for each in sides]
        has_interval = any(varies) and all(
            does or self.is_scripted(each) for does, each in zip(varies, sides, strict=True)
        )
        return _estimate(statistics.probability_of_improvement(*map(self.scores, sides)), has_interval)

    @functools.cached_property
    def improvements(self) -> dict[tuple[str, str], Estimate]:
        """Each leading learner against every other agent, with no pair twice."""
        leads = self._leads[:MAX_PAIRED]
        others = [agent for agent in self.agents if agent not in self._leads[MAX_PAIRED:]]
        pairs = ((agent, other) for n, agent in enumerate(leads) for other in others if other not in leads[: n + 1])
        return {pair: self.improvement(*pair) for pair in pairs}

    @functools.cached_property
    def _leads(self) -> list[str]:
        """The caller's learners, or ours if there are none, from the highest IQM down."""
        learners = [agent for agent in self.agents if not self.is_scripted(agent)]
        leads = [agent for agent in learners if not self.is_published(agent)] or learners
        return sorted(leads, key=lambda agent: -statistics.interquartile_mean(self.scores(agent)))

    @functools.cached_property
    def notes(self) -> list[Note]:
        found = list(self._given_notes)
        if len(self._leads) > MAX_PAIRED:
            text = f"The probabilities of improvement are only of the {MAX_PAIRED} learners with the highest IQM"
            found.append(Note(None, None, text, warns=False))
        for (env_id, agent), row in self.rows.items():
            reports = [run["report"] for key, runs in self.rows.items() if key[0] == env_id for run in runs]
            found += _row_notes(agent, row, len(set(map(anchors_of, reports)) - {None}) == 1, _redefined(reports))
        return found + [note for agent in self.all_agents for note in self._suite_notes(agent)]

    def notes_of(self, agents: list[str], env_id: str | None = None) -> list[Note]:
        """Those that bear on these agents' scores on one id, or else on the suite."""
        ids = [env_id] if env_id else [None, *self.ids]
        return [note for note in self.notes if note.agent in agents and note.id in ids]

    def _suite_notes(self, agent: str) -> Iterator[Note]:
        if self.ids and (gap := self.gap(agent)):
            yield Note(agent, None, f"it is left out of the statistics on {self.title}, because {gap}")
        if agent not in self.agents or self.is_scripted(agent):
            return
        counts = {env_id: len(self.rows[env_id, agent]) for env_id in self.ids}
        for env_id, count in counts.items():
            if count < ENOUGH_RUNS:
                outcome = "an interval over runs" if count == 1 else "a bootstrap interval that can be trusted"
                yield Note(agent, env_id, f"{counted(count, 'run is', 'runs are')} too few for {outcome}")
        if len(set(counts.values())) > 1:
            text = f"its ids have unequal numbers of runs ({run_counts(counts)}), and each id counts equally"
            yield Note(agent, None, text, not self.is_published(agent))


def run_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} on {env_id}" for env_id, count in counts.items())


def sentences(notes: Iterable[Note]) -> list[str]:
    """Notes that differ only in their id become one sentence."""
    ids: dict[tuple[str | None, str], dict[str | None, None]] = {}
    for note in notes:
        ids.setdefault((note.agent, note.text), {})[note.id] = None
    places = {key: " on ".join(filter(None, [key[0], ", ".join(filter(None, each))])) for key, each in ids.items()}
    return [f"{place}: " * bool(place) + " ".join(text.splitlines()) + "." for (_, text), place in places.items()]


def run_notes(agent: str, report: dict, has_one_scale: bool = True) -> Iterator[Note]:
    """What sets one stored report apart from one at the id's defaults, under the protocol."""
    note = functools.partial(Note, agent, report["id"])
    if not report["on_protocol"]:
        yield note(f"Off-protocol: {'; '.join(report['off_protocol'])}", marks=True)
    if split := report.get("split"):
        yield note(f"scored on the split {split}, which has anchors of its own", marks=True)
    if report.get("palette") not in ("default", None):
        unseen = ", which its observations do not show" * (not shows_palette(report["obs_type"] or ()))
        yield note(f"scored in the palette {report['palette']}{unseen}")
    ends, standard = anchors_of(report), standard_anchors(report["id"], split)
    if ends is None:
        yield note("there are no anchors, so there is no normalised score", warns=False)
    elif report.get("anchors_source") == "defaults":
        yield note("normalised by the anchors of the default settings, although it played others", marks=True)
    elif ends != standard and (standard or not has_one_scale):
        yield note(f"normalised by other anchors, with random at {ends[0]:g} and the expert at {ends[1]:g}", marks=True)
    elif not standard:
        yield note(f"the anchors have random at {ends[0]:g} and the expert at {ends[1]:g}", warns=False)


def _row_notes(agent: str, row: list[Run], has_one_scale: bool, redefined: list[str]) -> Iterator[Note]:
    """A note that holds for only some of the runs names their seeds."""
    seeds: dict[Note, list[int]] = {}
    alike: dict[tuple[float, ...], list[int]] = {}
    for run in row:
        texts = [f"the algorithm is {run['algo']}"] if not agent.startswith(run.get("algo", "")) else []
        notes = [*run_notes(agent, run["report"], has_one_scale)]
        notes += (Note(agent, run["id"], text, warns=False) for text in texts + run.get("notes", []))
        if redefined:
            played = ", ".join(f"{name}={run['report']['settings'].get(name)}" for name in redefined)
            notes.append(Note(agent, run["id"], f"it played {played}, and other runs of this id did not", marks=True))
        for note in dict.fromkeys(notes):
            seeds.setdefault(note, []).append(run["seed"])
        alike.setdefault(tuple(run["report"]["returns"]), []).append(run["seed"])
    for note, some in seeds.items():
        yield note if len(some) == len(row) else note._replace(text=f"{note.text} ({_seeds(some)})")
    if len(views := dict.fromkeys(str(run["report"]["obs_type"]) for run in row)) > 1:
        yield Note(agent, row[0]["id"], f"its runs saw different observations: {' and '.join(views)}")
    if len({run["report"]["continuous"] for run in row}) > 1:
        yield Note(agent, row[0]["id"], "some of its runs had discrete actions, and others had continuous ones")
    for some in alike.values():
        if len(some) > 1:
            text = f"{_seeds(some)} have the same score in every episode, as one run added twice would"
            yield Note(agent, row[0]["id"], text)


def _redefined(reports: list[dict]) -> list[str]:
    """The settings whose defaults differ between reports of one id, as they can if it was registered again."""
    values: dict[str, set[str]] = {}
    for report in reports:
        for name, value in report["settings"].items() if report["on_protocol"] and not report.get("split") else ():
            values.setdefault(name, set()).add(str(value))
    return [name for name, seen in values.items() if len(seen) > 1]


def _seeds(seeds: list[int]) -> str:
    return f"seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}"


def _is_normalized(row: list[Run]) -> bool:
    return all(run["report"]["normalized"] is not None for run in row)


def _estimate(values: np.ndarray, has_interval: bool) -> Estimate:
    value, low, high = values.tolist()
    return Estimate(value, (low, high) if has_interval else None)
