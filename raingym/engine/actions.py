"""A game's actions.

Every action comes down to steering `x` and `y` in [-1, 1], which is held, and a `button`, which is pressed once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Action(NamedTuple):
    """One discrete action: steering `x` and `y` in [-1, 1], which is held, and a `button`, which is pressed once."""

    name: str
    x: float = 0
    y: float = 0
    button: int = 0


class Axis(NamedTuple):
    """One number of a continuous action. A game's axes are, in order: x, y, and button 1 when above 0."""

    name: str
    doc: str


def controls_of(actions: Sequence[Action]) -> np.ndarray:
    """The table that the compiled loop looks discrete actions up in."""
    return np.array([action[1:] for action in actions], np.float32)
