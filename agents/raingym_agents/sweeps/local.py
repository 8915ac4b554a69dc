"""Runs on this machine, each in a process of its own, so that one that dies takes no other with it."""

import collections
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from raingym_agents.sweeps import sweep
from raingym_agents.training.recipes import Plan

# A fork server loads these once. Each run would otherwise spend several seconds on them.
PRELOADED = ["raingym_agents.training.trainer", "torch._dynamo"]
MAX_MESSAGE = 2000  # characters, well within what a pipe holds unread


def run(plans: Sequence[Plan], out: Path, workers: int) -> Iterator[sweep.Outcome]:
    """Yield each run as it ends. A run whose process is lost is tried again from its checkpoint."""
    context: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    if sys.platform != "win32" and any(plan.algo not in sweep.SCRIPTED for plan in plans):
        context.set_forkserver_preload(PRELOADED)
    waiting = collections.deque((plan, 1) for plan in plans)
    running: dict[Any, tuple[Any, Any, Plan, int]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                plan, attempt = waiting.popleft()
                answer, theirs = context.Pipe(duplex=False)
                process = context.Process(target=_work, args=(plan, sweep.folder_of(plan, out).absolute(), theirs))
                process.start()
                theirs.close()
                running[process.sentinel] = process, answer, plan, attempt
            for sentinel in multiprocessing.connection.wait(list(running)):
                process, answer, plan, attempt = running.pop(sentinel)
                process.join()
                try:
                    with answer:
                        failure = answer.recv()
                except EOFError:
                    if attempt < sweep.ATTEMPTS:
                        waiting.append((plan, attempt + 1))
                        continue
                    failure = f"its process was lost {attempt} times, last with status {process.exitcode}"
                yield plan, failure
    finally:
        for process, *_ in running.values():
            process.terminate()  # on which a run saves its checkpoint
        for process, *_ in running.values():
            process.join()


def _work(plan: Plan, folder: Path, answer: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the sweep passes it on once
    threading.Thread(target=_end_with_the_sweep, daemon=True).start()
    try:
        sweep.perform(plan, folder)
    except KeyboardInterrupt:
        return
    except Exception as problem:
        answer.send(sweep.explain(problem)[:MAX_MESSAGE])
    else:
        answer.send(None)


def _end_with_the_sweep() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
