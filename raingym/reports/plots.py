"""The plots of a report: the aggregates, the probabilities of improvement, the profile and the learning curves."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter

from raingym.evaluation.statistics import mean_interval, performance_profile
from raingym.files import publish
from raingym.reports.comparison import Comparison, Estimate
from raingym.reports.grouping import BASELINES
from raingym.reports.tables import MARKED, METRICS, label
from raingym.runs.run_schema import Run, anchors_of

CURVES = {
    "steps": ("curves_steps", "environment steps"),
    "cpu_seconds": ("curves_cpu", "CPU seconds"),
    "wall_seconds": ("curves_wall", "wall-clock seconds"),
}
# Okabe and Ito's palette, which stays distinct with colour blindness. The dashes do so in gray print.
COLOURS = ("#D55E00", "#009E73", "#CC79A7", "#E69F00", "#000000")
DASHES = ("-", (0, (5, 1)), (0, (3, 1, 1, 1)), (0, (1, 1)))
BASELINE_STYLES: dict[str, dict[str, Any]] = {
    "random": {"color": "#999999", "linestyle": ":"},
    "greedy": {"color": "#999999", "linestyle": "-"},
    "expert": {"color": "#666666", "linestyle": "--"},
    "planner": {"color": "#444444", "linestyle": "-."},
    "ppo": {"color": "#56B4E9", "linestyle": (0, (2, 1))},
    "ppo-long": {"color": "#0072B2", "linestyle": (0, (6, 1, 1, 1))},
}
SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.2,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "text.usetex": False,
}
FORMATS: dict[str, dict[str, Any]] = {"png": {"dpi": 200}, "pdf": {"metadata": {"CreationDate": None}}}
WIDTH, COLUMNS, BAND = 6.5, 3, 0.2  # the width is in inches: that of a page's text
POINTS = 200  # on an axis
UNLIKE_BUDGETS = 30  # where one agent has run this many times as long as another, the axis is logarithmic

Styles = dict[str, dict[str, Any]]  # by agent


def draw(comparison: Comparison, out: Path) -> list[Path]:
    """Write each plot that the runs allow, in each format, and return the files."""
    written = []
    with matplotlib.rc_context(SETTINGS):
        for name, figure in _figures(comparison):
            for suffix, options in FORMATS.items():
                written.append(out / f"{name}.{suffix}")
                with publish(written[-1]) as draft:
                    figure.savefig(draft, format=suffix, **options)
                figure.set_layout_engine("none")  # the layout is most of the cost, and holds for the next format
    return written


def _figures(comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    pairs = zip(itertools.cycle(COLOURS), itertools.cycle(DASHES))
    looks = ({"color": colour, "linestyle": dashes} for colour, dashes in pairs)
    styles = {agent: BASELINE_STYLES[agent] if agent in BASELINES else next(looks) for agent in comparison.all_agents}
    if comparison.agents:
        yield "summary", _summary(comparison, styles)
        yield "profile", _profile(comparison, styles)
    if comparison.improvements:
        yield "improvement", _improvement(comparison, styles)
    is_ours = all(comparison.is_published(agent) for _, agent in comparison.rows)
    for axis, (name, axis_label) in CURVES.items():
        rows = {
            key: kept for key, row in comparison.rows.items() if (kept := [each for each in row if _has(each, axis)])
        }
        if any(is_ours or not comparison.is_published(agent) for _, agent in rows):
            yield name, _curves(comparison, rows, styles, axis, axis_label)


def _has(run: Run, axis: str) -> bool:
    return bool(run["curve"]) and all(axis in point for point in run["curve"])


def _figure(height: float, labels: list[str], margin: float = 0) -> Figure:
    """Long labels beside the panels widen it, and a marked one adds the footnote."""
    widest = max(map(len, labels), default=0) * margin
    figure = Figure(figsize=(WIDTH + max(0, widest - 2), height), layout="constrained")
    if any(each.endswith(" *") or " * " in each for each in labels):
        figure.supxlabel(f"* {MARKED}", fontsize="small", x=0.01, ha="left")
    return figure


def _intervals(panel: Any, labels: list[str], estimates: list[Estimate], colours: list[str]) -> None:
    for place, (estimate, colour) in enumerate(zip(estimates, colours, strict=True)):
        if estimate.interval:
            low, high = estimate.interval
            panel.barh(place, high - low, 0.6, left=low, color=colour, alpha=0.6)
        panel.plot([estimate.value] * 2, [place - 0.3, place + 0.3], color="black", solid_capstyle="butt")
    panel.use_sticky_edges = False
    panel.set(yticks=range(len(labels)), yticklabels=labels, ylim=(len(labels) - 0.4, -0.6), axisbelow=True)
    panel.tick_params(left=False)
    panel.spines["left"].set_visible(False)
    panel.grid(color="#E8E8E8", linewidth=0.6)


def _summary(comparison: Comparison, styles: Styles) -> Figure:
    agents = comparison.agents
    labels = [label(comparison, agent) for agent in agents]
    figure = _figure(0.9 + 0.22 * len(agents), labels, 0.07)
    for panel, (metric, title) in zip(figure.subplots(1, len(METRICS), sharey=True), METRICS.items(), strict=True):
        estimates = [comparison.aggregates[agent][metric] for agent in agents]
        _intervals(panel, labels, estimates, [styles[agent]["color"] for agent in agents])
        panel.set_title(title)
        panel.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    figure.suptitle(f"Normalised score on {comparison.title}, with 95% intervals", fontsize="medium")
    return figure


def _improvement(comparison: Comparison, styles: Styles) -> Figure:
    pairs = comparison.improvements
    labels = [f"{label(comparison, agent)}  over  {label(comparison, other)}" for agent, other in pairs]
    figure = _figure(0.7 + 0.2 * len(pairs), labels, 0.06)
    panel = figure.add_subplot()
    _intervals(panel, labels, list(pairs.values()), [styles[agent]["color"] for agent, _ in pairs])
    panel.axvline(0.5, color="gray", linestyle=":")
    panel.set(xlim=(-0.02, 1.02), xlabel=f"probability of improvement on {comparison.title}, with 95% intervals")
    return figure


def _profile(comparison: Comparison, styles: Styles) -> Figure:
    """Random and the expert are left out beside other agents, since they are 0 and 1 by definition."""
    agents = [agent for agent in comparison.agents if agent not in ("random", "expert")] or comparison.agents
    everything = np.concatenate([runs for agent in agents for runs in comparison.scores(agent)])
    thresholds = np.linspace(min(0, everything.min()) - 0.02, max(1, everything.max()) + 0.05, 2 * POINTS)
    keys = {label(comparison, agent): styles[agent] for agent in agents}
    figure = _with_legend(2.8, keys)
    panel = figure.add_subplot()
    for agent in agents:
        share, *ends = performance_profile(comparison.scores(agent), thresholds)
        _band(panel, thresholds, share, *(ends if comparison.has_intervals(agent) else (share, share)), **styles[agent])
    panel.set(xlabel=f"normalised score on {comparison.title} (random 0, expert 1)", xlim=thresholds[[0, -1]])
    panel.set(ylabel="share of runs above it (95% bands)", ylim=(-0.02, 1.02))
    return figure


def mean_curve(runs: list[Run], axis: str, skip_untrained: bool = False) -> np.ndarray:
    """Four rows: places on the axis, the runs' mean there, and its interval.

    It begins where every run has begun. A run that has ended keeps its score.
    """
    kept = ([each for each in run["curve"] if each["steps"] or not skip_untrained] or run["curve"] for run in runs)
    curves = [np.array([(point[axis], point["mean_return"]) for point in points]).T for points in kept]
    places = np.linspace(max(x[0] for x, _ in curves), max(x[-1] for x, _ in curves), POINTS)
    scores = np.array([np.interp(places, x, y) for x, y in curves]).T
    intervals = np.array([mean_interval(each) or (each[0], each[0]) for each in scores])
    return np.array([places, scores.mean(axis=1), *intervals.T])


def _curves(
    comparison: Comparison, rows: dict[tuple[str, str], list[Run]], styles: Styles, axis: str, name: str
) -> Figure:
    ids = list(dict.fromkeys(env_id for env_id, _ in rows))
    levels = {each: _levels([run for key, row in rows.items() if key[0] == each for run in row]) for each in ids}
    marked = {agent for env_id, agent in rows if label(comparison, agent, env_id) != agent}
    drawn = [agent for agent in comparison.all_agents if any(agent == each for _, each in rows)]
    keys = {agent + " *" * (agent in marked): styles[agent] for agent in drawn}
    keys |= {level: BASELINE_STYLES[level] for each in levels.values() for level in each}
    down = math.ceil(len(ids) / COLUMNS)
    figure = _with_legend(max(1.75 * down, 2.4), keys)
    for place, env_id in enumerate(ids):
        across = math.ceil(len(ids) / down)
        panel = figure.add_subplot(down, across, 1 + place, title=env_id, xlabel=name)
        here = {agent: row for (each, agent), row in rows.items() if each == env_id}
        ends = [max(run["curve"][-1][axis] for run in row) for row in here.values()]
        is_log = 0 < UNLIKE_BUDGETS * min(ends) < max(ends)  # the line from step 0 would then look like a slow start
        for agent, row in here.items():
            curve = mean_curve(row, axis, skip_untrained=is_log)
            _band(panel, *curve, **styles[agent], marker="o" if curve[0, 0] == curve[0, -1] else "")
        for level, score in levels[env_id].items():
            panel.axhline(score, linewidth=0.8, **BASELINE_STYLES[level])
        if is_log:
            panel.set_xscale("log")
            panel.xaxis.set_minor_formatter(NullFormatter())
        else:
            panel.set_xlim(left=0)
            panel.xaxis.set_major_locator(MaxNLocator(4))
        panel.xaxis.set_major_formatter(EngFormatter(sep="") if max(ends) > 1000 else "{x:g}")
        panel.set_ylabel("score (mean, 95% band)" * (place % across == 0))
    return figure


def _levels(runs: list[Run]) -> dict[str, float]:
    """The scores of random and the expert, if they were measured as all of these runs were."""
    reports = [run["report"] for run in runs]
    ends, *others = {anchors_of(report) for report in reports}
    fits = all(report["on_protocol"] or report.get("anchors_source") == "given" for report in reports)
    return dict(zip(("random", "expert"), ends, strict=True)) if ends and fits and not others else {}


def _with_legend(height: float, keys: Styles) -> Figure:
    """A figure with a legend above `height` inches for its panels."""
    across = max(1, min(len(keys), 110 // (max(map(len, keys)) + 9)))
    figure = _figure(height + 0.2 * math.ceil(len(keys) / across), list(keys))
    lines = [Line2D([], [], **style) for style in keys.values()]
    legend = figure.legend(
        lines, ["-"] * len(keys), loc="outside upper center", ncols=across, frameon=False, handlelength=3
    )
    for text, name in zip(legend.get_texts(), keys, strict=True):
        text.set_text(name)  # given to `legend`, a name that begins with an underscore would be left out
    return figure


def _band(panel: Any, *rows: np.ndarray, color: str, **line: Any) -> None:
    places, middle, low, high = rows
    panel.plot(places, middle, color=color, **line)
    panel.fill_between(places, low, high, color=color, alpha=BAND, linewidth=0)
