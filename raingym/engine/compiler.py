"""What a game's rules are written with: the decorators that compile them, and `f32`. `jit/` does the compiling."""

from collections.abc import Callable
from typing import cast

import numpy as np

from raingym.engine.jit.frozen_source import IS_INLINED
from raingym.engine.jit.lazy_numba import OPTIONS, Function, extending, tell_numba

# Numba widens `float32 * 0.5` to float64, so rules wrap each constant and each int in this.
f32 = cast(Callable[[float], float], np.float32)
# An unsigned index needs no test of its sign. Numba makes a float of a sum of the two kinds, so convert one first.
signed, unsigned = (cast(Callable[[float], int], kind) for kind in (np.int64, np.uint64))


def rule(function: Function) -> Function:
    """Let compiled code call `function`. It may allocate nothing and touch no Python object."""
    return _marked(function, is_inlined=True)


def rare_rule(function: Function) -> Function:
    """A long `rule` that most frames skip. It need not be copied into each caller, which shortens compiling."""
    return _marked(function, is_inlined=False)


def _marked(function: Function, is_inlined: bool) -> Function:
    """Our kernels compile a copy of the function. It is registered itself for callers made with `numba.njit`."""
    setattr(function, IS_INLINED, is_inlined)
    tell_numba(lambda: extending.register_jitable(**OPTIONS, forceinline=is_inlined)(function))
    return function
