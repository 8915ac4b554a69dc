"""What a game's rules are written with: the decorators that compile them, and `f32`. `jit/` does the compiling."""

from collections.abc import Callable
from typing import cast

import numpy as np
from numba.extending import register_jitable

from raingym.engine.jit.build import RULE_OPTIONS, Function

# Numba widens `float32 * 0.5` to float64, so rules wrap each constant and each int in this.
f32 = cast(Callable[[float], float], np.float32)


def rule(function: Function) -> Function:
    """Let compiled code call `function`. It may allocate nothing and touch no Python object."""
    return register_jitable(**RULE_OPTIONS)(function)


def rare_rule(function: Function) -> Function:
    """A long `rule` that most frames skip. It need not be copied into each caller, which shortens compiling."""
    return register_jitable(**{**RULE_OPTIONS, "forceinline": False})(function)
