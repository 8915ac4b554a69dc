"""What all the plots of a report share: each agent's look and label, the page, the legend and the footnote."""

import itertools
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from raingym.reports import caveats
from raingym.reports.cells import Name, shown
from raingym.reports.comparison import Comparison
from raingym.reports.tables import name_of, steps_of

# Okabe and Ito's palette, which stays distinct with colour blindness. The dashes do so in gray print.
OWN_COLOURS, PUBLISHED_COLOURS = ("#D55E00", "#009E73", "#CC79A7", "#E69F00", "#000000"), ("#56B4E9", "#0072B2")
DASHES = ("-", (0, (5, 1)), (0, (3, 1, 1, 1)), (0, (1, 1)))
GRAYS = ("#AAAAAA", "#888888", "#666666", "#444444", "#222222")  # for scripted agents
WIDTH, BAND = 6.5, 0.2  # the width is in inches: that of a page's text

Style = dict[str, Any]  # keywords of a line


def styles(comparison: Comparison) -> dict[str, Style]:
    """The caller's learners get the strongest colours and the solid line."""
    agents = [agent for agent in comparison.all_agents if comparison.runs_of(agent)]
    scripted = list(filter(comparison.is_scripted, agents))
    published = [agent for agent in agents if agent not in scripted and comparison.is_published(agent)]
    own = [agent for agent in agents if agent not in scripted + published]
    colours = dict(zip(scripted, itertools.cycle(GRAYS))) | dict(zip(own, itertools.cycle(OWN_COLOURS)))
    colours |= dict(zip(published, itertools.cycle((*PUBLISHED_COLOURS, *reversed(OWN_COLOURS)))))
    dashes = dict(zip(own + published, itertools.cycle(DASHES))) | dict(zip(scripted, itertools.cycle(DASHES[::-1])))
    return {agent: {"color": colour, "linestyle": dashes[agent]} for agent, colour in colours.items()}


def label(comparison: Comparison, agent: str, with_steps: bool = True) -> Name:
    """An agent's name, with whatever it had that the others had not: its steps, its observations or its actions."""
    runs, details = comparison.runs_of(agent, comparison.ids), []
    if with_steps and comparison.budget_notes and (steps := steps_of(runs, is_rounded=True)):
        details.append(f"{shown(steps)} steps")
    details += filter(None, dict.fromkeys(map(caveats.view, runs)))
    text = f"{agent} ({'; '.join(details)})" if details else agent
    return name_of(comparison, agent)._replace(text=text)


def page(comparison: Comparison, height: float, labels: list[Name], inches_a_letter: float = 0) -> Figure:
    """Long labels beside the panels widen it. A marked label, or a run that is missing, adds a footnote."""
    widest = max(len(each.text) for each in labels) * inches_a_letter
    figure = Figure(figsize=(WIDTH + max(0, widest - 2), height), layout="constrained")
    footnotes = []
    if any(each.is_marked for each in labels):
        footnotes.append("* Not comparable with the rest.")
    if comparison.lacks_runs:
        footnotes.append("Some runs are missing, or could not be read.")
    if footnotes:
        figure.supxlabel(" ".join([*footnotes, "The tables' notes say why."]), fontsize="small", x=0.01, ha="left")
    return figure


def with_legend(comparison: Comparison, height: float, keys: dict[Name, Style]) -> Figure:
    """A figure with a legend above `height` inches for its panels."""
    rows = math.ceil(len(keys) / max(1, 118 // (max(len(shown(name)) for name in keys) + 9)))
    figure = page(comparison, height + 0.2 * rows, list(keys))
    lines, across = [Line2D([], [], **style) for style in keys.values()], math.ceil(len(keys) / rows)
    legend = figure.legend(
        lines, ["-"] * len(keys), loc="outside upper center", ncols=across, frameon=False, handlelength=3
    )
    for text, name in zip(legend.get_texts(), keys, strict=True):
        text.set_text(shown(name))  # given to `legend`, a name that begins with an underscore would be left out
    return figure


def band(panel: Axes, rows: np.ndarray, style: Style) -> None:
    """A line and its interval, from four rows: the places, the values and the interval's ends."""
    places, middle, low, high = rows
    panel.plot(places, middle, marker="o" if places[0] == places[-1] else "", markersize=3, **style)
    panel.fill_between(places, low, high, color=style["color"], alpha=BAND, linewidth=0)
