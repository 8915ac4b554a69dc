"""Write the tables of docs/benchmarks.md, docs/jax.md and the README, and draw their plots, from the stored results.

Those are the published baselines, and the results files in docs/results.
A page marks a table with `<!-- table: NAME -->` on the line above it. `<!-- table: core FILE... -->` puts the
algorithms of those results files beside the baselines.
"""

import dataclasses
import functools
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import raingym
from raingym.reports import markup, tables
from raingym.reports.cells import Estimate, shown
from raingym.reports.comparison import Comparison
from raingym.reports.grouping import Rows, grouped, on_one_track
from raingym.runs.run import Run

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "docs" / "results"
PAGES = (*(ROOT / "docs" / name for name in ("benchmarks.md", "jax.md", "multitask.md")), ROOT / "README.md")
MARKED = re.compile(r"(<!-- table: (\w+)(.*) -->\n)(?:\|.*\n)*")
NAMES = {"quick PPO": "ppo", "long PPO": "ppo-long"}  # in the results, where the pages have other words
PLOTS = {"core": ("profile", "curves_score"), raingym.IDS: ("curves_steps", "curves_cpu")}  # by suite
BASELINES = {
    "random": "#C8C8C8",
    "greedy": "#999999",
    "quick PPO": "#56B4E9",
    "long PPO": "#0072B2",
    "expert": "#E69F00",
    "planner": "#D55E00",
}
IDS = sorted(raingym.IDS, key=lambda env_id: "RFB".index(env_id[0]))  # each game's ids together

Table = Iterator[tuple[Any, ...]]  # the header, then the rows


published = functools.cache(raingym.Results.published)


@functools.cache
def groups(file: str | None = None) -> Rows:
    """The rows of a file in docs/results, or of the published baselines."""
    return grouped(on_one_track((raingym.Results.load(RESULTS / file) if file else published()).records)[0])[0]


def runs_of(env_id: str, name: str) -> list[Run]:
    return groups()[env_id, NAMES.get(name, name)]


def scores(runs: list[Run]) -> tuple[Estimate | None, Estimate | None]:
    return tables.mean_scores([run.report for run in runs])


def mean(runs: list[Run]) -> float:
    return float(np.mean([run.report.mean_return for run in runs]))


def cost(runs: list[Run]) -> str:
    return f"{shown(tables.steps_of(runs, is_rounded=True))}, {np.mean([run.cpu_seconds for run in runs]):,.0f}s"


def scored(runs: list[Run], condition: str) -> list[Run]:
    """The runs, with their reports under a condition: one that `--also` added, or else the one that they trained in."""
    key, value = condition.split("=")
    reports = [run.report if getattr(run.report, key) == value else run.also[condition] for run in runs]
    return [dataclasses.replace(run, report=each) for run, each in zip(runs, reports, strict=True)]


def core(*files: str) -> Table:
    comparison = Comparison(sum((raingym.Results.load(RESULTS / file) for file in files), published()).records, "core")
    yield "agent", "steps", "score", "IQM"
    for name, estimates in comparison.aggregates.items():
        steps = tables.steps_of(comparison.runs_of(name), is_rounded=True)
        yield f"`{name}`", steps, estimates["score"], estimates["iqm"]


def tracks() -> Table:
    by_track = {name: Comparison(published().on_track(name).records, each.ids) for name, each in raingym.TRACKS.items()}
    yield "Learner", *(f"`{name}`" for name in by_track)
    for learner in ("fast-ppo", "pqn", "sb3-ppo"):
        yield f"`{learner}`", *(headline(each.aggregates.get(learner)) for each in by_track.values())


def headline(estimates: dict[str, Estimate] | None) -> Estimate | None:
    return estimates["score"]._replace(digits=2) if estimates else None


def scripts() -> Table:
    names = [name for name in BASELINES if name not in NAMES]
    yield "id", *names
    for env_id in IDS:
        yield env_id, *(f"{mean(runs_of(env_id, name)):.1f}" for name in names)


def ppo() -> Table:
    yield "id", "quick PPO", "cost", "long PPO", "cost"
    for env_id in IDS:
        pair = runs_of(env_id, "quick PPO"), runs_of(env_id, "long PPO")
        yield env_id, *(cell for runs in pair for cell in (scores(runs)[0], cost(runs)))


def study(*rows: tuple[str, str, list[Run]]) -> Table:
    yield "id", "agent", "score", "cost"
    for env_id, agent, runs in rows:
        yield env_id, agent, scores(runs)[0], cost(runs)


def others() -> Table:
    return study(*((*key, runs) for key, runs in groups("others.json").items()))


def tokens() -> Table:
    return study(*((env_id, "ppo-tokens", runs) for (env_id, _), runs in groups("tokens.json").items()))


def multitask() -> Table:
    return study(*((*key, runs) for key, runs in groups("multitask.json").items()))


def jax() -> Table:
    return study(*((*key, runs) for key, runs in groups("jax-ppo.json").items()))


def memory() -> Table:
    rows = []
    for (env_id, _), runs in groups("memory.json").items():
        stack = runs[0].report.keywords.get("frame_stack", 1)
        name = f"{runs[0].algo}, frame_stack={stack}" if stack > 1 else f"{runs[0].algo}"
        rows.append((env_id, name, runs))
    return study(*rows)


def settings() -> Table:
    yield "id", "trained at", "on `train`", "on `held_out`", "cost"
    for env_id, agent in groups("settings-train.json"):
        for name, file in (("the defaults", "settings-default.json"), ("`train`", "settings-train.json")):
            runs = groups(file)[env_id, agent]
            normalised = (scores(scored(runs, f"split={split}"))[1] for split in ("train", "held_out"))
            yield env_id, name, *normalised, cost(runs)


def colours() -> Table:
    yield "trained in", "in that palette", "in `held_out`", "cost"
    for palette in ("default", "train"):
        (runs,) = groups(f"colours-{palette}.json").values()
        yield f"`{palette}`", scores(runs)[0], scores(scored(runs, "palette=held_out"))[0], cost(runs)


TABLES: dict[str, Callable[..., Table]] = {
    table.__name__: table
    for table in (core, tracks, scripts, ppo, others, tokens, multitask, jax, memory, settings, colours)
}


def rewritten(page: Path) -> str:
    def table(mark: re.Match[str]) -> str:
        header, *rows = TABLES[mark[2]](*mark[3].split())
        return mark[1] + markup.markdown(header, rows)

    return MARKED.sub(table, page.read_text("utf-8"))


def picture() -> Figure:
    figure = Figure(figsize=(10, 6.2), layout="constrained")
    for panel, env_id in zip(figure.subplots(3, 3, sharey=True).flat, IDS, strict=True):
        means = [mean(runs_of(env_id, name)) for name in BASELINES]
        panel.bar_label(
            panel.barh(list(BASELINES), means, color=list(BASELINES.values())), fmt="%.1f", padding=3, fontsize=9
        )
        panel.set(xlim=(0, 1.22 * max(means)), xticks=[])
        panel.set_title(env_id, loc="left", fontsize=11, fontweight="bold")
        panel.tick_params(left=False)
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    figure.suptitle("Mean score over the 100 test episodes")
    return figure


if __name__ == "__main__":
    for each in PAGES:
        each.write_text(rewritten(each), "utf-8")
    picture().savefig(RESULTS / "ladder.png", dpi=100)
    for suite, names in PLOTS.items():
        with tempfile.TemporaryDirectory() as folder:
            published().write(folder, suite)
            for plot in names:
                shutil.copy(Path(folder, f"{plot}.png"), RESULTS)
