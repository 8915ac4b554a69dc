"""Which runs share a row of a table. Runs that only share a name, but were not made alike, get rows of their own."""

import itertools
from typing import Any, NamedTuple

from raingym import games
from raingym.runs.run_schema import Run

BASELINES = ("random", "greedy", "expert", "planner", "ppo", "ppo-long")
PUBLISHED, OWN, SWEEP = ORIGINS = ("published", "own", "sweep")  # of those that use a name, the first keeps it
STORY, LONG, MASKED_LONG = "RaindropStory-v0", "ppo-long", "ppo-masked-long"

Rows = dict[tuple[str, str], list[Run]]  # by id and agent: "ppo", "ppo (sweep)" or "ppo (2)"


class Note(NamedTuple):
    """Something that the reader of a table must be told."""

    agent: str | None
    id: str | None
    text: str
    warns: bool = True  # the caller gets a warning too
    marks: bool = False  # the score is not comparable with the others, and has an asterisk


def origin(run: Run) -> str:
    return PUBLISHED if run.get("published") else SWEEP if "recipe" in run else OWN


def grouped(runs: list[Run]) -> tuple[Rows, list[Note]]:
    """The rows in the order of a table, each with its runs in the order of their seeds, and why any was renamed."""
    by_name = _by_name(runs)
    rows: Rows = {}
    notes: list[Note] = []
    taken = set(by_name)
    for name, named in by_name.items():
        first, *others = (alike for each in ORIGINS if (alike := [run for run in named if origin(run) == each]))
        _add_rows(rows, notes, name, first, taken)
        outcomes = set(map(_outcome, first))
        for alike in others:
            if outcomes.issuperset(map(_outcome, alike)):
                notes.append(Note(name, None, "copies of its runs were given too, and each run counts once", False))
                continue
            agent = _free(f"{name} ({origin(alike[0])})", taken)
            notes.append(Note(agent, None, f"these runs are kept apart from the {origin(first[0])} runs of that name"))
            _add_rows(rows, notes, agent, alike, taken)
    return dict(sorted(rows.items(), key=lambda row: (id_order(row[0][0]), agent_order(row[0][1])))), notes


def id_order(env_id: str) -> tuple[int, str]:
    return (*games.IDS, env_id).index(env_id), env_id


def agent_order(agent: str) -> tuple[int, str]:
    return (*BASELINES, agent).index(agent), agent


def _by_name(runs: list[Run]) -> dict[str, list[Run]]:
    """The long recipe for Story has masks, so those runs complete a sweep's `ppo-long` where it lacks only Story."""
    swept = {(run["name"], run["id"] == STORY) for run in runs if origin(run) == SWEEP}
    completes = {each for each in swept if each[0] in (LONG, MASKED_LONG)} == {(LONG, False), (MASKED_LONG, True)}
    by_name: dict[str, list[Run]] = {}
    for run in sorted(runs, key=lambda run: (bool(run.get("recipe", {}).get("env")), run["seed"])):
        is_renamed = completes and (run["name"], origin(run)) == (MASKED_LONG, SWEEP)
        by_name.setdefault(LONG if is_renamed else run["name"], []).append(run)
    return by_name


def _add_rows(rows: Rows, notes: list[Note], agent: str, runs: list[Run], taken: set[str]) -> None:
    """On each id, a run joins the first row that has its recipe and lacks its seed. Runs at the defaults come first."""
    for run in runs:
        for number in itertools.count(1):
            label = agent if number == 1 else _free(f"{agent} ({number})", taken)
            row = rows.setdefault((run["id"], label), [])
            if not row and number > 1:
                notes.append(Note(label, run["id"], _difference(run, rows[run["id"], agent][0])))
                notes.append(
                    Note(agent, run["id"], "other runs of this name were made differently, and are kept apart")
                )
            if not row or (row[0].get("recipe") == run.get("recipe") and row[-1]["seed"] != run["seed"]):
                row.append(run)
                break


def _difference(run: Run, first: Run) -> str:
    own, other = run.get("recipe", {}), first.get("recipe", {})
    changed = [f"{key}={own.get(key)}, not {other.get(key)}" for key in own | other if own.get(key) != other.get(key)]
    if changed:
        return f"its recipe has {'; '.join(changed)}"
    return f"it repeats seed {run['seed']} with other scores, from raingym {run['report']['version']}"


def _free(label: str, taken: set[str]) -> str:
    return _free(f"{label}'", taken) if label in taken else label


def _outcome(run: Run) -> tuple[Any, ...]:
    return run["id"], run["seed"], *run["report"]["returns"]
