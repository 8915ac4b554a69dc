"""The learning curves: each id's score against steps or time, and the suite's headline against steps."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from raingym.evaluation import statistics
from raingym.reports import baselines, figures
from raingym.reports.cells import Name
from raingym.reports.comparison import Comparison
from raingym.reports.grouping import Rows, by_id
from raingym.reports.tables import name_of
from raingym.runs.run import Run

AXES = {
    "steps": ("curves_steps", "environment steps"),
    "cpu_seconds": ("curves_cpu", "CPU seconds"),
    "wall_seconds": ("curves_wall", "wall-clock seconds"),
}
LEVELS: dict[Name, figures.Style] = {
    Name("random play"): {"color": "#888888", "linestyle": ":", "linewidth": 0.8},
    Name("the expert"): {"color": "#555555", "linestyle": "--", "linewidth": 0.8},
}
COLUMNS, POINTS = 3, 200  # of panels, and along an axis
UNLIKE_BUDGETS = 4  # where one agent has run this many times as long as another, a figure's axes are logarithmic


def draw(comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    """Each figure in which the caller has a curve, or each of ours if the report is only of our runs."""
    is_ours = all(comparison.is_published(agent) for _, agent in comparison.rows)
    for axis, (name, _) in AXES.items():
        rows = {key: kept for key, row in comparison.rows.items() if (kept := [run for run in row if _has(run, axis)])}
        if any(is_ours or not comparison.is_published(agent) for _, agent in rows):
            yield name, _each_id(comparison, rows, axis)
    whole = [agent for agent in comparison.agents if all(map(_is_scaled, comparison.runs_of(agent, comparison.ids)))]
    if any(is_ours or not comparison.is_published(agent) for agent in whole):
        yield "curves_score", _headline(comparison, whole)


def mean_curve(runs: Sequence[Run], axis: str, is_log: bool = False) -> np.ndarray:
    """Four rows: places on the axis, the runs' mean there, and its interval, which stays above 0 if the scores do."""
    places, scores = _on_one_axis(runs, axis, is_log)
    low, high = np.array([statistics.mean_interval(each) or (each[0], each[0]) for each in scores.T]).T
    return np.array([places, scores.mean(axis=0), low.clip(0) if scores.min() >= 0 else low, high])


def headline_curve(rows: Sequence[Sequence[Run]], is_log: bool = False) -> np.ndarray:
    """Four rows: steps, the headline there, and its interval. A curve has its own episodes' anchors if it can."""
    runs = [run for row in rows for run in row]
    places, scores = _on_one_axis(runs, "steps", is_log)
    random, expert = np.array([baselines.curve_anchors(run) or run.report.anchors for run in runs]).T
    starts = np.cumsum([len(row) for row in rows[:-1]], dtype=int)
    headlines = [statistics.headline(np.split((each - random) / (expert - random), starts)) for each in scores.T]
    return np.array([places, *np.transpose(headlines)])


def _on_one_axis(runs: Sequence[Run], axis: str, is_log: bool) -> tuple[np.ndarray, np.ndarray]:
    """Places from where every run has begun, and each run's score there. A run that has ended keeps its score."""
    curves = []
    for run in runs:
        # On a logarithmic axis, the line from the untrained policy would look like a slow start.
        points = [point for point in run.curve if not is_log or (point.steps and getattr(point, axis))] or run.curve
        curves.append(np.array([(getattr(point, axis), point.mean_return) for point in points]).T)
    first, last = max(x[0] for x, _ in curves), max(x[-1] for x, _ in curves)
    places = np.geomspace(first, last, POINTS) if is_log and first else np.linspace(first, last, POINTS)
    return places, np.array([np.interp(places, x, y) for x, y in curves])


def _has(run: Run, axis: str) -> bool:
    return bool(run.curve) and all(getattr(point, axis) is not None for point in run.curve)


def _is_scaled(run: Run) -> bool:
    return bool(run.curve and run.report.anchors)


def _end(runs: Sequence[Run], axis: str) -> float:
    return max(getattr(run.curve[-1], axis) for run in runs)


def _are_unlike(ends: Sequence[float]) -> bool:
    return 0 < UNLIKE_BUDGETS * min(ends) < max(ends)


def _each_id(comparison: Comparison, rows: Rows, axis: str) -> Figure:
    panels = by_id(rows)
    levels = {env_id: _levels([run for row in here.values() for run in row]) for env_id, here in panels.items()}
    is_log = any(_are_unlike([_end(row, axis) for row in here.values()]) for here in panels.values())
    styles, keys = figures.styles(comparison), {}
    for agent in comparison.all_agents:
        if marks := [name_of(comparison, agent, env_id).is_marked for env_id in panels if agent in panels[env_id]]:
            keys[figures.label(comparison, agent, with_steps=False)._replace(is_marked=any(marks))] = styles[agent]
    down = math.ceil(len(panels) / COLUMNS)
    across = math.ceil(len(panels) / down)
    figure = figures.with_legend(comparison, max(1.75 * down, 2.4), keys | (LEVELS if any(levels.values()) else {}))
    for place, (env_id, here) in enumerate(panels.items()):
        panel = figure.add_subplot(down, across, 1 + place, title=env_id)
        for agent, row in here.items():
            figures.band(panel, mean_curve(row, axis, is_log), styles[agent])
        scores = [point.mean_return for row in here.values() for run in row for point in run.curve]
        _finish(panel, axis, is_log, scores, levels[env_id])
        panel.set_ylabel("score (mean, 95% band)" if place % across == 0 else "")
    return figure


def _headline(comparison: Comparison, agents: list[str]) -> Figure:
    runs = {agent: comparison.runs_of(agent, comparison.ids) for agent in agents}
    is_log, styles = _are_unlike([_end(each, "steps") for each in runs.values()]), figures.styles(comparison)
    is_exact = all(baselines.curve_anchors(run) for each in runs.values() for run in each)
    keys = {figures.label(comparison, agent): styles[agent] for agent in agents}
    figure = figures.with_legend(comparison, 2.8, keys | (LEVELS if is_exact else {}))
    panel, scores = figure.add_subplot(ylabel=f"score on {comparison.title} (95% band)"), []
    for agent in agents:
        curve = headline_curve([comparison.rows[env_id, agent] for env_id in comparison.ids], is_log)
        figures.band(panel, curve, styles[agent])
        scores += [*curve[1], *np.minimum(curve[3], 1.25 * curve[1].max())]
    _finish(panel, "steps", is_log, scores, [(0, 1)] if is_exact else [])
    panel.set_xlabel("environment steps on each id")
    return figure


def _levels(runs: list[Run]) -> list[tuple[float, float]]:
    """What random play and the expert score on the episodes of these curves. None, unless that is known of them all."""
    known = [ends for run in runs if (ends := baselines.curve_anchors(run))]
    return known if len(known) == len(runs) else []


def _finish(panel: Axes, axis: str, is_log: bool, scores: list[float], levels: list[tuple[float, float]]) -> None:
    """Where curves are of different episodes, a level is a strip. The scores set the height, and no wide band does."""
    for style, level in zip(LEVELS.values(), zip(*levels, strict=True), strict=False):
        for score in {min(level), max(level)}:
            panel.axhline(score, **style)
        panel.axhspan(min(level), max(level), color=style["color"], alpha=0.12, linewidth=0)
    heights = [0, *scores, *(score for ends in levels for score in ends)]
    margin = 0.05 * (max(heights) - min(heights) or 1)
    panel.set(ylim=(min(heights) - margin / 2, max(heights) + margin), xlabel=AXES[axis][1])
    if is_log:
        panel.set_xscale("log")
        low, high = panel.get_xlim()
        panel.xaxis.set_major_locator(LogLocator(subs=(1, 3) if high < 50 * low else (1,)))
        panel.xaxis.set_minor_formatter(NullFormatter())
    else:
        panel.set_xlim(left=0)
        panel.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    panel.xaxis.set_major_formatter(EngFormatter(sep="") if panel.get_xlim()[1] > 1000 else "{x:g}")
