"""The errors that name a line of a game's rules, and the engine's own share of a checked game's checks."""

import inspect
import linecache
from pathlib import Path
from types import CodeType
from typing import Any

from llvmlite.ir import IRBuilder, Value

from raingym.engine.jit.intrinsics import BIT, Operand, intrinsic
from raingym.engine.jit.lazy_numba import types

IS_CHECKED = "_raingym_is_checked"  # the attribute that `runtime_checks` gives the function that is being emitted


class RuleError(TypeError):
    """A rule cannot be compiled. The message names its file and line."""


class RuleMistakeError(ValueError):
    """A rule that was compiled with checks does something wrong. The message names its file and line."""


def is_engines(code: CodeType) -> bool:
    """Whether a function is the engine's own, which no error blames."""
    return Path(__file__).parents[1] in Path(code.co_filename).parents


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


@intrinsic("boolean")
def is_checked(builder: IRBuilder) -> Value:
    return BIT(hasattr(builder.function, IS_CHECKED))


@intrinsic(lambda rule, cause: types.none if isinstance(cause, types.StringLiteral) else None)
def blame(builder: IRBuilder, rule: Operand, cause: Operand) -> None:
    """In a checked kernel, raise RuleMistakeError at the first line of one of the game's rules."""
    code = (rule.kind.dispatcher.py_func if isinstance(rule.kind, types.Dispatcher) else rule.kind.typing_key).__code__
    message = at_line(code.co_filename, code.co_firstlineno, cause.kind.literal_value).partition("\n")[0]
    with builder.if_then(BIT(hasattr(builder.function, IS_CHECKED))):
        rule.context.call_conv.return_user_exc(builder, RuleMistakeError, (message,))
