"""What a sweep leaves for its reader: the raw results, a table and the plots."""

import csv
import io
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from raingym import games
from raingym.benchmark.statistics import Interval, interquartile_mean, mean_interval
from raingym.container import FormatError
from raingym.files import write_atomically
from raingym_agents.sweeps.sweep import ALGOS, SCRIPTED
from raingym_agents.training import records

RESULTS, SUMMARY, TABLE = "results.json", "results.csv", "table.md"
RUN_COLUMNS = ("id", "algo", "seed", "steps", "cpu_seconds", "wall_seconds")
REPORT_COLUMNS = ("mean_return", "normalized", "success_rate", "on_protocol")

Result = dict[str, Any]
Groups = dict[tuple[str, str], list[Result]]  # by id and algorithm


def write(results: list[Result], out: Path) -> str:
    """Write all of it into `out`, and return the table."""
    from raingym_agents.sweeps import plots

    groups = grouped(results)
    text = table(groups)
    out.mkdir(parents=True, exist_ok=True)
    records.write(out / RESULTS, "results", {"runs": results}, indent=None)
    write_atomically(out / SUMMARY, _summary(groups).encode())
    write_atomically(out / TABLE, text.encode())
    plots.draw(groups, {algo: normalized_scores(groups, algo) for algo in learners(groups)}, out)
    return text


def read(path: Path) -> list[Result]:
    """The runs in a results.json."""
    results = records.read(path, "results", ("runs",))["runs"]
    try:
        groups = grouped(results)
        table(groups), _summary(groups)
        [float(point[key]) for run in results for point in run["curve"] for key in (*RUN_COLUMNS[3:], "mean_return")]
    except (KeyError, TypeError, ValueError, IndexError) as problem:
        raise FormatError(f"{path} is damaged: a run lacks a value, or has a wrong one ({problem})") from None
    return results


def grouped(results: list[Result]) -> Groups:
    groups = defaultdict(list)
    for run in sorted(results, key=lambda run: (games.IDS.index(run["id"]), ALGOS.index(run["algo"]), run["seed"])):
        groups[run["id"], run["algo"]].append(run)
    return dict(groups)


def learners(groups: Groups) -> list[str]:
    return [algo for algo in ALGOS if algo not in SCRIPTED and any(algo == each for _, each in groups)]


def normalized_scores(groups: Groups, algo: str) -> list[np.ndarray]:
    """For each id that the algorithm ran on, one score for each run."""
    return [np.array(_values(runs, "normalized")) for (_, each), runs in groups.items() if each == algo]


def table(groups: Groups) -> str:
    """Markdown: a row for each id and algorithm, then one for each algorithm across its ids."""
    header = ("id", "agent", "runs", "score", "normalised", "steps", "CPU s", "wall s")
    text = _markdown(header, [_row(env_id, algo, runs) for (env_id, algo), runs in groups.items()])
    overall = []
    for algo in learners(groups):
        scores = normalized_scores(groups, algo)
        overall.append((algo, len(scores), sum(map(len, scores)), _cell(*interquartile_mean(scores), digits=2)))
    if overall:
        text += "\n" + _markdown(("agent", "ids", "runs", "normalised interquartile mean"), overall)
    text += "\nBrackets hold 95% intervals: over training runs, or over episodes where there is one run.\n"
    reasons = {reason for runs in groups.values() for run in runs for reason in run["report"]["off_protocol"]}
    return text + (f"\n\\* Off-protocol: {'; '.join(sorted(reasons))}.\n" if reasons else "")


def _row(env_id: str, algo: str, runs: list[Result]) -> tuple[Any, ...]:
    cells = []
    for key, own_interval, digits in (("mean_return", "return_interval", 1), ("normalized", "normalized_interval", 2)):
        values = _values(runs, key)
        cells.append(_cell(float(np.mean(values)), mean_interval(values) or runs[0]["report"][own_interval], digits))
    costs = ("" if algo in SCRIPTED else f"{np.mean([run[key] for run in runs]):,.0f}" for key in RUN_COLUMNS[3:])
    mark = "" if all(_values(runs, "on_protocol")) else " \\*"
    return env_id, algo + mark, len(runs), *cells, *costs


def _values(runs: list[Result], key: str) -> list[Any]:
    return [run["report"][key] for run in runs]


def _cell(value: float, interval: Interval | None, digits: int) -> str:
    return f"{value:z.{digits}f}" + (f" [{interval[0]:z.{digits}f}, {interval[1]:z.{digits}f}]" if interval else "")


def _markdown(header: tuple[str, ...], rows: list[tuple[Any, ...]]) -> str:
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in cells)


def _summary(groups: Groups) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow((*RUN_COLUMNS, *REPORT_COLUMNS))
    for run in (run for runs in groups.values() for run in runs):
        writer.writerow([*(run[key] for key in RUN_COLUMNS), *(run["report"][key] for key in REPORT_COLUMNS)])
    return text.getvalue()
