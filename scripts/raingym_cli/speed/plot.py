"""The benchmark's picture: raingym beside its peers, and steps a second against batch size."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure, SubFigure

from raingym.files import publish

OURS, THEIRS = "#2b6cb0", "#a0aec0"


def draw(results: dict[str, Any], path: Path) -> None:
    """Draw the parts that `results` holds. A grid of one batch size has no curves, so it is drawn only alone."""
    peers = (_draw_bars, _bars(results)) if results["version"] == 1 else (_draw_pairs, _pairs(results))
    has_curves = len({row["slots"] for row in results.get("grid", ())}) > 1
    grid = results.get("grid") if has_curves or not peers[1] else None
    parts = [(paint, rows) for paint, rows in (peers, (_draw_grid, grid)) if rows]
    count = max(len(parts), 1)
    figure = Figure(figsize=(12, 4.6 * count), layout="constrained")
    for (paint, rows), part in zip(parts, figure.subfigures(count, squeeze=False).flat, strict=False):
        paint(part, rows)
    with publish(path) as draft:
        figure.savefig(draft, format="png", dpi=100)


def _pairs(results: dict[str, Any]) -> list[Any]:
    return [row for row in reversed(results.get("peers", ())) if "ratio" in row]


def _draw_pairs(part: SubFigure, rows: list[Any]) -> None:
    panel, names = part.subplots(), [f"{row['id']}, {row['work']}: {row['against']}" for row in rows]
    bars = panel.barh(names, [row["ratio"] - 1 for row in rows], left=1, color=OURS, log=True)
    panel.bar_label(bars, [f"{row['ratio']:.3g}" for row in rows], padding=3)
    panel.axvline(1, color=THEIRS)
    panel.use_sticky_edges = False
    panel.margins(x=0.08, y=0.02)
    panel.set(xlabel="raingym's rate on one core, as a multiple of the other's")


def _draw_bars(part: SubFigure, bars: list[Any]) -> None:
    """Version 1 timed other games than ours, each beside CartPole."""
    names, ratios, colours = zip(*sorted(bars, key=lambda bar: bar[1]), strict=True)
    panel = part.subplots()
    panel.bar_label(panel.barh(names, ratios, color=colours, log=True), fmt="%.3g", padding=3)
    panel.margins(x=0.08)
    panel.set(
        title="Different games, one frame a step", xlabel="frames a second, as a multiple of vector CartPole-v1's"
    )


def _draw_grid(part: SubFigure, grid: list[Any]) -> None:
    obs_types = list(dict.fromkeys(row["obs_type"] for row in grid))
    panels = part.subplots(1, len(obs_types), sharey=True, squeeze=False)[0]
    for panel, obs_type in zip(panels, obs_types, strict=True):
        rows = [row for row in grid if row["obs_type"] == obs_type]
        for env_id in dict.fromkeys(row["id"] for row in rows):
            points = [(row["slots"], row["rate"]) for row in rows if row["id"] == env_id]
            panel.loglog(*zip(*points, strict=True), marker="o", markersize=4, label=env_id)
        panel.set(title=obs_type, xlabel="slots")
        panel.margins(x=0.08)
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("steps a second")
    panels[-1].legend(fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))


def _bars(results: dict[str, Any]) -> list[tuple[str, float, str]]:
    ours = [
        (row["work"].removesuffix(", frameskip=1"), row["ratio"], OURS)
        for row in results.get("targets", ())
        if row["work"].endswith("frameskip=1")
    ]
    return ours + [
        (f"{row['package']} {row['game']}, {row['observation']}", row["ratio"], THEIRS)
        for row in results.get("peers", ())
        if "ratio" in row
    ]
