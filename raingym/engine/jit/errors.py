"""The errors that name a line of a game's rules."""

import inspect
import linecache
from typing import Any


class RuleError(TypeError):
    """A rule cannot be compiled. The message names its file and line."""


class RuleMistakeError(ValueError):
    """A rule that was compiled with checks does something wrong. The message names its file and line."""


def at_line(file: str, line: int, cause: str) -> str:
    """A message that names the line, and shows it."""
    return f"{file}, line {line}: {cause}\n    {linecache.getline(file, line).strip()}".rstrip()


def check_signature(rule: Any, hook: Any) -> None:
    """A game's `rule` must take the arguments of the `hook` that it stands for."""
    wanted = list(inspect.signature(hook).parameters)
    try:
        inspect.signature(rule).bind(*wanted)
    except TypeError:
        code = getattr(rule, "__code__", None)
        place = f"{code.co_filename}, line {code.co_firstlineno}: " if code else ""
        raise RuleError(f"{place}{hook.__name__} must be a function of ({', '.join(wanted)})") from None
