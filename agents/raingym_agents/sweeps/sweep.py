"""A sweep: which runs it holds, their places in its folder, and which of them still count."""

import dataclasses
import os
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import NamedTuple

import raingym_agents
from raingym import Results, games
from raingym.runs import file
from raingym.runs.run import Origin, Run
from raingym_agents.sweeps import sources
from raingym_agents.training.learners.table import LEARNERS
from raingym_agents.training.recipes.plan import SCRIPTED, Plan, agent_file, is_users
from raingym_agents.training.recipes.planning import Request, UnsuitedError, check_algo
from raingym_agents.training.runs import advice, lock, run_files

MAX_RUNS = 10_000
ATTEMPTS = 3  # for a run whose worker is lost
RESULTS, OUTDATED = "results.json", ".outdated"  # in a sweep's folder. No report reads a hidden one
EDITED = "has been edited or moved since this run was scored"


class Job(NamedTuple):
    """A run, and where it is kept."""

    plan: Plan
    folder: Path


Outcomes = Generator[tuple[Job, str | None], None, None]  # each job as it ends, and why it failed, if it did


def plans(
    ids: Sequence[str], names: Sequence[str], seeds: Sequence[int], request: Request
) -> tuple[list[Plan], list[str]]:
    """Every run, first seeds first so that a sweep cut short covers all ids; and why any pair was left out.

    With no `names`, it has each id's usual learner and, off a track, the scripted agents, a game's own among them.
    """
    names = [_canonical(name, ids) for name in names]
    pairs = [(games.load(each).id, algo) for each in ids for algo in names or _usual_algos(each, request)]
    if (count := sum(len(seeds) if algo in LEARNERS else 1 for _, algo in pairs)) > MAX_RUNS:
        raise ValueError(f"A sweep holds at most {MAX_RUNS:,} runs, and this has {count:,}")
    runs, left_out = [], []
    for env_id, algo in pairs:
        if algo in LEARNERS:
            try:
                runs += [request.plan(env_id, algo, seed) for seed in seeds]
            except UnsuitedError as reason:
                left_out.append(str(reason))
        elif algo in raingym_agents.names(env_id) or is_users(algo):
            runs.append(request.scripted(env_id, algo))
        else:
            left_out.append(f"{env_id} has no {algo} agent")
    if not runs:
        raise ValueError(left_out[0])
    distinct = {(plan.id, plan.algo, plan.seed): plan for plan in runs}
    return sorted(distinct.values(), key=lambda plan: plan.seed), left_out


def _canonical(name: str, ids: Sequence[str]) -> str:
    """One spelling for each agent. A file's is its path from the working folder, if it is within that."""
    if not (typed := agent_file(name)):
        check_algo(name := name if is_users(name) else name.lower(), ids)
        return name
    if not os.path.isfile(path := os.path.expanduser(typed)):
        raise FileNotFoundError(f"There is no agent's file at {typed!r}")
    return sources.seen_from(Path.cwd(), path).as_posix() + name[len(typed) :]


def _usual_algos(env_id: str, request: Request) -> list[str]:
    own = [name for name in games.load(env_id).agents if name not in LEARNERS]
    return list(dict.fromkeys([*(() if request.track else (*SCRIPTED, *own)), request.usual_algo(env_id)]))


def is_users_code(plan: Plan) -> bool:
    return plan.is_scripted and (is_users(plan.algo) or plan.algo in games.load(plan.id).agents)


def _begun(out: Path) -> list[Path]:
    """The folder of every run in a sweep, whichever command began it."""
    return sorted(path.parent for path in (out / run_files.RUNS).glob(f"*/{run_files.RUN}"))


def jobs(wanted: Sequence[Plan], out: Path) -> list[Job]:
    """Each run with its folder. A run is known by its plan, whatever its folder is called."""
    if (path := out / RESULTS).exists():
        is_copy = (out / run_files.RUNS).is_dir() and all(run.origin is Origin.SWEEP for run in file.read(path))
        if not is_copy:
            raise FileExistsError(f"{path} holds other results, which a sweep would replace. Choose another --out")
    rows: dict[tuple[str, str], list[Job]] = {}
    for folder in _begun(out):
        plan = run_files.read_plan(folder)
        rows.setdefault((plan.id, plan.agent), []).append(Job(plan, folder))
    taken = {folder.name.casefold() for folder in _begun(out)}
    return [_job(plan, rows.get((plan.id, plan.agent), []), out, taken) for plan in wanted]


def _job(plan: Plan, row: list[Job], out: Path, taken: set[str]) -> Job:
    """The run among those of its `row` in the table, or else a new one, which must share their recipe."""
    if same := [job for job in row if job.plan == plan]:
        return max(same, key=lambda job: (job.folder / run_files.RESULT).exists())
    for rival, place in row:
        if changed := dataclasses.replace(rival, seed=plan.seed).differences(plan):
            raise ValueError(f"{place} was run with {changed}. Choose another --out, or move that run away")
    name = next(name for name in run_files.numbered(plan.name) if name.casefold() not in taken)
    taken.add(name.casefold())
    return Job(plan, out / run_files.RUNS / name)


def why_outdated(job: Job, time_limit: float | None) -> str | None:
    """Why what is stored of a run no longer counts, if that is so."""
    plan, folder = job
    if (folder / run_files.RUN).exists() and run_files.game_has_changed(folder, plan):
        return f"{plan.id} has been edited"
    if not plan.is_scripted or not (folder / run_files.RESULT).exists():
        return None
    if (used := sources.read(folder)) is None:  # the first release also left an agent's episodes uncapped
        is_in_doubt = is_users_code(plan) or "max_episode_steps" in plan.recipe["env"]
        return "it does not say what it was scored with" if is_in_doubt else None
    if edited := used.edited():
        return f"{edited[0]} has been edited"
    return f"it took longer than {time_limit:g} s" if time_limit and used.seconds > time_limit else None


def set_aside(job: Job, out: Path) -> Path:
    """Move a run to where it is kept, and not counted."""
    (out / OUTDATED).mkdir(exist_ok=True)
    place = next(path for name in run_files.numbered(job.folder.name) if not (path := out / OUTDATED / name).exists())
    with lock.only_process(job.folder):  # which Windows would not let go with the folder
        pass
    return job.folder.rename(place)


def collect(out: Path) -> Results | None:
    """Every run in the folder, whichever command began it. It brings results.json up to date."""
    for folder in (folders := _begun(out)):
        _update_notes(folder)
    results = Results.load(out / run_files.RUNS) if folders else None
    if results:
        results.save(out / RESULTS, overwrite=True)
    else:
        (out / RESULTS).unlink(missing_ok=True)  # its runs have been set aside
    return results


def _update_notes(folder: Path) -> None:
    """A run of release 0.2 has none, and one that was not scored again may have had its files edited."""
    if (run := run_files.read_result(folder)) and (notes := _notes(folder, run)) != run.notes:
        with lock.only_process(folder, lock.TURN_SECONDS):
            if run := run_files.read_result(folder):
                run_files.write_result(folder, dataclasses.replace(run, notes=notes))


def _notes(folder: Path, run: Run) -> tuple[str, ...]:
    kept = [note for note in run.notes if not note.endswith(EDITED)] or advice.notes(run_files.read_plan(folder), run)
    edited = used.edited()[:1] if (used := sources.read(folder)) else []
    return (*kept, *(f"{Path(path).name} {EDITED}" for path in edited))
