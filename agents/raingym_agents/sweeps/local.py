"""Runs on this machine, each in a process of its own, so that one that dies takes no other with it."""

import collections
import contextlib
from collections.abc import Callable, Generator, Sequence

from raingym_agents.sweeps import sweep, workers
from raingym_agents.sweeps.sweep import Job
from raingym_agents.sweeps.workers import LostError, Worker, WorkerError
from raingym_agents.training.recipes.plan import Plan

PRELOADED = ["raingym_agents.sweeps.sweep", "raingym_agents.sweeps.transfer"]
TO_TRAIN = ["tensorboard.summary.writer.event_file_writer"]  # a fork server skips what is not installed


def preload(plans: Sequence[Plan]) -> None:
    """Call this before the first worker starts, so that no run spends seconds on importing its framework."""
    learners = {plan.parts.spec.learner.partition(":")[0] for plan in plans if not plan.is_scripted}
    workers.preload([*PRELOADED, *learners, *(TO_TRAIN if learners else ())])


def run(
    work: Callable[[Job], None], jobs: Sequence[Job], at_once: int, time_limit: float | None = None
) -> Generator[sweep.Outcome, None, None]:
    """Yield each job as its work ends. One whose process is lost is tried again, from its checkpoint if it has one.

    The time limit is for agents that learn nothing.
    """
    waiting = collections.deque((job, 1) for job in jobs)
    running: dict[Worker[None], tuple[Job, int]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                job, attempt = waiting.popleft()
                placed = job._replace(folder=job.folder.absolute())
                limit = time_limit if job.plan.is_scripted else None
                running[Worker(work, placed, time_limit=limit, id=job.plan.id)] = job, attempt
            for worker in workers.ended(running):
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
    finally:
        _stop({worker: job for worker, (job, _) in running.items()})


def _stop(running: dict[Worker[None], Job]) -> None:
    """Wait for the learners' checkpoints. An agent has nothing to save, and may be stuck where no signal reaches."""
    for worker, job in running.items():
        if job.plan.is_scripted:
            worker.kill()
        else:
            worker.lifeline.close()
    for worker, job in running.items():
        if not job.plan.is_scripted:
            with contextlib.suppress(WorkerError):
                worker.result()
