"""Threads that share a batch, each running a serial kernel over its own slice."""

import itertools
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

WORTH_A_THREAD = 200e-6  # seconds of work; handing a slice over costs about a quarter of that
TINY, RETIME = 0.1, 17  # work under this share of that is timed on only one call in so many, since timing would slow it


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
        if 0 < shares < TINY and self._calls % RETIME:
            return kernel(*arguments, 0, count)
        own, others = count, []
        if shares >= 2 and count > 1:
            parts = min(self.threads, count, int(shares))
            own, *bounds = (count * part // parts for part in range(1, parts + 1))
            pool = self._running_pool()
            others = [pool.submit(kernel, *arguments, *span) for span in itertools.pairwise([own, *bounds])]
        began = time.perf_counter()
        try:
            total = kernel(*arguments, 0, own)
            self._seconds_a_slot[kernel] = (time.perf_counter() - began) / (own or 1)
        finally:
            if others:
                wait(others)
        return total + sum(other.result() for other in others) if others else total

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
