"""Which runs share a row of a table. Runs that only share a name, but were not made alike, get rows of their own."""

import itertools
from collections.abc import Hashable, Sequence

from raingym import games
from raingym.reports import baselines
from raingym.reports.notes import Note
from raingym.runs.file import Unfinished
from raingym.runs.run import Origin, Run, TrackDefinition

PUBLISHED = "published"
SOURCES = (PUBLISHED, Origin.OWN, Origin.SWEEP)  # of those that use a name, the first keeps it

Rows = dict[tuple[str, str], list[Run]]  # by id and agent: "ppo", "ppo (sweep)" or "ppo (2)"


def source(run: Run) -> str:
    return PUBLISHED if run.is_published else run.origin


def on_one_track(runs: Sequence[Run]) -> tuple[list[Run], TrackDefinition | None]:
    """The runs that a report shows, and its track if it has one.

    The caller's runs all count, and decide the track. Of the published ones, only those of that track do, or of none.
    """
    deciding = [run for run in runs if not run.is_published] or runs
    track = deciding[0].track if deciding and all(run.track == deciding[0].track for run in deciding) else None
    return [run for run in runs if not run.is_published or run.track == track], track


def grouped(runs: Sequence[Run]) -> tuple[Rows, list[Note]]:
    """The rows in the order of a table, each with its runs in the order of their seeds, and why any was renamed."""
    by_name = _by_name(runs)
    rows: Rows = {}
    notes: list[Note] = []
    taken = set(by_name)
    for name, named in by_name.items():
        first, *others = (alike for each in SOURCES if (alike := [run for run in named if source(run) == each]))
        _add_rows(rows, notes, name, first, taken)
        outcomes = set(map(_outcome, first))
        for alike in others:
            if outcomes.issuperset(map(_outcome, alike)):
                notes.append(Note("copies of its runs were given too, and each run counts once", name, warns=False))
                continue
            agent = _free(f"{name} ({source(alike[0])})", taken)
            notes.append(Note(f"these runs are kept apart from the {source(first[0])} runs of that name", agent))
            _add_rows(rows, notes, agent, alike, taken)
    return dict(sorted(rows.items(), key=lambda row: (_id_order(row[0][0]), agent_order(row[0][1])))), notes


def unfinished_rows(begun: Sequence[Unfinished], runs: Sequence[Run]) -> dict[tuple[str, str], list[Unfinished]]:
    """The rows that these runs would have joined. One that was finished in another folder is not missing."""
    finished = {(run.place, run.track_name) for run in runs if source(run) == Origin.SWEEP}
    tracks = {run.track_name for run in runs}
    taken = {_with_track(run.name, run.track_name, tracks) for run in runs if source(run) != Origin.SWEEP}
    rows: dict[tuple[str, str], list[Unfinished]] = {}
    for run in sorted(begun, key=lambda run: (_id_order(run.id), run.name, run.seed)):
        if (run.place, run.track) not in finished:
            name = _with_track(run.name, run.track, tracks)
            rows.setdefault((run.id, f"{name} ({Origin.SWEEP})" if name in taken else name), []).append(run)
    return rows


def by_id(rows: Rows) -> dict[str, dict[str, list[Run]]]:
    """Each id's rows, by agent."""
    found: dict[str, dict[str, list[Run]]] = {}
    for (env_id, agent), row in rows.items():
        found.setdefault(env_id, {})[agent] = row
    return found


def agent_order(agent: str) -> tuple[int, str]:
    return (*baselines.names(), agent).index(agent), agent


def _id_order(env_id: str) -> tuple[int, str]:
    return (*games.IDS, env_id).index(env_id), env_id


def _by_name(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Each name's runs by seed, with those at the default keywords first."""
    swept: dict[str, set[str]] = {}
    for run in runs:
        if source(run) == Origin.SWEEP:
            swept.setdefault(run.name, set()).add(run.id)
    tracks = {run.track_name for run in runs}
    by_name: dict[str, list[Run]] = {}
    for run in sorted(runs, key=lambda run: (bool(run.recipe and run.recipe.get("env")), run.seed)):
        name = _completed(run, swept) or run.name
        by_name.setdefault(_with_track(name, run.track_name, tracks), []).append(run)
    return by_name


def _with_track(name: str, track: str | None, all_tracks: set[str | None]) -> str:
    """Beside other runs, those of a track say so."""
    return f"{name} ({track})" if track and all_tracks - {track} else name


def _completed(run: Run, swept: dict[str, set[str]]) -> str | None:
    """A baseline may use another algorithm on one id. A sweep's runs of that algorithm then fill the same gap."""
    name = baselines.stands_in_for(run) if source(run) == Origin.SWEEP and swept[run.name] == {run.id} else None
    return name if name in swept and run.id not in swept[name] else None


def _add_rows(rows: Rows, notes: list[Note], agent: str, runs: list[Run], taken: set[str]) -> None:
    """On each id, a run joins the first row that was made as it was, and lacks its seed."""
    for run in runs:
        for number in itertools.count(1):
            label = agent if number == 1 else _free(f"{agent} ({number})", taken)
            row = rows.setdefault((run.id, label), [])
            if not row and number > 1:
                notes.append(Note(_difference(run, rows[run.id, agent]), label, run.id))
                notes.append(Note("other runs of this name were made differently, and are kept apart", agent, run.id))
            if not row or not _difference(run, row):
                row.append(run)
                break


def _difference(run: Run, row: list[Run]) -> str:
    """Why a run cannot join a row. Empty if it can."""
    own, other = run.recipe or {}, row[0].recipe or {}
    changed = [f"{key}={own.get(key)}, not {other.get(key)}" for key in own | other if own.get(key) != other.get(key)]
    if len({each.report.rules for each in (run, *row)} - {None}) > 1:
        return "it was scored under other rules"
    if run.track != row[0].track:
        return f"its track {run.track_name} is defined otherwise"
    if changed:
        return f"its recipe has {'; '.join(changed)}"
    if run.seed == row[-1].seed:
        return f"it repeats seed {run.seed} with other scores, from raingym {run.report.version}"
    return ""


def _free(label: str, taken: set[str]) -> str:
    return _free(f"{label}'", taken) if label in taken else label


def _outcome(run: Run) -> Hashable:
    return run.id, run.seed, *run.report.returns
