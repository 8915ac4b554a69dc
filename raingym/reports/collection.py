"""`raingym.Results`: the scores of training runs, from anyone's algorithm to the tables of a paper."""

import importlib.util
import json
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from raingym.checks import as_builtin, brief, counted, unknown
from raingym.evaluation.protocol import Suite
from raingym.evaluation.report import Report
from raingym.files import AnyPath, as_path, writable_folder
from raingym.reports import baselines, tables
from raingym.reports.comparison import Comparison, run_counts
from raingym.reports.folder import replacing_report
from raingym.reports.grouping import agent_order, grouped, on_one_track, source
from raingym.reports.notes import Note, sentences
from raingym.runs import file, folders
from raingym.runs.file import Contents, Unfinished
from raingym.runs.run import Origin, Run, composed, stored_curve

_NOT_OF_A_REPORT = ("explanation", "paths", "participant", "source", "left_out")  # which `--json` may print beside it


class ComparisonWarning(UserWarning):
    """Something makes the runs less than comparable. A report's notes say the same."""


class Results:
    """The scores of training runs, each under an algorithm's name, an id and a seed. `a + b` joins two of them.

    `suite` is a name in `SUITES`, or a list of ids. By default it is your runs' track, or `core` if they cover that,
    or else their ids. Whatever makes runs less than comparable gives a warning, and a note in the report.
    """

    def __init__(self) -> None:
        self._runs: dict[Hashable, Run] = {}
        self._unfinished: dict[Hashable, Unfinished] = {}
        self._skipped: list[str] = []
        self._copies: list[Note] = []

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
        config: Any = None,
    ) -> None:
        """Add one run on one id. `report` is from `evaluate`, and `seed` is the run's training seed.

        `curve` is a list of `(steps, score)`, where a score may be a report too. `steps` and the seconds say what the
        run cost, and `steps=0` marks a script. `config` is any JSON, such as the hyperparameters.
        """
        stored = report.to_dict() if isinstance(report, Report) else report
        if not isinstance(stored, Mapping) or "id" not in stored:
            raise TypeError(f"report must be what raingym.evaluate returns, not {brief(report)}")
        given = {"steps": steps, "cpu_seconds": cpu_seconds, "wall_seconds": wall_seconds, "config": config}
        record = {"name": name, "id": stored["id"], "seed": seed, **stored_curve(curve, stored["id"])}
        record |= {key: as_builtin(value) for key, value in given.items() if value is not None}
        record["report"] = {key: as_builtin(value) for key, value in stored.items() if key not in _NOT_OF_A_REPORT}
        run = Run.from_dict(record)
        if _key(run) in self._runs:
            raise ValueError(f"{_called(run)} has been added already. Give each run its own seed, or another name")
        self._runs[_key(run)] = run

    def save(self, path: AnyPath, *, overwrite: bool = False) -> None:
        """Write a JSON file, and make its folder if need be. Give each job of a cluster a file of its own.

        Without `overwrite`, it replaces only a results file whose runs are all among these.
        """
        if not self._runs:
            raise ValueError("There are no results to save. Add some with Results.add")
        (target := as_path(path)).parent.mkdir(parents=True, exist_ok=True)
        (file.write if overwrite else file.write_without_loss)(target, self._contents)
        if not folders.is_found_in_folders(target):
            advice = "Give it a name that ends in .json, and does not begin with a dot"
            warnings.warn(f"{target} was saved, but a report of its folder will leave it out. {advice}", stacklevel=2)

    @classmethod
    def load(cls, *paths: AnyPath) -> "Results":
        """Read results files, and those in or below folders: yours, or those of sweeps and training runs."""
        if not paths:
            raise TypeError("Results.load() needs a file or a folder")
        results = cls._joined(pair for path in paths for pair in folders.read(as_path(path)).items())
        _warn(_skip_notes(results._skipped, warns=True))
        return results

    @classmethod
    def published(cls) -> "Results":
        """Our baselines: the scripted agents and PPO on every built-in id, and the learners of each track."""
        return cls._joined([("the baselines", Contents(baselines.runs()))])

    @classmethod
    def from_runs(cls, runs: Iterable[Mapping[str, Any] | Run]) -> "Results":
        """Results that hold these dicts, such as some of another's `runs`."""
        checked = [run.checked() if isinstance(run, Run) else Run.from_dict(as_builtin(run)) for run in runs]
        return cls._joined([("the list", Contents(checked))])

    def on_track(self, name: str) -> "Results":
        """Only the runs of this track."""
        runs = [run for run in self.records if run.track_name == name]
        if not runs:
            tracks = sorted({run.track.name for run in self.records if run.track})
            raise ValueError(unknown("track", name, tracks) if tracks else f"No run is of {name}, or of any track")
        if any(run.track != runs[0].track for run in runs):
            raise ValueError(f"These runs define the track {name} in different ways, so they are not of one track")
        unfinished = [run for run in self._unfinished.values() if run.track == name]
        return self._joined([(name, Contents(runs, unfinished, self._skipped))], self._copies)

    def __add__(self, other: "Results") -> "Results":
        if not isinstance(other, Results):
            return NotImplemented
        sides = ("the first results", self._contents), ("the second", other._contents)
        return self._joined(sides, self._copies + other._copies)

    def __len__(self) -> int:
        return len(self._runs)

    def __repr__(self) -> str:
        names = f" of {', '.join(dict.fromkeys(run.name for run in self.records))}" if self._runs else ""
        return f"<Results: {counted(len(self), 'run')}{names}>"

    @property
    def runs(self) -> list[dict[str, Any]]:
        """A copy of each run, as a dict with the keys that the file has."""
        return [run.to_dict() for run in self.records]

    @property
    def records(self) -> list[Run]:
        """Each run as a frozen record, whose attributes have types."""
        return list(self._runs.values())

    @property
    def names(self) -> list[str]:
        """The names that the other methods take, in the order of a table."""
        return sorted({agent for _, agent in grouped(on_one_track(self.records)[0])[0]}, key=agent_order)

    def matrix(self, name: str, suite: Suite | None = None) -> np.ndarray:
        """Normalised scores as rliable takes them: runs in the order of their seeds, by ids in the suite's order."""
        comparison, name = self._on(suite), composed(name)
        by_id = comparison.scores(name)
        if len(set(map(len, by_id))) > 1:
            counts = run_counts(dict(zip(comparison.ids, map(len, by_id), strict=True)))
            raise ValueError(f"A matrix needs as many runs on each id, and {name} has {counts}. summary() takes these")
        _warn(note for note in comparison.notes_of([name]) if note.agent)
        return np.column_stack(by_id)

    def summary(self, suite: Suite | None = None) -> dict[str, dict[str, Any]]:
        """For each name with runs on the whole suite, its `score`, `iqm`, `median`, `mean` and `optimality_gap`.

        `score_interval` and the like are 95% intervals, or None where an id has one run. `runs` counts the runs, and
        `notes` lists what to beware of.
        """
        comparison = self._on(suite)
        summary = _Summary(comparison)
        for agent, estimates in comparison.aggregates.items():
            entry = summary[agent] = {metric: estimate.value for metric, estimate in estimates.items()}
            entry |= {f"{metric}_interval": estimate.interval for metric, estimate in estimates.items()}
            entry["runs"] = len(comparison.runs_of(agent, comparison.ids))
            entry["notes"] = sentences(comparison.notes_of([agent]))
        _warn(comparison.notes)
        return summary

    def probability_of_improvement(
        self, name: str, other: str, suite: Suite | None = None
    ) -> tuple[float, float | None, float | None]:
        """The chance that a run of `name` beats one of `other` on an id of the suite, as `(estimate, low, high)`.

        The ends of the 95% interval are None if a learner has one run on an id, or if both are scripts.
        """
        comparison, name, other = self._on(suite), composed(name), composed(other)
        estimate = comparison.improvement(name, other)
        _warn(comparison.notes_of([name, other]))
        low, high = estimate.interval or (None, None)
        return estimate.value, low, high

    def write(self, folder: AnyPath, suite: Suite | None = None, *, overwrite: bool = False) -> str:
        """Write the tables as Markdown, CSV and LaTeX, and the plots as PNG and PDF. Return the Markdown.

        It replaces an earlier report, and other files only with `overwrite`. The plots need the `plots` extra. Without
        it, you get the tables and a warning.
        """
        comparison = self._on(suite)
        if not comparison.rows and not comparison.unfinished:
            raise ValueError(f"There are no runs on {', '.join(comparison.ids)}. Choose another suite")
        contents, can_draw = tables.files(comparison), importlib.util.find_spec("matplotlib")
        with replacing_report(writable_folder(folder), overwrite) as draft:
            for name, data in contents.items():
                (draft / name).write_bytes(data)
            if can_draw:
                from raingym.reports import plots

                plots.draw(comparison, draft)
        if not can_draw:
            advice = 'The plots need the plots extra, or matplotlib. In the raingym folder: pip install ".[plots]"'
            warnings.warn(f"Only the tables were written. {advice}", stacklevel=2)
        _warn(comparison.notes)
        return contents[tables.MARKDOWN].decode()

    @property
    def _contents(self) -> Contents:
        return Contents(self.records, list(self._unfinished.values()), self._skipped)

    def _on(self, suite: Suite | None) -> Comparison:
        notes = [*_skip_notes(self._skipped, warns=False), *self._copies]
        return Comparison(self.records, suite, notes, self._contents.unfinished)

    @classmethod
    def _joined(cls, found: Iterable[tuple[object, Contents]], earlier_copies: Sequence[Note] = ()) -> "Results":
        """What several places hold, with each run counted once. A copy gives a warning now, and not again."""
        results, places, copies = cls(), {}, []
        for place, (runs, unfinished, skipped) in found:
            results._skipped += skipped
            for begun in unfinished:
                results._unfinished.setdefault((begun.place, begun.track), begun)
            for run in runs:
                if (key := _key(run)) not in places:
                    results._runs[key], places[key] = run, place
                elif source(run) == Origin.OWN and run.report != results._runs[key].report:
                    raise ValueError(
                        f"{_called(run)} is in {places[key]} and in {place}, with different reports. "
                        "Remove one, or give it another seed or name"
                    )
                else:
                    copies.append(Note("a run that was given twice counts once", run.name, run.id))
        _warn(copies, stacklevel=4)
        results._skipped = list(dict.fromkeys(results._skipped))
        results._copies = [*earlier_copies, *(note._replace(warns=False) for note in copies)]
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


def _key(run: Run) -> Hashable:
    """Two sweeps may repeat a seed with another recipe or other scores, and their runs cannot be renamed."""
    made = () if source(run) == Origin.OWN else (json.dumps(run.recipe, sort_keys=True), *run.report.returns)
    return run.place, run.track_name, source(run), *made


def _called(run: Run) -> str:
    return f"Seed {run.seed} of {run.name} on {run.id}"


def _skip_notes(skipped: list[str], warns: bool) -> list[Note]:
    return [Note(f"A file was skipped: {problem}", warns=warns) for problem in skipped]


def _warn(notes: Iterable[Note], stacklevel: int = 3) -> None:
    for sentence in sentences(note for note in notes if note.warns):
        warnings.warn(sentence, ComparisonWarning, stacklevel=stacklevel)
