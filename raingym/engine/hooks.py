"""How the one compiled loop reaches each game's rules.

The loop calls `hooks.tick(game)` and the like. The Numba type of `game` names its rules, so each call is resolved,
and inlined, when the loop is compiled for that game.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from raingym.engine.jit import game_type
from raingym.engine.jit.build import array, kernel
from raingym.engine.jit.errors import check_signature
from raingym.engine.records import dtype_of


def reset(game: Any) -> None: ...


def tick(game: Any, x: float, y: float) -> None: ...


def press(game: Any, button: int, x: float, y: float) -> None: ...


def reroll(game: Any) -> None: ...


def refresh(game: Any) -> None: ...


def observe(game: Any, out: np.ndarray) -> None: ...


def describe(game: Any, table: np.ndarray) -> None: ...


HOOKS = (reset, tick, press, reroll, refresh, observe, describe)


@dataclass(frozen=True)
class Rules:
    """A game's state, a subclass of `Episode`, and the rules that the engine calls with a record of it, `game`.

    - `reset(game)` sets up an episode. The record holds its settings and its random streams, and is otherwise zero.
    - `tick(game, x, y)` plays one frame under this steering. It adds to `game.score`, and sets `game.phase` to `OVER`.
    - `observe(game, out)` writes every feature of the vector observation.
    - `describe(game, table)` writes the scene into the entity table, with `put`, `status` and `gauge`.
    - `press(game, button, x, y)`, if there are buttons, takes a press before a step's first frame. While the phase is
      `DECIDING`, it gets every action, button 0 too.
    - `reroll(game)`, after a reseeding, draws anew whatever was drawn ahead of its time.
    - `refresh(game)`, after a snapshot is loaded, computes the fields that are marked with `cache`.
    """

    state: type
    reset: Callable[..., None]
    tick: Callable[..., None]
    observe: Callable[..., None]
    describe: Callable[..., None]
    press: Callable[..., None] = press
    reroll: Callable[..., None] = reroll
    refresh: Callable[..., None] = refresh

    def __post_init__(self) -> None:
        for hook in HOOKS:
            check_signature(getattr(self, hook.__name__), hook)

    @property
    def dtype(self) -> np.dtype:
        return dtype_of(self.state)

    def kernel(self, function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
        """Compile `function` for an array of this game's records, followed by arguments of these types."""
        return kernel(function, games_type(self), *arguments, uses=vars(self).values())


@functools.cache
def games_type(rules: Rules) -> Any:
    """The Numba type of an array of this game's records."""
    return array(game_type.record_type(rules.dtype, vars(rules)))


for _hook in HOOKS:
    game_type.resolve_by_game(_hook)
