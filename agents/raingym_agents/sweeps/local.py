"""Runs on this machine, each in a process of its own, so that one that dies takes no other with it."""

import collections
import contextlib
import multiprocessing
import pickle
import signal
import sys
from collections.abc import Iterator, Sequence
from multiprocessing.connection import wait
from typing import Any

from raingym.interrupts import stop_with_parent
from raingym_agents.sweeps import sweep
from raingym_agents.sweeps.sweep import Job

# Forking is safe only on Linux: on macOS, a child of a process that has loaded torch may crash.
START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"
# A fork server loads these once. Each run would otherwise spend several seconds on them.
PRELOADED = ["raingym_agents.training.runs.trainer", "torch._dynamo"]
MAX_MESSAGE = 2000  # characters, well within what a pipe holds unread


def run(jobs: Sequence[Job], workers: int) -> Iterator[sweep.Outcome]:
    """Yield each run as it ends. A run whose process is lost is tried again from its checkpoint."""
    context: Any = multiprocessing.get_context(START_METHOD)
    if START_METHOD == "forkserver" and any(not job.plan.is_scripted for job in jobs):
        context.set_forkserver_preload(PRELOADED)
    waiting = collections.deque((job, 1) for job in jobs)
    running: dict[Any, _Worker] = {}  # by the pipe that each answers on
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                worker = _Worker(context, *waiting.popleft())
                running[worker.answer] = worker
            for answer in wait(list(running)):
                worker = running.pop(answer)
                try:
                    failure = worker.finish()
                except EOFError:
                    if worker.attempt < sweep.ATTEMPTS:
                        waiting.append((worker.job, worker.attempt + 1))
                        continue
                    failure = f"its process was lost {worker.attempt} times, last with status {worker.process.exitcode}"
                yield worker.job, failure
    finally:
        for worker in running.values():
            worker.lifeline.close()
        for worker in running.values():
            with contextlib.suppress(EOFError):
                worker.finish()


class _Worker:
    """A run's process. It saves a checkpoint and stops when its `lifeline` is closed, as that is if the sweep dies.

    Pipes do this, and not the process's own methods: on Windows `terminate` kills outright, and `join` returns too
    early if a signal to the whole group has ended the fork server.
    """

    def __init__(self, context: Any, job: Job, attempt: int) -> None:
        self.job, self.attempt = job, attempt
        self.answer, their_answer = context.Pipe(duplex=False)
        their_lifeline, self.lifeline = context.Pipe(duplex=False)
        packed = pickle.dumps((job.plan, job.folder.absolute()))  # so that a worker that lacks the id can say so
        self.process = context.Process(target=_work, args=(packed, their_answer, their_lifeline))
        with their_answer, their_lifeline:
            self.process.start()

    def finish(self) -> str | None:
        """Wait for the run, and return why it failed, if it did. EOFError means that it ended without a word."""
        with self.lifeline, self.answer:
            try:
                return self.answer.recv()
            finally:
                self.process.join()


def _work(packed: bytes, answer: Any, lifeline: Any) -> None:
    stop_with_parent(lifeline, lambda: signal.raise_signal(signal.SIGTERM))  # os.kill would kill outright on Windows
    try:
        sweep.perform(*pickle.loads(packed))
    except KeyboardInterrupt:
        return
    except Exception as problem:
        answer.send(sweep.explain(problem)[:MAX_MESSAGE])
    else:
        answer.send(None)
