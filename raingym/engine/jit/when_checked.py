"""The engine's own share of a checked game's checks. In any other kernel, these come to nothing."""

from typing import Any

from llvmlite import ir

from raingym.engine.jit.errors import RuleMistakeError, at_line
from raingym.engine.jit.lazy_numba import cgutils, intrinsic, types

IS_CHECKED = "_raingym_is_checked"  # the attribute that `runtime_checks` gives the function that is being emitted


@intrinsic
def is_checked(typing_context: Any) -> Any:
    return types.boolean(), lambda context, builder, *_: cgutils.bool_t(hasattr(builder.function, IS_CHECKED))


@intrinsic
def blame(typing_context: Any, rule: Any, cause: Any) -> Any:
    """Raise RuleMistakeError, at the first line of one of the game's rules. `cause` is a constant."""

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        code = (rule.dispatcher.py_func if isinstance(rule, types.Dispatcher) else rule.typing_key).__code__
        message = at_line(code.co_filename, code.co_firstlineno, cause.literal_value).partition("\n")[0]
        with builder.if_then(cgutils.bool_t(hasattr(builder.function, IS_CHECKED))):
            context.call_conv.return_user_exc(builder, RuleMistakeError, (message,))
        return context.get_dummy_value()

    return (types.none(rule, cause), emit) if isinstance(cause, types.StringLiteral) else None
