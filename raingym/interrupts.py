"""Requests to stop: handling them, putting them off, and passing them on to worker processes."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

STOP_SIGNALS = tuple(each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP"))  # Windows has two
REPEAT_SECONDS = 1  # `timeout`, schedulers and launchers signal a process and then its group, which is one request


def on_stop(stop: Callable[[], None], numbers: Iterable[int] = STOP_SIGNALS) -> contextlib.ExitStack:
    """Within this context, call `stop` for each request, however many signals carry it. A later Ctrl-C interrupts."""
    last = -math.inf

    def handle(number: int, _: Any) -> None:
        nonlocal last
        if time.monotonic() - last > REPEAT_SECONDS:
            was_asked, last = last > -math.inf, time.monotonic()
            if was_asked and number == signal.SIGINT:
                raise KeyboardInterrupt
            stop()

    return _handling((number for number in numbers if signal.getsignal(number) != signal.SIG_IGN), handle)


@contextlib.contextmanager
def held() -> Iterator[Callable[[], None]]:
    """Keep Python's handlers of the stop signals waiting until the block ends, or calls the function that it gets."""
    handlers: dict[int, Any] = {number: each for number in STOP_SIGNALS if callable(each := signal.getsignal(number))}
    waiting: dict[int, Any] = {}

    def let_through() -> None:
        while waiting:
            number, frame = waiting.popitem()
            handlers[number](number, frame)

    try:
        with _handling(handlers, waiting.__setitem__):
            yield let_through
    finally:
        let_through()


def stop_with_parent(lifeline: Any, stop: Callable[[], None]) -> None:
    """In a worker process, call `stop` as soon as the parent closes its end of the pipe `lifeline`, or dies."""

    def wait() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv()
        stop()

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the parent answers it
    threading.Thread(target=wait, daemon=True).start()


def _handling(numbers: Iterable[int], handler: Callable[[int, Any], None]) -> contextlib.ExitStack:
    with contextlib.ExitStack() as restore:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():  # no other gets signals
            restore.callback(signal.signal, number, signal.getsignal(number))
            signal.signal(number, handler)
        return restore.pop_all()
