"""The benchmark's picture: raingym beside its peers, and steps a second against batch size."""

from functools import partial
from pathlib import Path

from matplotlib.figure import Figure, SubFigure

from raingym.files import publish
from raingym_cli.speed.timing import Row


def draw(results: Row, path: Path) -> None:
    """Draw the parts that `results` holds. A grid of one batch size has no curves, so it is drawn only alone."""
    (ratios, axis_title), grid = _ratios(results), results.get("grid", [])
    parts = [partial(_draw_ratios, ratios, axis_title)] if ratios else []
    if len({row["slots"] for row in grid}) > 1 or (grid and not parts):
        parts.append(partial(_draw_grid, grid))
    count = max(len(parts), 1)
    figure = Figure(figsize=(12, 4.6 * count), layout="constrained")
    for paint, part in zip(parts, figure.subfigures(count, squeeze=False).flat, strict=False):
        paint(part)
    with publish(path) as draft:
        figure.savefig(draft, format="png", dpi=100)


def _ratios(results: Row) -> tuple[dict[str, float], str]:
    """Each bar by its name, and the title of their axis. Version 1 timed different games, each beside CartPole."""
    peers = [row for row in reversed(results.get("peers", ())) if "ratio" in row]
    if results["version"] > 1:
        bars = {f"{row['id']}, {row['work']}: {row['against']}": row["ratio"] for row in peers}
        return bars, "raingym's rate on one core, as a multiple of the other's"
    bars = {f"{row['package']} {row['game']}, {row['observation']}": row["ratio"] for row in peers}
    bars |= {row["work"]: row["ratio"] for row in results.get("targets", ()) if row["work"].endswith("frameskip=1")}
    return bars, "frames a second, as a multiple of vector CartPole-v1's"


def _draw_ratios(ratios: dict[str, float], axis_title: str, part: SubFigure) -> None:
    panel = part.subplots()
    bars = panel.barh(list(ratios), [ratio - 1 for ratio in ratios.values()], left=1, color="#2b6cb0", log=True)
    panel.bar_label(bars, [f"{ratio:.3g}" for ratio in ratios.values()], padding=3)
    panel.axvline(1, color="#a0aec0")
    panel.use_sticky_edges = False
    panel.margins(x=0.08, y=0.02)
    panel.set(xlabel=axis_title)


def _draw_grid(grid: list[Row], part: SubFigure) -> None:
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
