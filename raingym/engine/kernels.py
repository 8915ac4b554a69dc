"""The small kernels that a game needs only now and then. Its main one is in `entry`."""

import functools
from typing import Any

import numpy as np

from raingym.engine import hooks
from raingym.engine.jit.build import INDEX, array
from raingym.engine.jit.float_mode import use_standard_floats
from raingym.engine.loop import control_of, play_one_frame


def step_one_frame(games: np.ndarray, controls: np.ndarray, choices: np.ndarray, axes: np.ndarray, frame: int) -> bool:
    use_standard_floats()
    return play_one_frame(games[0], control_of(controls, choices, axes, 0), frame)


def refresh(games: np.ndarray) -> None:
    use_standard_floats()
    for n in range(len(games)):
        hooks.refresh(games[n])


@functools.cache
def compiled(function: Any, rules: hooks.Rules) -> Any:
    """One of the kernels above, for one game."""
    floats = array(np.float32, 2)
    return rules.kernel(function, *((floats, array(np.int64), floats, INDEX) if function is step_one_frame else ()))
