"""What a sweep leaves for its reader: the raw results, a table and the plots."""

import csv
import dataclasses
import html
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from raingym import games, schema
from raingym.checks import counted
from raingym.evaluation.statistics import Interval, interquartile_mean, mean_interval
from raingym.files import writable_folder, write_atomically
from raingym_agents.training.recipes import algos
from raingym_agents.training.runs import advice, results, run_files
from raingym_agents.training.runs.results import Result, plan_of

RESULTS, SUMMARY, TABLE = "results.json", "results.csv", "table.md"
RUN_COLUMNS = ("id", "algo", "seed", "steps", "cpu_seconds", "wall_seconds")
REPORT_COLUMNS = ("mean_return", "normalized", "success_rate", "on_protocol")
OFF_PROTOCOL = " \\*"

Groups = dict[tuple[str, str], list[Result]]  # the table's rows, by id and agent: "ppo", "ppo-long" or "ppo (2)"


def write(runs: list[Result], out: Path) -> str:
    """Write all of it into `out`, and return the table."""
    from raingym_agents.sweeps import plots

    groups = grouped(runs)
    text, out = table(groups), writable_folder(out)
    run_files.write(out / RESULTS, "results", {"runs": _distinct(runs)}, indent=None)
    write_atomically(out / SUMMARY, _summary(groups).encode())
    write_atomically(out / TABLE, text.encode())
    plots.draw(groups, {agent: normalized_scores(groups, agent) for agent in learners(groups)}, out)
    return text


def read(path: Path) -> list[Result]:
    """The runs in a results.json."""
    document, runs = run_files.read(path, "results"), []
    with schema.checking(path):
        if not isinstance(document["runs"], list) or not document["runs"]:
            raise ValueError("It holds no list of runs")
    for number, run in enumerate(document["runs"], 1):
        with schema.checking(f"Run {number} in {path}"):
            runs.append(results.checked(run))
    return runs


def grouped(runs: list[Result]) -> Groups:
    """Only runs with one recipe share a row. Any other recipe for that id and algorithm has a numbered row."""
    rows: dict[tuple[str, str], dict[str, list[Result]]] = {}
    for run in sorted(_distinct(runs), key=_place_in_table):
        rows.setdefault((run["id"], plan_of(run).agent), {}).setdefault(_recipe(run), []).append(run)
    return {
        (env_id, agent + f" ({number})" * (number > 1)): alike
        for (env_id, agent), by_recipe in rows.items()
        for number, alike in enumerate(by_recipe.values(), 1)
    }


def _place_in_table(run: Result) -> tuple[int, ...]:
    return games.ids().index(run["id"]), *_place_of_agent(run), run["seed"]


def _place_of_agent(run: Result) -> tuple[int, int]:
    return algos.ALL.index(run["algo"]), algos.BUDGETS.index(plan_of(run).budget)


def _distinct(runs: list[Result]) -> list[Result]:
    """A run counts once, however many copies of it there are."""
    first: dict[tuple[str, str], Result] = {}
    for run in runs:
        first.setdefault((plan_of(run).name, _recipe(run)), run)
    return list(first.values())


def _recipe(run: Result) -> str:
    return json.dumps(run["recipe"], sort_keys=True)


def learners(groups: Groups) -> list[str]:
    firsts = {agent: runs[0] for (_, agent), runs in groups.items() if runs[0]["algo"] not in algos.SCRIPTED}
    return sorted(firsts, key=lambda agent: _place_of_agent(firsts[agent]))


def normalized_scores(groups: Groups, agent: str) -> list[np.ndarray]:
    """For each id that has anchors and that the agent ran on, one score for each run."""
    by_id = (_values(runs, "normalized") for (_, each), runs in groups.items() if each == agent)
    return [np.array(scores) for scores in by_id if None not in scores]


def table(groups: Groups) -> str:
    """Markdown: a row for each id and agent, then one for each learner across its ids, then what to beware of."""
    header = ("id", "agent", "runs", "score", "normalised", "steps", "CPU s", "wall s")
    text = markdown(header, [_row(env_id, agent, runs) for (env_id, agent), runs in groups.items()])
    overall = []
    for agent in learners(groups):
        if by_id := normalized_scores(groups, agent):
            runs = [run for (_, each), row in groups.items() if each == agent for run in row]
            mark = _mark([run for run in runs if run["report"]["normalized"] is not None])
            overall.append((agent + mark, len(by_id), sum(map(len, by_id)), _cell(*interquartile_mean(by_id), 2)))
    if overall:
        text += "\n" + markdown(("agent", "ids", "runs", "normalised interquartile mean"), overall)
    if others := [each for (env_id, agent), runs in groups.items() for each in _other_rows(env_id, agent, runs)]:
        text += "\n" + markdown(("id", "agent", "also scored with", *header[2:5]), others)
    text += "\nBrackets hold 95% intervals: over training runs, or over episodes where there is one run.\n"
    reports = (each for runs in groups.values() for run in runs for each in (run["report"], *_others(run).values()))
    if reasons := {reason for each in reports for reason in each["off_protocol"]}:
        text += f"\n\\* Off-protocol: {_as_text('; '.join(sorted(reasons)))}.\n"
    if notes := [note for row in groups for note in _notes(groups, *row)]:
        text += "\n" + "".join(f"- {_as_text(note)}.\n" for note in notes)
    return text


def _notes(groups: Groups, env_id: str, agent: str) -> list[str]:
    runs, notes = groups[env_id, agent], []
    plan = plan_of(runs[0])
    if agent != plan.agent:
        first = dataclasses.replace(plan_of(groups[env_id, plan.agent][0]), seed=plan.seed)
        notes.append(f"its recipe has {'; '.join(plan.differences(first))}")
    notes += advice.on_scoring(plan)
    if stuck := sum(map(advice.stayed_random, runs)):
        notes.append(f"{counted(stuck, 'run')} stayed at or near random's level. {advice.better_way(plan)}")
    return [f"{agent} on {env_id}: {note}" for note in notes]


def _row(env_id: str, agent: str, runs: list[Result]) -> tuple[Any, ...]:
    trained = runs[0]["algo"] not in algos.SCRIPTED
    costs = (f"{np.mean([run[key] for run in runs]):,.0f}" * trained for key in RUN_COLUMNS[3:])
    return _as_text(env_id), agent + _mark(runs), len(runs), *scores(runs), *costs


def _other_rows(env_id: str, agent: str, runs: list[Result]) -> Iterator[tuple[Any, ...]]:
    for name in dict.fromkeys(name for run in runs for name in _others(run)):
        scored = [{"report": _others(run)[name]} for run in runs if name in _others(run)]
        yield _as_text(env_id), agent + _mark(scored), _as_text(name), len(scored), *scores(scored)


def _others(run: Result) -> dict[str, Any]:
    return run.get("also", {})


def scores(runs: list[Result]) -> tuple[str, str]:
    """The runs' mean score and their mean normalised score, each with its interval."""
    return _mean(runs, "mean_return", "return_interval", 1), _mean(runs, "normalized", "normalized_interval", 2)


def _mean(runs: list[Result], key: str, own_interval: str, digits: int) -> str:
    if None in (values := _values(runs, key)):
        return ""
    return _cell(float(np.mean(values)), mean_interval(values) or runs[0]["report"][own_interval], digits)


def _mark(runs: list[Result]) -> str:
    return "" if all(_values(runs, "on_protocol")) else OFF_PROTOCOL


def _values(runs: list[Result], key: str) -> list[Any]:
    return [run["report"][key] for run in runs]


def _as_text(text: str) -> str:
    """Markdown that shows just these characters. An underscore inside a word needs no escape."""
    return re.sub(r"[\\`*~|$]|](?=[(\[])|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", html.escape(text, quote=False))


def _cell(value: float, interval: Interval | None, digits: int) -> str:
    return f"{value:z.{digits}f}" + (f" [{interval[0]:z.{digits}f}, {interval[1]:z.{digits}f}]" if interval else "")


def markdown(header: tuple[str, ...], rows: list[tuple[Any, ...]]) -> str:
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in cells)


def _summary(groups: Groups) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow((*RUN_COLUMNS, *REPORT_COLUMNS))
    for row, runs in groups.items():
        for run in runs:
            writer.writerow([*row, *map(run.get, RUN_COLUMNS[2:]), *map(run["report"].get, REPORT_COLUMNS)])
    return text.getvalue()
