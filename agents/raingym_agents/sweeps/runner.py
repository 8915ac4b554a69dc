"""Doing a sweep's runs. On this machine each has a process of its own, so that one that dies takes no other with it."""

import collections
import contextlib
import functools
import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import raingym_agents
from raingym.files import writable_folder, write_atomically
from raingym.runs.folders import MAX_REASON
from raingym_agents.sweeps import cluster, sources, sweep, transfer, workers
from raingym_agents.sweeps.sweep import Job, Outcomes
from raingym_agents.sweeps.workers import LostError, Worker, WorkerError
from raingym_agents.training.recipes.plan import Plan, agent_file, is_users
from raingym_agents.training.runs import run_files, trainer

PRELOADED = [__name__]
TO_TRAIN = ["tensorboard.summary.writer.event_file_writer"]  # a fork server skips what is not installed


def preload(plans: Sequence[Plan]) -> None:
    """Call this before the first worker starts, so that no run spends seconds on importing its framework."""
    learners = {plan.spec.learner.partition(":")[0] for plan in plans if not plan.is_scripted}
    if workers.START_METHOD == "forkserver":
        multiprocessing.set_forkserver_preload([*PRELOADED, *learners, *(TO_TRAIN if learners else ())])


def check_agents(wanted: Sequence[Plan], here: bool) -> None:
    """Make each agent that is the user's code, so that a slip shows now. A file's slip gets its row in the report.

    Unless it is `here`, a worker does this, since a thread that an agent starts would keep this process alive.
    """
    users = [plan for plan in wanted if sweep.is_users_code(plan) and not agent_file(plan.algo)]
    if here:
        for plan in users:
            raingym_agents.make(plan.algo, plan.id, **plan.scoring_keywords)
    elif users:
        Worker(check_agents, users, True).result()


def run(
    jobs: list[Job], changes: list[transfer.Change], out: Path, at_once: int, ray: str | None, time_limit: float | None
) -> int:
    """Do what is left of the jobs, score them under the `changes`, print how each ends, and count the failures."""
    writable_folder(out)
    for job in jobs:
        if reason := sweep.why_outdated(job, time_limit):
            print(f"{job.plan.name} will be run again, as {reason}. The old run is in {sweep.set_aside(job, out)}")
    todo = [job for job in jobs if run_files.read_result(job.folder) is None]
    print(f"Runs in {out}: {len(jobs) - len(todo)} finished, {len(todo)} to do", flush=True)
    outcomes = cluster.run(todo, ray) if ray and todo else _run_here(_perform, todo, at_once, time_limit)
    failed = _follow(outcomes, len(todo))
    lacking = [job for job in jobs if transfer.lacking(job, changes)]
    outcomes = _run_here(functools.partial(transfer.score, changes=changes), lacking, at_once, time_limit)
    return failed + _follow(outcomes, len(lacking), is_also=True)


def _follow(outcomes: Outcomes, total: int, is_also: bool = False) -> int:
    """Print each run as it ends, and return how many failed."""
    failed = 0
    with contextlib.closing(outcomes):
        for count, ((plan, folder), failure) in enumerate(outcomes, 1):
            if result := None if failure else run_files.read_result(folder):
                outcome = "scored with --also" if is_also else f"{result.report.mean_return:.1f}"
            else:
                reason = str(failure).replace(f" {os.getcwd()}{os.sep}", " ")[:MAX_REASON]  # a report is shared
                failed, outcome = failed + 1, f"FAILED{' with --also' if is_also else ''}: {reason}"
                with contextlib.suppress(OSError, ValueError):  # the folder is somebody else's, or cannot be written
                    run_files.claim(plan, folder)
                    if not (folder / run_files.RESULT).exists():
                        write_atomically(folder / run_files.FAILURE, f"{reason}\n".encode())
            print(f"[{count}/{total}] {plan.name}: {outcome}", flush=True)
    return failed


def _run_here(work: Callable[[Job], None], jobs: list[Job], at_once: int, time_limit: float | None) -> Outcomes:
    """A job whose process is lost is tried again, from any checkpoint. Only agents that learn nothing have a limit."""
    waiting = collections.deque((job, 1) for job in jobs)
    running: dict[Worker[None], tuple[Job, int]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                job, attempt = waiting.popleft()
                placed, limit = Job(job.plan, job.folder.absolute()), time_limit if job.plan.is_scripted else None
                running[Worker(work, placed, time_limit=limit, id=job.plan.id)] = job, attempt
            worker = workers.first_to_end(running)
            (job, attempt), failure = running.pop(worker), None
            try:
                worker.result()
            except LostError as problem:
                if attempt < sweep.ATTEMPTS:
                    waiting.append((job, attempt + 1))
                    continue
                failure = f"{problem}, in each of {attempt} tries"
            except WorkerError as problem:
                failure = str(problem)
            yield job, failure
    finally:  # wait for the learners' checkpoints. An agent has nothing to save, and may be where no signal reaches
        learners = [worker for worker, (job, _) in running.items() if not job.plan.is_scripted]
        for worker in running:
            worker.lifeline.close()
            if worker not in learners:
                worker.kill()
        for worker in learners:
            with contextlib.suppress(WorkerError):
                worker.result()


def _perform(job: Job) -> None:
    """In a worker: do one run, or the rest of it, and note which of the user's files that took."""
    (plan, folder), began = job, time.monotonic()
    if (folder / run_files.RESULT).exists():  # by another command, which has noted its files
        return
    file = agent_file(plan.algo)
    homes = [Path(), Path(file or "").parent] if sweep.is_users_code(plan) else []
    watch = sources.Watch(homes, outputs=folder)
    if file:
        watch.add(file)
    trainer.perform(plan, folder)
    module = is_users(plan.algo) and not file and sys.modules.get(plan.algo.partition(":")[0])
    if module and module.__file__:
        watch.add(module.__file__)  # even if pip has installed it
    sources.Sources(dict(watch.files), time.monotonic() - began).write(folder)
