"""Learning curves and the performance profile."""

import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from raingym.checks import counted
from raingym.evaluation.protocol import anchors
from raingym.evaluation.statistics import mean_interval, performance_profile
from raingym.files import publish

CURVES = {
    "steps": ("curves_steps.png", "environment steps"),
    "cpu_seconds": ("curves_cpu.png", "CPU seconds"),
    "wall_seconds": ("curves_wall.png", "wall-clock seconds"),
}
PROFILE = "profile.png"
# Okabe and Ito's palette, which stays distinct with colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
LINES = ("-", "-.", (0, (5, 1)))  # for when the colours run out
LEVELS: dict[str, Any] = {"random": ":", "expert": "--"}  # and their lines' styles
COLUMNS, PANEL, DPI, BAND = 4, (3.3, 2.6), 110, 0.2
POINTS = 200  # on an axis

Styles = dict[str, dict[str, Any]]  # by algorithm
Groups = dict[tuple[str, str], list[dict[str, Any]]]


def draw(groups: Groups, scores: dict[str, list[np.ndarray]], out: Path) -> None:
    """`scores` has each learner's normalised scores, by id and run, for the ids that have them."""
    looks = itertools.cycle({"color": colour, "linestyle": line} for line in LINES for colour in COLOURS)
    styles = dict(zip(scores, looks, strict=False))
    curves = {key: kept for key, runs in groups.items() if (kept := [run for run in runs if run["curve"]])}
    if curves:
        for axis, (name, label) in CURVES.items():
            _save(_curves(curves, styles, axis, label), out / name)
    if normalized := {algo: by_id for algo, by_id in scores.items() if by_id}:
        _save(_profile(normalized, styles), out / PROFILE)


def _save(figure: Figure, path: Path) -> None:
    with publish(path) as draft:
        figure.savefig(draft, format="png", dpi=DPI)


def mean_curve(runs: list[dict[str, Any]], axis: str) -> np.ndarray:
    """Four rows: places on the axis, the runs' mean there, and its interval. A run that has ended keeps its score."""
    curves = [np.array([(point[axis], point["mean_return"]) for point in run["curve"]]).T for run in runs]
    places = np.linspace(min(x[0] for x, _ in curves), max(x[-1] for x, _ in curves), POINTS)
    scores = np.array([np.interp(places, x, y) for x, y in curves]).T
    intervals = np.array([mean_interval(each) or (each[0], each[0]) for each in scores])
    return np.array([places, scores.mean(axis=1), *intervals.T])


def _curves(groups: Groups, styles: Styles, axis: str, label: str) -> Figure:
    ids = list(dict.fromkeys(env_id for env_id, _ in groups))
    rows = math.ceil(len(ids) / COLUMNS)
    columns = math.ceil(len(ids) / rows)
    figure = Figure(figsize=(max(columns, 2) * PANEL[0], rows * PANEL[1] + 0.7), layout="constrained")
    panels = {env_id: figure.add_subplot(rows, columns, 1 + index) for index, env_id in enumerate(ids)}
    for (env_id, algo), runs in groups.items():
        _band(panels[env_id], *mean_curve(runs, axis), **styles[algo])
    drawn: set[str] = set()
    for env_id, panel in panels.items():
        title, levels = _conditions(
            env_id, [run for (each, _), runs in groups.items() if each == env_id for run in runs]
        )
        for name, level in levels.items():
            panel.axhline(level, color="gray", linestyle=LEVELS[name], linewidth=1)
        drawn |= levels.keys()
        panel.set(title=title, xlabel=label, xlim=(0, None))
        panel.xaxis.set(major_formatter=EngFormatter(sep=""), major_locator=MaxNLocator(5))
    keys = [Line2D([], [], label=algo, **style) for algo, style in styles.items() if any(algo == a for _, a in groups)]
    keys += [Line2D([], [], color="gray", linestyle=LEVELS[name], label=name) for name in LEVELS if name in drawn]
    figure.legend(handles=keys, loc="outside upper center", ncols=min(len(keys), 2 * max(columns, 2)), frameon=False)
    figure.supylabel("validation score (mean, 95% interval)", fontsize="medium")
    return figure


def _conditions(env_id: str, runs: list[dict[str, Any]]) -> tuple[str, dict[str, float]]:
    """A panel's title, and the scores of random and the expert if they were measured as these runs were."""
    split, *others = {run["report"].get("split") for run in runs}
    if others or not all(run["report"]["on_protocol"] for run in runs):
        return f"{env_id}, other settings", {}
    return f"{env_id}, split {split}" if split else env_id, anchors(env_id, split) or {}


def _profile(scores: dict[str, list[np.ndarray]], styles: Styles) -> Figure:
    everything = np.concatenate([runs for by_id in scores.values() for runs in by_id])
    thresholds = np.linspace(min(0, everything.min()) - 0.02, max(1, everything.max()) + 0.05, POINTS)
    figure = Figure(figsize=(6.6, 3.8), layout="constrained")
    panel = figure.add_subplot()
    for algo, by_id in scores.items():
        label = f"{algo} ({counted(len(by_id), 'id')})"
        _band(panel, thresholds, *performance_profile(by_id, thresholds), label=label, **styles[algo])
    panel.set(xlabel="normalised score (random 0, expert 1)", ylabel="share of runs above it", ylim=(-0.02, 1.02))
    panel.set_title("Performance profile, with 95% bootstrap bands")
    panel.legend(frameon=False, loc="lower left")
    return figure


def _band(panel: Any, *rows: np.ndarray, color: str, **line: Any) -> None:
    places, middle, low, high = rows
    panel.plot(places, middle, color=color, **line)
    panel.fill_between(places, low, high, color=color, alpha=BAND, linewidth=0)
    panel.spines[["top", "right"]].set_visible(False)
