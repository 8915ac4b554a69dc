"""The tables of a report, in each format."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from raingym.evaluation.scoring import shows_palette
from raingym.evaluation.statistics import mean_interval
from raingym.reports import markup
from raingym.reports.comparison import Comparison, Estimate, run_notes, sentences
from raingym.reports.grouping import Note
from raingym.reports.markup import markdown_text
from raingym.runs.run_schema import Run

MARKDOWN = "table.md"
METRICS = {"iqm": "IQM", "median": "median", "mean": "mean", "optimality_gap": "optimality gap"}
COSTS = {"steps": "steps", "cpu_seconds": "CPU s", "wall_seconds": "wall s"}
REPORT_COLUMNS = ("mean_return", "normalized", "success_rate", "on_protocol")
AGENTS_ACROSS = 4  # in LaTeX's table of scores
INTERVALS = (
    "Brackets hold 95% intervals. An id's are Student's t over training runs, or over episodes where there is one run. "
    "The others are from a stratified bootstrap over runs."
)
MARKED = "Off-protocol, or on another scale, and so not comparable with the rest."


def files(comparison: Comparison) -> dict[str, str]:
    """The text of each table's file, by its name."""
    return {MARKDOWN: _markdown(comparison), **_csv(comparison), **_latex(comparison)}


def mean_scores(reports: list[dict[str, Any]]) -> tuple[Estimate | None, Estimate | None]:
    """The mean score and the mean normalised score of some runs."""

    def mean(key: str, own_interval: str, digits: int) -> Estimate | None:
        if None in (values := [report[key] for report in reports]):
            return None
        return Estimate(float(np.mean(values)), mean_interval(values) or reports[0][own_interval], digits)

    return mean("mean_return", "return_interval", 1), mean("normalized", "normalized_interval", 2)


def label(comparison: Comparison, agent: str, env_id: str | None = None) -> str:
    """An agent's name, with an asterisk if its score on an id, or else on the suite, is not comparable."""
    return agent + " *" * any(note.marks for note in comparison.notes_of([agent], env_id))


def _scores(row: list[Run]) -> tuple[Estimate | None, Estimate | None]:
    return mean_scores([run["report"] for run in row])


def _markdown(comparison: Comparison) -> str:
    def name(agent: str, env_id: str | None = None) -> str:
        return markdown_text(label(comparison, agent, env_id))

    parts, suite = [], markdown_text(comparison.title)
    if summary := comparison.aggregates:
        rows = [(name(agent), comparison.run_count(agent), *each.values()) for agent, each in summary.items()]
        ids = f"The ids are {markdown_text(', '.join(comparison.ids))}. " * (len(comparison.ids) > 1)
        parts += [f"## Normalised scores on {suite}\n", f"{ids}Random play scores 0, and the expert scores 1.\n"]
        parts.append(markup.markdown(("agent", "runs", *METRICS.values()), rows))
    if pairs := [(*map(name, pair), chance) for pair, chance in comparison.improvements.items()]:
        parts += [
            f"## Probability of improvement on {suite}\n",
            markup.markdown(("agent", "over", "probability"), pairs),
        ]
    costs = [key for key in COSTS if any(run.get(key) for row in comparison.rows.values() for run in row)]
    by_id = [
        (markdown_text(env_id), name(agent, env_id), len(row), *_scores(row), *(_cost(row, key) for key in costs))
        for (env_id, agent), row in comparison.rows.items()
    ]
    header = ("id", "agent", "runs", "score", "normalised", *(COSTS[key] for key in costs))
    parts += ["## Scores on each id\n", markup.markdown(header, by_id)]
    notes = list(comparison.notes)
    if others := list(_other_conditions(comparison, notes)):
        parts.append(markup.markdown(("id", "agent", "also scored with", *header[2:5]), others))
    parts += ["## Notes\n", INTERVALS + "\n"]
    if any(note.marks for note in notes):
        parts.append(f"\\* {MARKED}\n")
    if notes:
        parts.append("".join(f"- {markdown_text(sentence)}\n" for sentence in sentences(notes)))
    return "\n".join(parts)


def _cost(row: list[Run], key: str) -> str:
    return f"{np.mean([run[key] for run in row]):,.0f}" if all(run.get(key) for run in row) else ""


def _other_conditions(comparison: Comparison, notes: list[Note]) -> Iterator[tuple[Any, ...]]:
    """A row for each condition of a sweep's `--also`. What marks one joins the `notes`."""
    for (env_id, agent), row in comparison.rows.items():
        for condition in dict.fromkeys(name for run in row for name in run.get("also", ())):
            reports = [run["also"][condition] for run in row if condition in run.get("also", ())]
            if condition.startswith("palette=") and not shows_palette(reports[0]["obs_type"] or ()):  # from 0.1.0
                notes.append(Note(agent, env_id, f"{condition} is left out, because its observations show no colours"))
                continue
            marks = [note for each in reports for note in run_notes(f"{agent} with {condition}", each) if note.marks]
            notes += marks
            texts = env_id, agent + " *" * bool(marks), condition
            yield *map(markdown_text, texts), len(reports), *mean_scores(reports)


def _csv(comparison: Comparison) -> dict[str, str]:
    def columns(*names: str) -> list[str]:
        return [f"{name}{end}" for name in names for end in ("", "_low", "_high")]

    def numbers(*estimates: Estimate | None) -> list[float | None]:
        triples = ((each.value, *(each.interval or (None, None))) if each else (None,) * 3 for each in estimates)
        return [number for triple in triples for number in triple]

    def notes(agents: list[str], env_id: str | None = None) -> str:
        return " ".join(sentences(comparison.notes_of(agents, env_id)))

    runs: list[Any] = [("id", "algo", "seed", *COSTS, *REPORT_COLUMNS)]
    scores: list[Any] = [("id", "agent", "runs", *columns("score", "normalized"), "notes")]
    for (env_id, agent), row in comparison.rows.items():
        runs += [
            (env_id, agent, run["seed"], *map(run.get, COSTS), *map(run["report"].get, REPORT_COLUMNS)) for run in row
        ]
        scores.append((env_id, agent, len(row), *numbers(*_scores(row)), notes([agent], env_id)))
    summary: list[Any] = [("suite", "agent", "runs", *columns(*METRICS), "notes")]
    for agent, each in comparison.aggregates.items():
        summary.append((comparison.title, agent, comparison.run_count(agent), *numbers(*each.values()), notes([agent])))
    pairs: list[Any] = [("suite", "agent", "over", *columns("probability"), "notes")]
    pairs += [
        (comparison.title, *pair, *numbers(each), notes([*pair])) for pair, each in comparison.improvements.items()
    ]
    tables = {"results.csv": runs, "scores.csv": scores, "summary.csv": summary, "improvement.csv": pairs}
    return {name: markup.csv_text(rows) for name, rows in tables.items()}


def _latex(comparison: Comparison) -> dict[str, str]:
    def tabular(blocks: list[Any], labels: int, marked: bool) -> str:
        return markup.latex(blocks, labels, f"* {MARKED}" * marked, [INTERVALS, *sentences(comparison.notes)])

    rows, marks = comparison.rows, {note.agent for note in comparison.notes if note.marks}
    ids = list(dict.fromkeys(env_id for env_id, _ in rows))
    agents = [agent for agent in comparison.all_agents if any((env_id, agent) in rows for env_id in ids)]
    blocks = []
    for start in range(0, max(len(agents), 1), AGENTS_ACROSS):
        some = agents[start : start + AGENTS_ACROSS]
        cells = [[_scores(rows[each, agent])[0] if (each, agent) in rows else None for agent in some] for each in ids]
        header = ["id", *(agent + " *" * (agent in marks) for agent in some)]
        blocks.append([header, *([env_id, *row] for env_id, row in zip(ids, cells, strict=True))])
    names = {agent: label(comparison, agent) for agent in comparison.agents}
    marked = any(agent != name for agent, name in names.items())
    summary = [(names[agent], *each.values()) for agent, each in comparison.aggregates.items()]
    pairs = [(names[agent], names[other], each) for (agent, other), each in comparison.improvements.items()]
    return {
        "scores.tex": tabular(blocks, 1, bool(marks)),
        "summary.tex": tabular([[("agent", *METRICS.values()), *summary]], 1, marked),
        "improvement.tex": tabular([[("agent", "over", "probability of improvement"), *pairs]], 2, marked),
    }
