"""How the one compiled loop reaches each game's rules.

The loop calls `hooks.tick(game)` and the like. When it is compiled for a game, each such call is replaced with the
game's own rule, and inlined.
"""

import copy
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from raingym.engine.compiler import rare_rule, rule
from raingym.engine.episode import Episode
from raingym.engine.jit import build
from raingym.engine.jit.errors import check_signature
from raingym.engine.jit.frozen_source import IS_INLINED, FrozenSource, digest_of
from raingym.engine.records import dtype_of, fields_of
from raingym.engine.settings import EngineSettings


def reset(game: Any) -> None: ...


def tick(game: Any, x: float, y: float) -> None: ...


def press(game: Any, button: int, x: float, y: float) -> None: ...


def reroll(game: Any) -> None: ...


def refresh(game: Any) -> None: ...


def observe(game: Any, out: np.ndarray) -> None: ...


def describe(game: Any, table: np.ndarray) -> None: ...


HOOKS = (reset, tick, press, reroll, refresh, observe, describe)


@dataclass(frozen=True, eq=False)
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

    is_checked = False  # whether its kernels check the rules as they run

    def __post_init__(self) -> None:
        for hook in HOOKS:
            check_signature(getattr(self, hook.__name__), hook)
        vars(self)["_kernels"] = {}

    @property
    def dtype(self) -> np.dtype:
        return dtype_of(self.state)

    def kernel(self, function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
        """Compile `function` for an array of this game's records, followed by arguments of these types."""
        known, key = vars(self)["_kernels"], (function, self.is_checked, *arguments)
        if key not in known:
            arguments = (build.array(self.dtype), *arguments)
            known[key] = build.kernel(function, *arguments, source=self.source, checked=self.is_checked)
        return known[key]

    @functools.cached_property
    def source(self) -> FrozenSource:
        """The rules as they stood when this was first read. Every kernel runs those, whatever is edited later."""
        source = FrozenSource()
        own = [source.freeze(_as_rule(getattr(self, hook.__name__), rule)) for hook in HOOKS]
        for hook, frozen in zip(HOOKS, own, strict=True):
            source.redirect(hook, frozen)
        return source

    def frozen(self, veil: Callable[..., None] | None = None) -> Self:
        """These rules, their state's fields and the game's veil as they stand now, safe from later edits."""
        rules = replace(self, state=_copy_of_record(self.state))
        source = rules.source
        if veil:
            source.freeze(veil_rule(veil))
        return rules

    def fingerprint(self, veil: Callable[..., None] | None = None) -> str:
        """A digest of the layout, the rules and the game's veil. It is the same in every process of one Python."""
        functions = (*HOOKS, veil_rule(veil)) if veil else HOOKS
        return digest_of((self.dtype, [self.source.freeze(each).fingerprint() for each in functions]))

    def with_checks(self) -> Self:
        """The same rules, checked as they run. Keep the result, since caches of kernels tell it apart."""
        checked = copy.copy(self)
        vars(checked).update(source=self.source, is_checked=True)
        return checked


def veil_rule(veil: Callable[..., None] | None) -> Callable[..., None]:
    """A game's veil, which a kernel can then call. Without one, it does nothing."""
    return _as_rule(veil or _no_veil, rare_rule)


def _no_veil(games: np.ndarray) -> None:
    pass


def _as_rule(function: Callable[..., None], mark: Callable[[Any], Any]) -> Callable[..., None]:
    return mark(function) if inspect.isfunction(function) and not hasattr(function, IS_INLINED) else function


def _copy_of_record(declared: type) -> type:
    """IPython's autoreload, for one, edits a class in place."""
    fields = {name: _copy_of_record(f) if isinstance(f, type) else f for name, f in fields_of(declared).items()}
    engines = [base for base in declared.__mro__ if base in (Episode, EngineSettings)]
    space = {**fields, "__annotations__": fields, "__module__": declared.__module__}
    space["__qualname__"] = f"{declared.__qualname__}.frozen"
    return type(declared.__name__, tuple(engines), space)
