"""What every command does about the shell that it runs in: paths, output and signals."""

import contextlib
import functools
import io
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ECHO_SECONDS = 1  # `timeout` and schedulers signal a process and then its group, which is one request


def with_home_expanded(command: Callable[..., None]) -> Callable[..., None]:
    """A shell leaves `~` alone in quotes and in `--out=~/runs`, and on Windows always."""

    def expanded(value: Any) -> Any:
        from raingym.files import as_path

        if isinstance(value, list):
            return [expanded(each) for each in value]
        return as_path(value) if isinstance(value, Path) else value

    @functools.wraps(command)
    def call(**arguments: Any) -> None:
        command(**{name: expanded(value) for name, value in arguments.items()})

    return call


def escape_what_cannot_be_printed() -> None:
    """A name outside the output's encoding, which for a pipe on Windows is narrow, must not end the command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@contextlib.contextmanager
def sigterm_as_ctrl_c() -> Iterator[None]:
    """So that a command that is told to end saves what it has, and removes its drafts."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    deaf_until = 0.0

    def interrupt(*_: object) -> None:
        nonlocal deaf_until
        if time.monotonic() >= deaf_until:
            deaf_until = time.monotonic() + ECHO_SECONDS
            raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
