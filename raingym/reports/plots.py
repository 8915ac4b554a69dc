"""The plots of a report: the aggregates, the probabilities of improvement, the profile and the learning curves."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from raingym.evaluation.statistics import performance_profile
from raingym.reports import curves, figures
from raingym.reports.cells import Estimate, Name, shown
from raingym.reports.comparison import Comparison
from raingym.reports.tables import METRICS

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
THRESHOLDS = 400  # along the profile


def draw(comparison: Comparison, out: Path) -> None:
    """Write each plot that the runs allow, in each format."""
    with matplotlib.rc_context(SETTINGS):
        for name, figure in all_figures(comparison):
            for suffix, options in FORMATS.items():
                figure.savefig(out / f"{name}.{suffix}", format=suffix, **options)
                figure.set_layout_engine("none")  # the layout is most of the cost, and holds for the next format


def all_figures(comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    if comparison.agents:
        yield "summary", _summary(comparison)
        yield "profile", _profile(comparison)
    if comparison.improvements:
        yield "improvement", _improvement(comparison)
    yield from curves.draw(comparison)


def _intervals(panel: Axes, labels: list[str], estimates: list[Estimate], colours: list[str]) -> None:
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


def _summary(comparison: Comparison) -> Figure:
    agents, styles = comparison.agents, figures.styles(comparison)
    labels = [figures.label(comparison, agent) for agent in agents]
    figure = figures.page(comparison, 0.9 + 0.22 * len(agents), labels, 0.065)
    for panel, (metric, title) in zip(figure.subplots(1, len(METRICS), sharey=True), METRICS.items(), strict=True):
        estimates = [comparison.aggregates[agent][metric] for agent in agents]
        _intervals(panel, list(map(shown, labels)), estimates, [styles[agent]["color"] for agent in agents])
        panel.set_title(title)
        panel.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    intervals = "95% intervals: Student's t for the score, and a percentile bootstrap for the rest"
    figure.suptitle(f"Normalised scores on {comparison.title}\n{intervals}", fontsize="medium")
    return figure


def _improvement(comparison: Comparison) -> Figure:
    pairs, styles = comparison.improvements, figures.styles(comparison)
    names = [[figures.label(comparison, agent) for agent in pair] for pair in pairs]
    labels = [Name("  over  ".join(map(shown, pair)), any(name.is_marked for name in pair)) for pair in names]
    figure = figures.page(comparison, 0.7 + 0.2 * len(pairs), labels, 0.035)
    panel = figure.add_subplot()
    colours = [styles[agent]["color"] for agent, _ in pairs]
    _intervals(panel, [label.text for label in labels], list(pairs.values()), colours)
    panel.axvline(0.5, color="gray", linestyle=":")
    panel.set(xlim=(-0.02, 1.02), xlabel=f"probability of improvement on {comparison.title}\n(95% bootstrap intervals)")
    return figure


def _profile(comparison: Comparison) -> Figure:
    """The anchors themselves are left out beside other agents, since they are 0 and 1 by definition."""
    scores = {agent: np.concatenate(comparison.scores(agent)) for agent in comparison.agents}
    anchors = [agent for agent in scores if comparison.is_scripted(agent) and set(scores[agent]) in ({0}, {1})]
    agents, styles = [agent for agent in scores if agent not in anchors] or anchors, figures.styles(comparison)
    everything = np.concatenate([scores[agent] for agent in agents])
    thresholds = np.linspace(min(0, everything.min()) - 0.02, max(1, everything.max()) + 0.05, THRESHOLDS)
    figure = figures.with_legend(comparison, 2.8, {figures.label(comparison, agent): styles[agent] for agent in agents})
    panel = figure.add_subplot()
    for agent in agents:
        share, *ends = performance_profile(comparison.scores(agent), thresholds)
        low, high = ends if comparison.has_intervals(agent) else (share, share)
        figures.band(panel, np.array([thresholds, share, low, high]), styles[agent])
    panel.set(xlabel=f"normalised score on {comparison.title} (random 0, expert 1)", xlim=thresholds[[0, -1]])
    panel.set(ylabel="share of runs above it (95% bootstrap)", ylim=(-0.02, 1.02))
    return figure
