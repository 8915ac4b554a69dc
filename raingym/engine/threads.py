"""Threads that share a batch. Each runs a serial kernel over the next free slice, so a slow core holds none up."""

import itertools
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

WORTH_A_THREAD = 400e-6  # seconds of work; waking a thread can cost a quarter of that
SLICES_A_THREAD = 8
RETIME = 61  # work too small to share is timed on one call in so many, since timing would slow it


class Threads:
    """Runs kernels whose last two arguments are a range of slots, and sums what they return."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool: ThreadPoolExecutor | None = None
        self._pool_process = self._calls = 0
        self._seconds_a_slot: dict[Any, float] = {}  # when each job was last timed

    def is_worth_sharing(self, slots: int, job: Any) -> bool:
        """Each `job` is timed apart. One that was too small is shared now and then, in order to time it again."""
        self._calls += 1
        return not (0 < self._seconds_a_slot.get(job, 0) * slots < 2 * WORTH_A_THREAD and self._calls % RETIME)

    def share(self, kernel: Callable[..., int], slots: int, arguments: tuple[Any, ...], job: Any) -> int:
        shares = int(self._seconds_a_slot.get(job, 0) * slots / WORTH_A_THREAD)
        parts = max(min(SLICES_A_THREAD * self.count, slots, shares), 1)
        parts = parts - parts % self.count or parts
        own, *rest = itertools.pairwise(slots * part // parts for part in range(parts + 1))
        free = iter(rest)  # a list's iterator hands each item to one thread

        def work() -> int:
            return sum(kernel(*arguments, *span) for span in free)

        others = [self._running_pool().submit(work) for _ in range(min(self.count, parts) - 1)]
        began = time.perf_counter()
        try:
            total = kernel(*arguments, *own)
            self._seconds_a_slot[job] = (time.perf_counter() - began) / (own[1] or 1)
            total += work()
            others = [other for other in others if not other.cancel()]  # no slice is left for a thread yet to start
        finally:
            if others:
                wait(others)
        return total + sum(other.result() for other in others)

    def close(self) -> None:
        if self._pool is not None and self._pool_process == os.getpid():
            self._pool.shutdown()
        self._pool = None

    def _running_pool(self) -> ThreadPoolExecutor:
        if self._pool is None or self._pool_process != os.getpid():  # a fork leaves the threads behind
            self._pool, self._pool_process = ThreadPoolExecutor(self.count - 1, "raingym"), os.getpid()
        return self._pool

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self.count,)
