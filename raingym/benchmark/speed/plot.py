"""The benchmark's picture: steps a second against batch size, and our games beside the peers'."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from raingym.envs.core import OBS_TYPES

OURS, THEIRS = "#2b6cb0", "#a0aec0"


def draw(results: dict[str, Any], path: Path) -> None:
    """Draw the parts that `results` holds. Rates are in Y, the yardstick's rate beside each measurement."""
    obs_types = [each for each in OBS_TYPES if any(row["obs_type"] == each for row in results.get("grid", ()))]
    bars = _bars(results)
    layout = [names for names in (obs_types, ["bars"] * max(len(obs_types), 1) if bars else []) if names]
    figure = Figure(figsize=(12, 4.2 * max(len(layout), 1)), layout="constrained")
    panels = figure.subplot_mosaic(layout or [["none"]])  # type: ignore[arg-type]
    for obs_type in obs_types:
        panel, rows = panels[obs_type], [row for row in results["grid"] if row["obs_type"] == obs_type]
        for env_id in dict.fromkeys(row["id"] for row in rows):
            points = [(row["slots"], row["rate"]) for row in rows if row["id"] == env_id]
            panel.loglog(*zip(*points, strict=True), marker="o", markersize=4, label=env_id)
        panel.sharey(panels[obs_types[0]])
        panel.set(title=obs_type, xlabel="slots", ylabel="steps a second")
        panel.grid(alpha=0.3)
    if obs_types:
        panels[obs_types[0]].autoscale()
        panels[obs_types[-1]].legend(fontsize=8, loc="upper right")
    if bars:
        names, ratios, colours = zip(*sorted(bars, key=lambda bar: bar[1]), strict=True)
        panel = panels["bars"]
        panel.bar_label(panel.barh(names, ratios, color=colours, log=True), fmt="%.3g Y", padding=3)
        panel.margins(x=0.08)
        panel.set(title="Different games, one frame a step", xlabel="Y: Gymnasium's vector CartPole-v1 at 4,096 slots")
    figure.savefig(path, dpi=100)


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
