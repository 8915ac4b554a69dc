"""Sine and cosine from + - * alone. The system's differ between machines, and a call of them cannot be vectorised."""

import numpy as np

from raingym.engine.compiler import f32, rule
from raingym.engine.lanes import greater, lesser

_ROUNDER = f32(1.5 * 2**23)  # adding this rounds to a whole number, which is then in the lowest bits
_QUARTERS_A_RADIAN = f32(2 / np.pi)
# From the Cephes library: a quarter turn as a sum of short parts, and two polynomials up to half of one.
_QUARTER = f32(1.5703125), f32(4.837512969970703125e-4), f32(7.54978995489188216e-8)
_SIN = f32(-1.6666654611e-1), f32(8.3321608736e-3), f32(-1.9515295891e-4)
_COS = f32(4.166664568298827e-2), f32(-1.388731625493765e-3), f32(2.443315711809948e-5)


@rule
def sin(angle: float) -> float:
    """The sine as float32, with the same bits on every machine.

    It is within 1e-7 of the truth up to 8,192 radians, and up to a million within the gap between two float32
    angles. Past that, it is only sure to lie from -1 to 1.
    """
    return _wave(f32(angle), 0)


@rule
def cos(angle: float) -> float:
    """The cosine as float32, with the same bits on every machine, and the error of `sin`."""
    return _wave(f32(angle), 1)


@rule
def _wave(angle: float, quarters_ahead: int) -> float:
    rounded = np.float32(angle * _QUARTERS_A_RADIAN + _ROUNDER)
    quarters, quadrant = rounded - _ROUNDER, np.int32(rounded.view(np.int32) + quarters_ahead)
    rest = angle - quarters * _QUARTER[0] - quarters * _QUARTER[1] - quarters * _QUARTER[2]
    rest = lesser(1, greater(-1, rest))  # which only a huge angle leaves. In this order, NaN stays NaN
    square = rest * rest
    sine = rest + rest * square * (_SIN[0] + square * (_SIN[1] + square * _SIN[2]))
    cosine = f32(1) - f32(0.5) * square + square * square * (_COS[0] + square * (_COS[1] + square * _COS[2]))
    value = cosine if quadrant & 1 else sine
    return -value if quadrant & 2 else value
