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


class Workers:
    """Runs kernels whose last two arguments are a range of slots, and sums what they return."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool: ThreadPoolExecutor | None = None
        self._pool_process = self._calls = 0
        self._seconds_a_slot: dict[Callable[..., int], float] = {}  # when each kernel was last timed

    def run(self, kernel: Callable[..., int], count: int, arguments: tuple[Any, ...]) -> int:
        if self.threads == 1:
            return kernel(*arguments, 0, count)
        shares = self._seconds_a_slot.get(kernel, 0) * count / WORTH_A_THREAD
        self._calls += 1
        if 0 < shares < 2 and self._calls % RETIME:
            return kernel(*arguments, 0, count)
        parts = max(min(SLICES_A_THREAD * self.threads, count, int(shares)), 1)
        return self._share(kernel, count, arguments, parts - parts % self.threads or parts)

    def _share(self, kernel: Callable[..., int], count: int, arguments: tuple[Any, ...], parts: int) -> int:
        own, *rest = itertools.pairwise(count * part // parts for part in range(parts + 1))
        free = iter(rest)  # a list's iterator hands each item to one thread

        def work() -> int:
            return sum(kernel(*arguments, *span) for span in free)

        others = [self._running_pool().submit(work) for _ in range(min(self.threads, parts) - 1)]
        began = time.perf_counter()
        try:
            total = kernel(*arguments, *own)
            self._seconds_a_slot[kernel] = (time.perf_counter() - began) / (own[1] or 1)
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
            self._pool, self._pool_process = ThreadPoolExecutor(self.threads - 1, "raingym"), os.getpid()
        return self._pool

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, (self.threads,)
