"""How the one compiled loop reaches each game's rules.

The loop calls `hooks.tick(game)` and the like. The Numba type of `game` names its rules, so each call is resolved,
and inlined, when the loop is compiled for that game.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.core.datamodel.models import RecordModel
from numba.extending import overload, register_model

from raingym.engine.compiler import RULE_OPTIONS, array, kernel
from raingym.engine.records import dtype_of


def reset(game: Any) -> None:
    """Set up an episode. The record holds its settings and seeded streams, and is otherwise zero."""


def tick(game: Any, x: float, y: float) -> None:
    """Play one frame under this steering, adding to `game.score` and setting `game.phase` at the end."""


def press(game: Any, button: int, x: float, y: float) -> None:
    """Take a click or a purchase, before a step's first frame. While DECIDING it gets every action, button 0 too."""


def reroll(game: Any) -> None:
    """The streams have been reseeded: draw anew whatever was drawn ahead of its time and is not yet to be seen."""


def observe(game: Any, out: np.ndarray) -> None:
    """Write every feature of the vector observation."""


def describe(game: Any, table: np.ndarray) -> None:
    """Write the scene into an entity table of zeros."""


@dataclass(frozen=True)
class Rules:
    """A game's state, and its versions of the functions above. Ids that differ only in settings share one."""

    state: type  # a subclass of `Episode`
    reset: Callable[..., None]
    tick: Callable[..., None]
    observe: Callable[..., None]
    describe: Callable[..., None]
    press: Callable[..., None] = press
    reroll: Callable[..., None] = reroll

    @property
    def dtype(self) -> np.dtype:
        return dtype_of(self.state)

    def kernel(self, function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
        """Compile `function` for an array of this game's records, followed by arguments of these types."""
        return kernel(function, games_type(self), *arguments, uses=vars(self).values())


class _GameRecord(types.Record):
    """A record type that names its rules, in the symbols of compiled code too."""

    def __init__(self, plain: Any, rules_name: str) -> None:
        self.rules_name = rules_name
        fields: Any = [(name, {"type": each.type, "offset": each.offset}) for name, each in plain.fields.items()]
        super().__init__(fields, plain.size, plain.aligned)
        self.name = f"{rules_name}{plain.name}"

    @property
    def key(self) -> str:
        return self.name

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.rules_name, ()


register_model(_GameRecord)(RecordModel)
_rules_by_name: dict[str, Rules] = {}


@functools.cache
def games_type(rules: Rules) -> Any:
    """The Numba type of an array of this game's records."""
    name = "+".join(f"{each.__module__}.{each.__name__}" for each in vars(rules).values())
    _rules_by_name[name] = rules
    return array(_GameRecord(numba.from_dtype(rules.dtype), name))


def _resolve_by_game(hook: Callable[..., None]) -> None:
    @overload(hook, jit_options=RULE_OPTIONS, strict=False)
    def resolve(game: _GameRecord, *arguments: Any) -> Callable[..., None]:
        return getattr(_rules_by_name[game.rules_name], hook.__name__)


for _hook in (reset, tick, press, reroll, observe, describe):
    _resolve_by_game(_hook)
