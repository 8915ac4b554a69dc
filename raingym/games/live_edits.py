"""A game whose source is edited while the process runs, as in a notebook.

An id plays a frozen copy of its `Game`, so an env keeps the game that it was made with. The registry makes a new copy
after an edit, for the envs that follow.
"""

import copy
import dataclasses
import functools
from typing import Any

from raingym.engine.hooks import HOOKS
from raingym.engine.jit.frozen_source import digest_of
from raingym.engine.records import dotted_fields, fields_of
from raingym.games.game import Game


def frozen(game: Game) -> Game:
    """A copy that no later edit can change."""
    given = {each.name: getattr(game, each.name) for each in dataclasses.fields(game)}
    tables: Any = {name: copy.copy(value) for name, value in given.items() if isinstance(value, list | dict)}
    look = dataclasses.replace(game.look, kinds=dict(game.look.kinds))
    return dataclasses.replace(game, **tables, look=look, rules=game.rules.frozen(game.veil))


def parts_of(game: Game) -> list[Any]:
    """The functions and classes that a `Game` holds itself, and so does not look up by name."""
    rules = game.rules
    functions = [getattr(rules, hook.__name__) for hook in HOOKS] + ([game.veil] if game.veil else [])
    return [*functions, rules.state, fields_of(rules.state)["settings"]]


def redefinitions(game: Game) -> list[Any]:
    """The functions and classes that have since been defined under the names of a game's parts."""
    found = []
    for part in parts_of(game):
        namespace = getattr(part, "__globals__", None) or getattr(game.rules.tick, "__globals__", {})
        now = namespace.get(getattr(part, "__qualname__", ""), part)
        if now is not part and _full_name(now) == _full_name(part):
            found.append(now)
    return found


@functools.cache
def state_fingerprint(game: Game) -> str:
    """It changes with anything that a state relies on. A veil is not one of those things."""
    fields = [(name, each.low, each.high, each.is_cache) for name, each in dotted_fields(game.rules.state).items()]
    settings = [(name, each.low, each.high, each.none_means, each.at_most) for name, each in game.settings.items()]
    return digest_of((game.state_kind, fields, settings))


@functools.cache
def fingerprint(game: Game) -> str:
    """It changes with anything in a loaded game that a state, an env or a simulator relies on."""
    spaces = (list(game.actions), len(game.axes), [each[:3] for each in game.features], game.rows, game.look)
    return digest_of((game.rules.fingerprint(game.veil), state_fingerprint(game), spaces, tuple(game.info)))


def _full_name(part: Any) -> tuple[Any, Any]:
    return getattr(part, "__module__", None), getattr(part, "__qualname__", None)
