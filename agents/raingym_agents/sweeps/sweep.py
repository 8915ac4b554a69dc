"""A sweep: which runs it holds, which of them are left to do, and the doing of one."""

import contextlib
import dataclasses
import itertools
import os
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import raingym_agents
from raingym import games
from raingym.files import write_atomically
from raingym.tracks.track import Track
from raingym_agents.sweeps import sources, workers
from raingym_agents.training.learners.spec import QUICK
from raingym_agents.training.recipes import algos, planning
from raingym_agents.training.recipes.plan import Plan
from raingym_agents.training.runs import lock, run_files, trainer

MAX_RUNS = 10_000
ATTEMPTS = 3  # for a run whose worker is lost
OUTDATED = ".outdated"  # in a sweep's folder. No report reads a hidden one


class Job(NamedTuple):
    """A run, and where it is kept."""

    plan: Plan
    folder: Path


Outcome = tuple[Job, str | None]  # and why it failed, if it did


def plans(
    ids: Sequence[str],
    names: Sequence[str],
    seeds: Sequence[int],
    file: Path | None = None,
    params: dict[str, Any] | None = None,
    settings: dict[str, Any] | None = None,
    budget: str = QUICK,
    track: Track | None = None,
) -> tuple[list[Plan], list[str]]:
    """Every run, first seeds first so that a sweep cut short covers all ids; and why any pair was left out.

    With no `names`, it has each id's usual learner and, off a track, the scripted agents, a game's own among them.
    """
    names, budget, learners = [_canonical(name, ids) for name in names], algos.budget_named(budget), algos.by_name()
    pairs = [(games.load(each).id, algo) for each in ids for algo in names or _usual_algos(each, budget, track)]
    if (count := sum(len(seeds) if algo in learners else 1 for _, algo in pairs)) > MAX_RUNS:
        raise ValueError(f"A sweep holds at most {MAX_RUNS:,} runs, and this has {count:,}")
    found: dict[tuple[str, str, int], Plan] = {}
    left_out = []
    for env_id, algo in pairs:
        try:
            if algo in learners:
                runs = [planning.plan(env_id, algo, seed, file, params, settings, budget, track) for seed in seeds]
            elif algo in raingym_agents.names(env_id) or algos.is_users(algo):
                runs = [planning.scripted(env_id, algo, settings or {}, file, params)]
            else:
                raise planning.UnsuitedError(f"{env_id} has no {algo} agent")
        except planning.UnsuitedError as reason:
            left_out.append(str(reason))
        else:
            found.update({(plan.id, plan.algo, plan.seed): plan for plan in runs})
    if not found:
        raise ValueError(left_out[0] if left_out else "The sweep is empty")
    return sorted(found.values(), key=lambda plan: plan.seed), left_out


def _canonical(name: str, ids: Sequence[str]) -> str:
    """One spelling for each agent. A file's is its path from the working folder, if it is within that."""
    if not (typed := algos.agent_file(name)):
        planning.check_algo(name := name if algos.is_users(name) else name.lower(), ids)
        return name
    if not (path := Path(os.path.abspath(os.path.expanduser(typed)))).is_file():
        raise FileNotFoundError(f"There is no agent's file at {typed!r}")
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix() + name[len(typed) :]


def _usual_algos(env_id: str, budget: str, track: Track | None) -> list[str]:
    own = [name for name in games.load(env_id).agents if name not in algos.by_name()]
    return list(dict.fromkeys([*(() if track else (*algos.SCRIPTED, *own)), planning.usual_algo(env_id, budget)]))


def check_agents(wanted: Sequence[Plan], here: bool) -> None:
    """Make each agent that is the user's code, so that a slip shows now. A file's slip gets its row in the report.

    Unless it is `here`, a worker does this, since a thread that an agent starts would keep this process alive.
    """
    users = [plan for plan in wanted if _is_users_code(plan) and not algos.agent_file(plan.algo)]
    if here:
        for plan in users:
            raingym_agents.make(plan.algo, plan.id, **plan.scripted_keywords)
    elif users:
        workers.call(check_agents, users, True)


def _is_users_code(plan: Plan) -> bool:
    return plan.is_scripted and (algos.is_users(plan.algo) or plan.algo in games.load(plan.id).agents)


def begun(out: Path) -> list[Job]:
    """Every run in a sweep's folder, whichever command began it."""
    folders = sorted(path.parent for path in (out / run_files.RUNS).glob(f"*/{run_files.RUN}"))
    return [Job(run_files.read_plan(folder), folder) for folder in folders]


def jobs(wanted: Sequence[Plan], out: Path) -> list[Job]:
    """Each run with its folder. A run is known by its plan, whatever its folder is called."""
    rows: dict[tuple[str, str], list[Job]] = {}
    for job in begun(out):
        rows.setdefault((job.plan.id, job.plan.agent), []).append(job)
    taken = {job.folder.name.casefold() for row in rows.values() for job in row}
    return [_job(plan, rows.get((plan.id, plan.agent), []), out, taken) for plan in wanted]


def _job(plan: Plan, row: list[Job], out: Path, taken: set[str]) -> Job:
    """The run among those of its `row` in the table, or else a new one, which must share their recipe."""
    if same := [job for job in row if job.plan == plan]:
        return max(same, key=lambda job: (job.folder / run_files.RESULT).exists())
    for rival, place in row:
        if changed := dataclasses.replace(rival, seed=plan.seed).differences(plan):
            raise ValueError(f"{place} was run with {'; '.join(changed)}. Choose another --out, or move that run away")
    name = next(name for name in _numbered(plan.name) if name.casefold() not in taken)
    taken.add(name.casefold())
    return Job(plan, out / run_files.RUNS / name)


def _numbered(name: str) -> Iterator[str]:
    return itertools.chain([name], (f"{name}-{count}" for count in itertools.count(2)))


def why_outdated(job: Job, time_limit: float | None) -> str | None:
    """Why what is stored of a run no longer counts, if that is so."""
    plan, folder = job
    if (folder / run_files.RUN).exists() and run_files.game_has_changed(folder, plan):
        return f"{plan.id} has been edited"
    if not plan.is_scripted or not (folder / run_files.RESULT).exists():
        return None
    if (used := sources.read(folder)) is None:  # the first release also left an agent's episodes uncapped
        is_in_doubt = _is_users_code(plan) or "max_episode_steps" in plan.recipe["env"]
        return "it does not say what it was scored with" if is_in_doubt else None
    if edited := used.edited():
        return f"{edited[0]} has been edited"
    return f"it took longer than {time_limit:g} s" if time_limit and used.seconds > time_limit else None


def set_aside(job: Job, out: Path) -> Path:
    """Move a run to where it is kept, and not counted."""
    (out / OUTDATED).mkdir(exist_ok=True)
    place = next(path for name in _numbered(job.folder.name) if not (path := out / OUTDATED / name).exists())
    with lock.only_process(job.folder):  # which Windows would not let go with the folder
        pass
    return job.folder.rename(place)


def perform(job: Job) -> None:
    """In a worker: do one run, or the rest of it, and note which of the user's files that took."""
    (plan, folder), began = job, time.monotonic()
    if (folder / run_files.RESULT).exists():  # by another command, which has noted its files
        return
    file = algos.agent_file(plan.algo)
    data_folders = [Path(), Path(file or "").parent] if _is_users_code(plan) else []
    watch = sources.Watch(data_folders, outputs=folder.parent)
    watch.add(file or "")
    trainer.perform(plan, folder)
    if module := algos.is_users(plan.algo) and not file and sys.modules.get(plan.algo.partition(":")[0]):
        watch.add(module.__file__ or "")  # even if pip has installed it
    sources.Sources(dict(watch.files), time.monotonic() - began).write(folder)


def note_failure(job: Job, reason: str) -> None:
    """Leave the reason where a report finds it, unless the folder is somebody else's or cannot be written."""
    with contextlib.suppress(OSError, ValueError):
        if not (job.folder / run_files.RUN).exists():
            run_files.start_run(job.plan, job.folder)
        if run_files.read_plan(job.folder) == job.plan and not (job.folder / run_files.RESULT).exists():
            write_atomically(job.folder / run_files.FAILURE, f"{reason}\n".encode())
