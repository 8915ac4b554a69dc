"""Agents side by side on one suite: their scores, their statistics, and the notes that go with them."""

import functools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from raingym.checks import counted, unknown
from raingym.evaluation import statistics
from raingym.evaluation.protocol import SUITES, Suite, ids_of
from raingym.reports import caveats
from raingym.reports.cells import Estimate
from raingym.reports.grouping import agent_order, by_id, grouped, on_one_track, unfinished_rows
from raingym.reports.notes import Note, steps_named
from raingym.runs.file import Unfinished
from raingym.runs.run import Run

ENOUGH_RUNS = 3  # with two, a bootstrap can only choose between them
MAX_PAIRED = 8  # learners in the table of improvements, which grows as their square


class Comparison:
    """With no `suite`, it takes the runs' track, or `core` if the caller's runs cover that, or else their ids."""

    def __init__(
        self, given: Sequence[Run], suite: Suite | None, notes: Iterable[Note] = (), begun: Sequence[Unfinished] = ()
    ) -> None:
        if not given and not begun:
            raise ValueError("There are no results yet. Add some with Results.add, or load them")
        runs, self.track = on_one_track(given)
        (rows, renamed), failed = grouped(runs), unfinished_rows(begun, runs)
        self.all_agents = sorted({agent for _, agent in rows}, key=agent_order)
        every_id = list(dict.fromkeys(env_id for env_id, _ in (*rows, *failed)))
        if suite is not None:
            self.ids = shown = ids_of(suite, every_id)
        elif self.track:
            self.ids = shown = list(self.track.ids)
        else:
            own = {run.id for run in runs if not run.is_published} | {run.id for run in begun}
            shown = [env_id for env_id in every_id if env_id in own or not own]
            scaled = {env_id for (env_id, _), row in rows.items() if _is_normalized(row)}
            anchored = [env_id for env_id in shown if env_id in scaled]
            self.ids = list(SUITES["core"]) if set(SUITES["core"]) <= set(anchored) else anchored
        self.rows = {key: row for env_id in shown for key, row in rows.items() if key[0] == env_id}
        self.agents = [agent for agent in self.all_agents if self.ids and not self.gap(agent)]  # those with aggregates
        self._given_notes = [note for note in (*notes, *renamed) if note.id in (None, *shown)]
        self.unfinished = {key: row for key, row in failed.items() if key[0] in shown}
        self.lacks_runs = bool(self.unfinished) or any(note.agent is None for note in self._given_notes)

    @functools.cached_property
    def title(self) -> str:
        suites = {self.track.name: self.track.ids, **SUITES} if self.track else SUITES
        named = [name for name, ids in suites.items() if set(ids) == set(self.ids)]
        return named[0] if named else self.ids[0] if len(self.ids) == 1 else counted(len(self.ids), "id")

    def gap(self, agent: str) -> str:
        """Why an agent has no score on the whole suite. Empty if it has one."""
        missing = [env_id for env_id in self.ids if (env_id, agent) not in self.rows]
        raw = [each for each in self.ids if each not in missing and not _is_normalized(self.rows[each, agent])]
        gaps = {"it has no runs on": missing, "it was scored without anchors on": raw}
        return ", and ".join(f"{words} {', '.join(ids)}" for words, ids in gaps.items() if ids)

    def scores(self, agent: str) -> list[np.ndarray]:
        """For each id of the suite, the normalised score of each of the agent's runs."""
        if agent not in self.all_agents:
            only = f" These are the runs of the track {self.track.name}." if self.track else ""
            raise ValueError(unknown("name", agent, self.all_agents) + only)
        if not self.ids:
            raise ValueError("None of these ids has anchors, so there are no normalised scores. Use evaluate(anchors=)")
        if gap := self.gap(agent):
            raise ValueError(f"{agent} has no score on {self.title}: {gap}")
        return [np.array([run.report.normalized for run in self.rows[each, agent]]) for each in self.ids]

    def runs_of(self, agent: str, ids: Sequence[str] = ()) -> list[Run]:
        """Those on these ids, or else on all that are shown."""
        rows = (row for (env_id, each), row in self.rows.items() if each == agent and (not ids or env_id in ids))
        return [run for row in rows for run in row]

    def is_scripted(self, agent: str) -> bool:
        return all(run.is_scripted for run in self.runs_of(agent))

    def is_published(self, agent: str) -> bool:
        return any(run.is_published for run in self.runs_of(agent))

    def has_intervals(self, agent: str) -> bool:
        return min(map(len, self.scores(agent))) > 1

    @functools.cached_property
    def aggregates(self) -> dict[str, dict[str, Estimate]]:
        found = {}
        for agent in self.agents:
            scores = self.scores(agent)
            metrics = {"score": statistics.headline(scores), **statistics.aggregates(scores)}
            found[agent] = {name: _estimate(values, self.has_intervals(agent)) for name, values in metrics.items()}
        return found

    def improvement(self, agent: str, other: str) -> Estimate:
        """A script's one run is all that there is to know, and a learner needs several for an interval."""
        varying = [each for each in (agent, other) if self.has_intervals(each)]
        has_interval = bool(varying) and all(each in varying or self.is_scripted(each) for each in (agent, other))
        return _estimate(statistics.probability_of_improvement(self.scores(agent), self.scores(other)), has_interval)

    @functools.cached_property
    def improvements(self) -> dict[tuple[str, str], Estimate]:
        """Each leading learner, from the highest IQM down, against every other agent, with no pair twice."""
        ranked = sorted(self._learners, key=lambda agent: -self.aggregates[agent]["iqm"].value)
        others = [agent for agent in self.agents if agent not in ranked[MAX_PAIRED:]]
        found: dict[tuple[str, str], Estimate] = {}
        for agent in ranked[:MAX_PAIRED]:
            others.remove(agent)
            found |= {(agent, other): self.improvement(agent, other) for other in others}
        return found

    @functools.cached_property
    def _learners(self) -> list[str]:
        """The caller's, or ours if there are none."""
        learners = [agent for agent in self.agents if not self.is_scripted(agent)]
        return [agent for agent in learners if not self.is_published(agent)] or learners

    @functools.cached_property
    def notes(self) -> list[Note]:
        found, finished = [*self._given_notes, *self.budget_notes], by_id(self.rows)
        for (env_id, agent), row in self.unfinished.items():
            found += (Note(f"seed {run.seed} has no result: {run.reason}", agent, env_id, marks=True) for run in row)
            if self.ids and env_id not in (*self.ids, *finished):
                found.append(Note(f"The statistics leave out {env_id}, because none of its runs has a result"))
        if len(self._learners) > MAX_PAIRED:
            text = f"The probabilities of improvement are only of the {MAX_PAIRED} learners with the highest IQM"
            found.append(Note(text, warns=False))
        for rows in finished.values():
            found += caveats.of_id(rows)
        return found + [note for agent in self.all_agents for note in self._suite_notes(agent)]

    def notes_of(self, agents: Sequence[str], env_id: str | None = None) -> list[Note]:
        """Those that bear on these agents' scores on one id, or else on the suite."""
        ids = [None, env_id] if env_id else [None, *self.ids]
        return [note for note in self.notes if note.agent in (None, *agents) and note.id in ids]

    @functools.cached_property
    def budget_notes(self) -> list[Note]:
        """One note, if learners trained for unlike numbers of steps on some id. A track's runs all had its budget."""
        longest: dict[str, list[int]] = {}
        by_agent: dict[str, list[int]] = {}
        for (env_id, agent), row in self.rows.items():
            if steps := max(caveats.length(run) or 0 for run in row):
                longest.setdefault(env_id, []).append(steps)
                by_agent.setdefault(agent, []).append(steps)
        if self.track or all(min(steps) >= caveats.ALIKE * max(steps) for steps in longest.values()):
            return []
        budgets = ", ".join(f"{agent} {steps_named(by_agent[agent])}" for agent in self.all_agents if agent in by_agent)
        is_callers = any(run.steps and not run.is_published for row in self.rows.values() for run in row)
        return [Note(f"The budgets differ. In steps on an id, they are: {budgets}", warns=is_callers)]

    def _suite_notes(self, agent: str) -> Iterator[Note]:
        if self.ids and (gap := self.gap(agent)):
            yield Note(f"it is left out of the statistics on {self.title}, because {gap}", agent)
        if agent not in self.agents or self.is_scripted(agent):
            return
        counts = {env_id: len(self.rows[env_id, agent]) for env_id in self.ids}
        for env_id, count in counts.items():
            if count < ENOUGH_RUNS:
                outcome = "an interval over runs" if count == 1 else "a bootstrap interval that can be trusted"
                yield Note(f"{counted(count, 'run is', 'runs are')} too few for {outcome}", agent, env_id)
            if self.track and count < len(self.track.seeds):
                yield Note(f"it has {count} of the track's {len(self.track.seeds)} seeds", agent, env_id, marks=True)
        if len(set(counts.values())) > 1:
            text = f"its ids have unequal numbers of runs ({run_counts(counts)}), and each id counts equally"
            yield Note(text, agent, warns=not self.is_published(agent))


def run_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} on {env_id}" for env_id, count in counts.items())


def _is_normalized(row: list[Run]) -> bool:
    return all(run.report.normalized is not None for run in row)


def _estimate(values: np.ndarray, has_interval: bool) -> Estimate:
    value, low, high = values.tolist()
    return Estimate(value, (low, high) if has_interval else None)
