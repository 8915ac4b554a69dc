"""Putting off Ctrl-C while something must not be left half done."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any


@contextlib.contextmanager
def held() -> Iterator[Callable[[], None]]:
    """Keep Python's handlers of SIGINT and SIGTERM waiting until the block ends, or calls the function that it gets."""
    is_main = threading.current_thread() is threading.main_thread()  # no other is ever interrupted
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    handlers: dict[int, Any] = {number: each for number in numbers if callable(each := signal.getsignal(number))}
    waiting: dict[int, Any] = {}

    def let_through() -> None:
        while waiting:
            number, frame = waiting.popitem()
            handlers[number](number, frame)

    with contextlib.ExitStack() as afterwards:
        afterwards.callback(let_through)
        for number, handler in handlers.items():
            afterwards.callback(signal.signal, number, handler)
            signal.signal(number, waiting.__setitem__)
        yield let_through
