"""What every command does about the shell that it runs in: paths, modules and signals."""

import contextlib
import functools
import re
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

ID_ARGUMENTS = ("env_id", "ids", "sources")  # a command's parameters of these names may hold `module:Id-v0`


def in_shell(command: Callable[..., None]) -> Callable[..., None]:
    """Handle signals, import the module of a `module:Id-v0`, and expand `~`.

    A shell leaves `~` alone in quotes and in `--out=~/runs`, and on Windows always.
    """

    def expanded(name: str, value: Any) -> Any:
        from raingym.files import as_path

        if isinstance(value, list):
            return [expanded(name, each) for each in value]
        if name in ID_ARGUMENTS and isinstance(value, str):
            return _import_modules_of(value)
        return as_path(value) if isinstance(value, Path) else value

    @functools.wraps(command)
    def call(**arguments: Any) -> None:
        with signals_as_ctrl_c():
            command(**{name: expanded(name, value) for name, value in arguments.items()})

    return call


def _import_modules_of(ids: str) -> str:
    """The ids, which may be joined by commas, without their modules."""
    from raingym import user_modules

    prefix = re.compile(rf"(?<![^,\s])({user_modules.MODULE}):(?=[\w.-]+-v\d+(?![^,\s]))")
    for module in prefix.findall(ids):
        user_modules.import_module(module)
    return prefix.sub("", ids)


def program() -> str:
    """How a command that we suggest must begin, to know the ids that this one knows."""
    from raingym import user_modules

    return " --import ".join(["raingym", *user_modules.imported])


def signals_as_ctrl_c() -> contextlib.ExitStack:
    """So that a command that is told to end saves what it has, and removes its drafts."""
    from raingym.interrupts import STOP_SIGNALS, on_stop

    fatal = (number for number in STOP_SIGNALS if signal.getsignal(number) == signal.SIG_DFL)
    return on_stop(functools.partial(signal.default_int_handler, signal.SIGINT, None), fatal)
