"""The tables of a report. Each is built once, and then written in each format."""

from collections.abc import Sequence

import numpy as np

from raingym.evaluation.report import Report
from raingym.evaluation.statistics import Interval, mean_interval
from raingym.reports import caveats, latex, markup
from raingym.reports.cells import MARKED, Cell, Column, Estimate, Name, Row, Steps, Table
from raingym.reports.comparison import Comparison
from raingym.reports.grouping import agent_order
from raingym.reports.notes import Note, sentences
from raingym.runs.run import Run

MARKDOWN = "table.md"
METRICS = {"score": "score", "iqm": "IQM", "median": "median", "mean": "mean", "optimality_gap": "optimality gap"}
AGENTS_ACROSS = 4  # in LaTeX's table of scores
INTERVALS = (
    "Brackets hold 95% intervals. Those of the score and of each id are Student's t over training runs, or over "
    "episodes where an id has one run. The others are percentiles of a stratified bootstrap, and are too narrow with "
    "few runs."
)
_SUITE, _ID, _AGENT = Column("suite", None), Column("id", "id"), Column("agent", "agent")
_RUNS, _STEPS = Column("runs", "runs"), Column("steps", "steps", Steps)
_SCORES = Column("score", "score", Estimate), Column("normalized", "normalised", Estimate)


def files(comparison: Comparison) -> dict[str, bytes]:
    """Each table's file, by its name."""
    tables = {"summary": _summary(comparison), "improvement": _improvement(comparison), "scores": _scores(comparison)}
    if (also := _other_conditions(comparison)).rows:
        tables["also"] = also
    found = {MARKDOWN: _page(list(tables.values())).encode(), "results.csv": markup.csv_file(_each_run(comparison))}
    for name, table in tables.items():
        blocks = _agents_across(table) if name == "scores" else [table.for_reader()]
        found |= {f"{name}.csv": markup.csv_file(table), f"{name}.tex": latex.table(blocks, table.notes, INTERVALS)}
    return found


def mean_scores(reports: Sequence[Report]) -> tuple[Estimate | None, Estimate | None]:
    """The mean score and the mean normalised score of some runs."""

    def mean(values: list[float | None], over_episodes: Interval | None, digits: int) -> Estimate | None:
        if len(known := [each for each in values if each is not None]) < len(values):
            return None
        return Estimate(float(np.mean(known)), mean_interval(known) or over_episodes, digits)

    return (
        mean([report.mean_return for report in reports], reports[0].return_interval, 1),
        mean([report.normalized for report in reports], reports[0].normalized_interval, 2),
    )


def name_of(comparison: Comparison, agent: str, env_id: str | None = None) -> Name:
    """It is marked if the agent's score on an id, or else on the suite, is not comparable."""
    return Name(agent, any(note.marks for note in comparison.notes_of([agent], env_id)))


def steps_of(runs: Sequence[Run], is_rounded: bool = False) -> Steps | None:
    steps = [each for run in runs if not run.is_scripted and (each := caveats.length(run)) is not None]
    return Steps(min(steps), max(steps), is_rounded) if len(steps) == len(runs) else None


def _suite_notes(comparison: Comparison) -> list[Note]:
    return [note for note in comparison.notes if note.id in (None, *comparison.ids)]


def _summary(comparison: Comparison) -> Table:
    rows = []
    for agent, estimates in comparison.aggregates.items():
        runs = comparison.runs_of(agent, comparison.ids)
        cells = comparison.title, name_of(comparison, agent), len(runs), steps_of(runs, True), *estimates.values()
        rows.append(Row(cells, comparison.notes_of([agent])))
    columns = _SUITE, _AGENT, _RUNS, _STEPS, *(Column(key, title, Estimate) for key, title in METRICS.items())
    ids = f"The ids are {', '.join(comparison.ids)}. " if len(comparison.ids) > 1 else ""
    caption = f"{ids}Random play scores 0, and the expert scores 1."
    return Table(f"Normalised scores on {comparison.title}", columns, rows, _suite_notes(comparison), caption)


def _improvement(comparison: Comparison) -> Table:
    rows = [
        Row((comparison.title, *(name_of(comparison, each) for each in pair), chance), comparison.notes_of(pair))
        for pair, chance in comparison.improvements.items()
    ]
    columns = _SUITE, _AGENT, Column("over", "over"), Column("probability", "probability", Estimate)
    return Table(f"Probability of improvement on {comparison.title}", columns, rows, _suite_notes(comparison))


def _scores(comparison: Comparison) -> Table:
    def mean(seconds: list[float | None]) -> float | None:
        return sum(filter(None, seconds)) / len(seconds) if all(seconds) else None

    rows = []
    for env_id, agent in _with_unfinished(comparison):
        figures: tuple[Cell, ...] = (None,) * 5
        if runs := comparison.rows.get((env_id, agent), []):
            clocks = mean([run.cpu_seconds for run in runs]), mean([run.wall_seconds for run in runs])
            figures = *mean_scores([run.report for run in runs]), steps_of(runs), *clocks
        reasons = "; ".join(dict.fromkeys(run.reason for run in comparison.unfinished.get((env_id, agent), ())))
        cells = env_id, name_of(comparison, agent, env_id), len(runs), *figures, reasons or None
        rows.append(Row(cells, comparison.notes_of([agent], env_id)))
    last = Column("cpu_seconds", "CPU s"), Column("wall_seconds", "wall s"), Column("failure", "no result because")
    return Table("Scores on each id", (_ID, _AGENT, _RUNS, *_SCORES, _STEPS, *last), rows, comparison.notes)


def _with_unfinished(comparison: Comparison) -> list[tuple[str, str]]:
    """Each id and agent that has a row. An agent with no finished run comes last among those of its id."""
    keys = list(dict.fromkeys([*comparison.rows, *comparison.unfinished]))
    ids = [env_id for env_id, _ in keys]
    return sorted(keys, key=lambda key: ids.index(key[0]))


def _other_conditions(comparison: Comparison) -> Table:
    """A row for each condition of a sweep's `--also`."""
    rows = []
    for (env_id, agent), runs in comparison.rows.items():
        for condition in dict.fromkeys(name for run in runs for name in run.also):
            reports = [run.also[condition] for run in runs if condition in run.also]
            notes = (note for each in reports for note in caveats.of_report(each))
            marks = [note._replace(agent=f"{agent} with {condition}", id=env_id) for note in notes if note.marks]
            cells = env_id, Name(agent, bool(marks)), condition, len(reports), *mean_scores(reports)
            rows.append(Row(cells, [*marks, *comparison.notes_of([agent], env_id)]))
    columns = _ID, _AGENT, Column("condition", "also scored with"), _RUNS, *_SCORES
    return Table("Scores under other conditions", columns, rows, [note for row in rows for note in row.notes])


def _each_run(comparison: Comparison) -> Table:
    costs = "seed", "steps", "cpu_seconds", "wall_seconds"
    figures = "mean_return", "normalized", "success_rate", "on_protocol", "rules"
    rows = []
    for env_id, agent in _with_unfinished(comparison):
        notes = comparison.notes_of([agent], env_id)
        for run in comparison.rows.get((env_id, agent), ()):
            cells = *(getattr(run, key) for key in costs), *(getattr(run.report, key) for key in figures)
            rows.append(Row((env_id, agent, *cells, run.track_name, None), notes))
        for begun in comparison.unfinished.get((env_id, agent), ()):
            rows.append(Row((env_id, agent, begun.seed, *[None] * (len(costs) + len(figures)), begun.reason), notes))
    keys = "id", "algo", *costs, *figures, "track", "failure"
    return Table("Runs", tuple(Column(key, key) for key in keys), rows, [])


def _agents_across(scores: Table) -> list[list[list[Cell]]]:
    """The scores with a row for each id, as a paper has them. Agents that do not fit across a page begin a block."""
    cells: dict[tuple[Cell, str], Cell] = {}
    for env_id, name, _, score, *_ in (row.cells for row in scores.rows):
        assert isinstance(name, Name)
        cells[env_id, name.text] = score or "no result"
    marked = {note.agent for note in scores.notes if note.marks}
    ids, agents = dict.fromkeys(env_id for env_id, _ in cells), sorted({agent for _, agent in cells}, key=agent_order)
    blocks: list[list[list[Cell]]] = []
    for start in range(0, len(agents), AGENTS_ACROSS):
        some = agents[start : start + AGENTS_ACROSS]
        rows = ([env_id, *(cells.get((env_id, agent)) for agent in some)] for env_id in ids)
        blocks.append([["id", *(Name(agent, agent in marked) for agent in some)], *rows])
    return blocks


def _page(tables: list[Table]) -> str:
    """Every table that has rows, and then the notes on all of them."""
    notes: list[Note] = [note for table in reversed(tables) for note in table.notes]
    parts = [markup.markdown_section(table) for table in tables if table.rows]
    parts += ["## Notes\n", INTERVALS + "\n"]
    if any(note.marks for note in notes):
        parts.append(f"\\* {MARKED}\n")
    if notes:
        parts.append("".join(f"- {markup.markdown_text(sentence)}\n" for sentence in sentences(notes)))
    return "\n".join(parts)
