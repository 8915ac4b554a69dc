"""A function's call in a process of its own, which may have a time limit, and may hang, crash or exit."""

import contextlib
import math
import multiprocessing
import os
import pickle
import signal
import sys
import time
import warnings
from collections.abc import Callable, Collection
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, TypeVar

from raingym import games, user_modules
from raingym.envs.observations.frame_type import OBS_TYPES
from raingym.envs.vector import VectorEnv
from raingym.evaluation.rules import fingerprint
from raingym.interrupts import stop_with_parent

# Forking is safe only on Linux: on macOS, a child of a process that has loaded torch may crash.
START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"
PLAIN_ERRORS = (ValueError, TypeError, OSError, ImportError)  # raingym's own messages need no class before them
EXIT_SECONDS = 2.0  # for a process that has answered. A thread that its agent started may never end
SAFE_PATH = "PYTHONSAFEPATH", "raingym"  # or a new Python would take a random.py in the working folder for its own
MAX_WAIT_SECONDS = 3600.0  # the system refuses a very long wait

T = TypeVar("T")


class WorkerError(ValueError):
    """A call raised, or passed its time limit. The message is one line that says so."""


class LostError(WorkerError):
    """A call's process ended without an answer."""


class Worker(Generic[T]):
    """A call under way, all of whose parts must pickle. Its time limit leaves out loading the game of the `id`.

    It gets SIGTERM when its `lifeline` is closed, as that is if this process dies. Pipes do this, and not the process's
    own methods: on Windows `terminate` kills outright, and `join` returns too early if a signal to the whole group has
    ended the fork server.
    """

    def __init__(
        self, function: Callable[..., T], *arguments: object, time_limit: float | None = None, id: str | None = None
    ) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        self.time_limit, self.deadline, self._has_begun = time_limit, math.inf, False
        self.answer, their_answer = context.Pipe(duplex=False)
        their_lifeline, self.lifeline = context.Pipe(duplex=False)
        timed_id = games.portable(id) if id and time_limit else None
        packed = pickle.dumps((function, arguments, timed_id))  # so that a worker that lacks an id can say so
        self._process = context.Process(target=_work, args=(packed, their_answer, their_lifeline, bool(time_limit)))
        os.environ.setdefault(*SAFE_PATH)
        try:
            with their_answer, their_lifeline:
                self._process.start()
        finally:
            _forget_safe_path()

    def has_ended(self) -> bool:
        """Whether it has answered, died or run out of time. Its clock starts on its word that it is ready."""
        if not self._has_begun and wait([self.answer], 0):
            with contextlib.suppress(EOFError):
                self.answer.recv()
            self._has_begun, self.deadline = True, time.monotonic() + (self.time_limit or math.inf)
        return self._has_begun and (bool(wait([self.answer], 0)) or time.monotonic() >= self.deadline)

    def result(self) -> T:
        """Wait for what the call returns, or raise WorkerError, and see that the process ends."""
        try:
            first_to_end([self])
            if not wait([self.answer], 0):
                raise WorkerError(f"it passed the time limit of {self.time_limit:g} s")
            try:
                value, failure = self.answer.recv()
            finally:
                self._process.join(EXIT_SECONDS)
        except EOFError:
            raise LostError(f"its process ended with status {self._process.exitcode}") from None
        finally:
            self.kill()
        if failure:
            raise WorkerError(failure)
        return value

    def kill(self) -> None:
        """End the process at once. Under a time limit, end any that it has started too."""
        if self.time_limit and hasattr(os, "killpg"):
            with contextlib.suppress(OSError):  # its group is empty
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()
        self.answer.close()
        self.lifeline.close()


def first_to_end(workers: Collection[Worker[T]]) -> Worker[T]:
    while not (ended := [worker for worker in workers if worker.has_ended()]):
        patience = min(worker.deadline for worker in workers) - time.monotonic()
        wait([worker.answer for worker in workers], min(max(patience, 0), MAX_WAIT_SECONDS))
    return ended[0]


def explain(problem: BaseException) -> str:
    """One printable line, with the place if that is in the user's code."""
    place, text = user_modules.raised_in(problem), str(problem)
    if place or not text or not isinstance(problem, PLAIN_ERRORS):
        text = f"{type(problem).__name__}: {text}"
    if place and place not in text:
        text += f" (at {place})"
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def _forget_safe_path() -> None:
    if os.environ.get(SAFE_PATH[0]) == SAFE_PATH[1]:
        del os.environ[SAFE_PATH[0]]


def _load_game(env_id: str) -> None:
    """On a new machine, compiling would use up every agent's time, and never get as far as the cache."""
    fingerprint(env_id)
    VectorEnv(env_id, 1, obs_type=OBS_TYPES).reset(seed=0)


def _work(packed: bytes, answer: Connection, lifeline: Connection, has_limit: bool) -> None:
    if has_limit and hasattr(os, "setsid"):
        os.setsid()
    _forget_safe_path()
    os.dup2(2, 1)  # what an agent prints must not pass for the command's output
    warnings.showwarning = lambda message, *_, **__: print(f"raingym: {message}", file=sys.stderr)
    stop_with_parent(lifeline, lambda: signal.raise_signal(signal.SIGTERM))  # os.kill would kill outright on Windows
    try:
        try:
            function, arguments, timed_id = pickle.loads(packed)
            if timed_id:
                _load_game(timed_id)
        finally:
            answer.send("ready")
        answer.send((function(*arguments), None))
    except KeyboardInterrupt:
        return
    except BaseException as problem:  # sys.exit too
        answer.send((None, explain(problem)))
