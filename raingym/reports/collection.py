"""`raingym.Results`: the scores of training runs, from anyone's algorithm to the tables of a paper."""

import importlib.util
import json
import warnings
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from raingym.checks import as_builtin, brief, counted, real_number
from raingym.evaluation.report import Report
from raingym.evaluation.suites import Suite
from raingym.files import AnyPath, as_path, writable_folder, write_atomically
from raingym.reports import tables
from raingym.reports.comparison import Comparison, run_counts, sentences
from raingym.reports.grouping import OWN, Note, agent_order, grouped, origin
from raingym.runs import file
from raingym.runs.run_schema import MAX_NUMBER, POINT_KEYS, Run, checked_run, composed
from raingym.schema import table

PLOTS = ("summary", "improvement", "profile", "curves_steps", "curves_cpu", "curves_wall")


class ComparisonWarning(UserWarning):
    """Something makes the runs less than comparable. A report's notes say the same."""


class Results:
    """The scores of training runs, each under an algorithm's name, an id and a seed. `a + b` joins two of them.

    `suite` is a name in `SUITES`, or a list of ids. By default it is `core` if your runs cover that, and otherwise
    their ids. Whatever makes runs less than comparable gives a warning, and a note in the report.
    """

    def __init__(self) -> None:
        self._runs: dict[tuple[Any, ...], Run] = {}
        self._notes: list[Note] = []  # of what was met on the way in, such as copies

    def add(
        self,
        name: str,
        report: Report | Mapping[str, Any],
        seed: int = 0,
        curve: Iterable[Any] | None = None,
        *,
        steps: int | None = None,
        cpu_seconds: float | None = None,
        wall_seconds: float | None = None,
    ) -> None:
        """Add one run on one id. `report` is from `evaluate`, and `seed` is the run's training seed.

        `curve` is a list of `(steps, score)`. The last three say what the run cost, and `steps=0` marks a script.
        """
        stored = report.to_dict() if isinstance(report, Report) else report
        if not isinstance(stored, Mapping) or "id" not in stored:
            raise TypeError(f"report must be what raingym.evaluate returns, not {brief(report)}")
        if isinstance(curve, str | Mapping) or not isinstance(curve, Iterable | None):
            raise ValueError(f"curve must be a list of (steps, score), not {brief(curve)}")
        costs = {"steps": steps, "cpu_seconds": cpu_seconds, "wall_seconds": wall_seconds}
        run = {"name": name, "id": stored["id"], "seed": seed, **{key: v for key, v in costs.items() if v is not None}}
        run["curve"] = [] if curve is None else list(map(_point, curve))
        run["report"] = json.loads(json.dumps(as_builtin(stored)))
        run["report"].pop("paths", None)  # which `raingym replay --report --json` adds
        run = checked_run(run)
        if _key(run) in self._runs:
            raise ValueError(f"{_called(run)} has been added already. Give each run its own seed, or another name")
        self._runs[_key(run)] = run

    def save(self, path: AnyPath) -> None:
        """Write a JSON file, and make its folder if need be. Give each job of a cluster a file of its own."""
        if not self._runs:
            raise ValueError("There are no results to save. Add some with Results.add")
        (target := as_path(path)).parent.mkdir(parents=True, exist_ok=True)
        file.write(target, self.runs)
        if not file.is_found_in_folders(target):
            advice = "Give it a name that ends in .json, and does not begin with a dot"
            warnings.warn(f"{target} was saved, but a report of its folder will leave it out. {advice}", stacklevel=2)

    @classmethod
    def load(cls, *paths: AnyPath) -> "Results":
        """Read results files, and those in or below folders: yours, or those of sweeps and training runs."""
        if not paths:
            raise TypeError("Results.load() needs a file or a folder")
        found: list[tuple[Any, Run]] = []
        unreadable: list[str] = []
        for path in map(as_path, paths):
            found += file.read_folder(path, unreadable) if path.is_dir() else [(path, run) for run in file.read(path)]
        return cls._joined(found, [], [Note(None, None, f"A file was skipped. {problem}") for problem in unreadable])

    @classmethod
    def published(cls) -> "Results":
        """Our baselines on every built-in id: `random`, `greedy`, `expert`, `planner`, `ppo` and `ppo-long`."""
        with resources.as_file(file.PUBLISHED) as path:
            return cls.load(path)

    @classmethod
    def from_runs(cls, runs: Iterable[Run]) -> "Results":
        """Results that hold these dicts, such as some of another's `runs`."""
        return cls._joined((("the list", checked_run(as_builtin(run))) for run in runs), [], [])

    def __add__(self, other: "Results") -> "Results":
        if not isinstance(other, Results):
            return NotImplemented
        sides = {"the first results": self, "the second": other}
        found = ((place, run) for place, side in sides.items() for run in side.runs)
        return self._joined(found, self._notes + other._notes, [])

    def __len__(self) -> int:
        return len(self._runs)

    def __repr__(self) -> str:
        return f"<Results: {counted(len(self), 'run')}" + f" of {', '.join(self.names)}" * bool(self._runs) + ">"

    @property
    def runs(self) -> list[Run]:
        """Each run, as a dict with the keys that the file has."""
        return list(self._runs.values())

    @property
    def names(self) -> list[str]:
        """The names that the other methods take, in the order of a table."""
        return sorted({agent for _, agent in grouped(self.runs)[0]}, key=agent_order)

    def matrix(self, name: str, suite: Suite | None = None) -> np.ndarray:
        """Normalised scores as rliable takes them: runs in the order of their seeds, by ids in the suite's order."""
        comparison, name = self._on(suite), composed(name)
        by_id = comparison.scores(name)
        if len(set(map(len, by_id))) > 1:
            counts = run_counts(dict(zip(comparison.ids, map(len, by_id), strict=True)))
            raise ValueError(f"A matrix needs as many runs on each id, and {name} has {counts}. summary() takes these")
        _warn(comparison, [name])
        return np.column_stack(by_id)

    def summary(self, suite: Suite | None = None) -> dict[str, dict[str, Any]]:
        """For each name with runs on the whole suite, its `iqm`, `median`, `mean` and `optimality_gap`.

        `iqm_interval` and the like are 95% intervals, or None where an id has one run. `runs` counts the runs, and
        `notes` lists what to beware of.
        """
        comparison = self._on(suite)
        summary = _Summary(comparison)
        for agent, estimates in comparison.aggregates.items():
            entry = summary[agent] = {metric: estimate.value for metric, estimate in estimates.items()}
            entry |= {f"{metric}_interval": estimate.interval for metric, estimate in estimates.items()}
            entry |= {"runs": comparison.run_count(agent), "notes": sentences(comparison.notes_of([agent]))}
        _warn(comparison)
        return summary

    def probability_of_improvement(
        self, name: str, other: str, suite: Suite | None = None
    ) -> tuple[float, float | None, float | None]:
        """The chance that a run of `name` beats one of `other` on an id of the suite, as `(estimate, low, high)`.

        The ends of the 95% interval are None if a learner has one run on an id, or if both are scripts.
        """
        comparison, name, other = self._on(suite), composed(name), composed(other)
        estimate = comparison.improvement(name, other)
        _warn(comparison, [name, other])
        low, high = estimate.interval or (None, None)
        return estimate.value, low, high

    def write(self, folder: AnyPath, suite: Suite | None = None) -> str:
        """Write the tables as Markdown, CSV and LaTeX, and the plots as PNG and PDF. Return the Markdown.

        The plots need the `plots` extra. Without it, you get the tables and a warning.
        """
        comparison = self._on(suite)
        if not comparison.rows:
            raise ValueError(f"There are no runs on {', '.join(comparison.ids)}. Choose another suite")
        texts, out = tables.files(comparison), writable_folder(folder)
        earlier = _plot_files(out) if (out / tables.MARKDOWN).exists() else set()
        for name, text in texts.items():
            write_atomically(out / name, text.encode())
        if importlib.util.find_spec("matplotlib"):
            from raingym.reports import plots

            earlier -= set(plots.draw(comparison, out))
        else:
            advice = 'The plots need the plots extra, or matplotlib. In the raingym folder: pip install ".[plots]"'
            warnings.warn(f"Only the tables were written. {advice}", stacklevel=2)
        for stale in earlier:  # a plot of an earlier report would pass for one of these runs
            stale.unlink(missing_ok=True)
        _warn(comparison)
        return texts[tables.MARKDOWN]

    def _on(self, suite: Suite | None) -> Comparison:
        return Comparison(self.runs, suite, self._notes)

    @classmethod
    def _joined(cls, found: Iterable[tuple[Any, Run]], known: list[Note], news: list[Note]) -> "Results":
        """Runs from several places, each counted once. The `news`, and any copies, are warned of now."""
        results, places = cls(), {}
        for place, run in found:
            if (key := _key(run)) not in places:
                results._runs[key], places[key] = run, place
            elif origin(run) == OWN and run["report"] != results._runs[key]["report"]:
                raise ValueError(
                    f"{_called(run)} is in {places[key]} and in {place}, with different reports. "
                    "Remove one, or give it another seed or name"
                )
            else:
                news.append(Note(run["name"], run["id"], "a run that was given twice counts once"))
        for sentence in sentences(news):
            warnings.warn(sentence, ComparisonWarning, stacklevel=3)
        results._notes = known + [note._replace(warns=False) for note in news]
        return results


class _Summary(dict[str, dict[str, Any]]):
    """A name that is not here says why."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison

    def __missing__(self, name: str) -> Any:
        if composed(name) in self:
            return self[composed(name)]
        try:
            self._comparison.scores(name)
        except ValueError as problem:
            raise KeyError(str(problem)) from None
        raise KeyError(name)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def _key(run: Run) -> tuple[Any, ...]:
    """Two sweeps may repeat a seed with another recipe or other scores, and their runs cannot be renamed."""
    kind = origin(run)
    made = () if kind == OWN else (json.dumps(run.get("recipe"), sort_keys=True), *run["report"]["returns"])
    return run["name"], run["id"], run["seed"], kind, *made


def _called(run: Run) -> str:
    return f"Seed {run['seed']} of {run['name']} on {run['id']}"


def _point(given: Any) -> Any:
    """A point of a curve. A dict, which may hold the clocks too, is as the file has it."""
    if isinstance(given, Mapping):
        return table(*POINT_KEYS)("A point of curve", dict(given))
    try:
        steps, score = given
    except (TypeError, ValueError):
        raise ValueError(f"Each point of curve must be (steps, score), not {brief(given)}") from None
    steps = round(real_number("The steps of a point of curve", steps, 0, MAX_NUMBER))
    return {"steps": steps, "mean_return": real_number(f"The score at {steps:,} steps", score, -MAX_NUMBER, MAX_NUMBER)}


def _warn(comparison: Comparison, agents: list[str] | None = None) -> None:
    notes = comparison.notes if agents is None else comparison.notes_of(agents)
    for sentence in sentences(note for note in notes if note.warns):
        warnings.warn(sentence, ComparisonWarning, stacklevel=3)


def _plot_files(out: Path) -> set[Path]:
    return {out / f"{name}.{suffix}" for name in PLOTS for suffix in ("png", "pdf")}
