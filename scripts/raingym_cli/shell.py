"""What every command does about the shell that it runs in: paths, output and signals."""

import contextlib
import functools
import io
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def in_shell(command: Callable[..., None]) -> Callable[..., None]:
    """Handle signals, and expand `~`, which a shell leaves alone in quotes and in `--out=~/runs`, and on Windows."""

    def expanded(value: Any) -> Any:
        from raingym.files import as_path

        if isinstance(value, list):
            return [expanded(each) for each in value]
        return as_path(value) if isinstance(value, Path) else value

    @functools.wraps(command)
    def call(**arguments: Any) -> None:
        with signals_as_ctrl_c():
            command(**{name: expanded(value) for name, value in arguments.items()})

    return call


def escape_what_cannot_be_printed() -> None:
    """A name outside the output's encoding, which for a pipe on Windows is narrow, must not end the command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def signals_as_ctrl_c() -> contextlib.ExitStack:
    """So that a command that is told to end saves what it has, and removes its drafts."""
    from raingym.interrupts import STOP_SIGNALS, on_stop

    fatal = (number for number in STOP_SIGNALS if signal.getsignal(number) == signal.SIG_DFL)
    return on_stop(functools.partial(signal.default_int_handler, signal.SIGINT, None), fatal)
