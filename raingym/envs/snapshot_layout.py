"""Records as a file holds them, one named field after another, and the way back into a record of today's layout."""

import functools
import math
import operator
import re
from typing import Any

import numpy as np

from raingym.checks import brief
from raingym.engine import loop, settings
from raingym.engine.batch import MAX_SLOTS
from raingym.engine.records import Field, allocate, columns, dotted_fields, within
from raingym.games.game import Game

MAX_BYTES = 2**32  # of the records that one file may fill
_ALWAYS_STORED = ("episode_seed", "rng", "frame", "score", "phase")
_TYPE = re.compile(r"\|[bi]1|<i[248]|<f4")


class UnknownFieldError(ValueError):
    """The stored game holds something that today's has no place for."""


def layout(records: np.ndarray) -> list[list[Any]]:
    """Each field's name, type and shape."""
    return [[name, values.dtype.str, list(values.shape[1:])] for name, values in columns(records)]


def caches(game: Game) -> list[str]:
    return [name for name, field in state_fields(game).items() if field.is_cache]


def split(fields: Any, count: Any, body: bytes) -> dict[str, np.ndarray]:
    """A file's body, as one array for each of the fields in its `layout`."""
    if not isinstance(fields, list) or not all(map(_is_field, fields)) or len({f[0] for f in fields}) < len(fields):
        raise ValueError("its list of fields cannot be read")
    sizes = [np.dtype(kind).itemsize * math.prod(shape) for _, kind, shape in fields]
    if type(count) is not int or not 0 <= count <= MAX_SLOTS or count * sum(sizes) != len(body):
        raise ValueError("its size does not fit its count of episodes")
    found, at = {}, 0
    for (name, kind, shape), size in zip(fields, sizes, strict=True):
        found[name] = np.frombuffer(body, kind, count * math.prod(shape), at).reshape(count, *shape)
        at += count * size
    return found


@np.errstate(invalid="ignore")  # a NaN that is cast to an int is refused afterwards
def records_from(game: Game, given: dict[str, np.ndarray]) -> np.ndarray:
    """Records with these fields, and the declared values of the rest. Nothing unsafe to play is let through."""
    if lost := [name for name in _ALWAYS_STORED if name not in given]:
        raise ValueError(f"it has no {lost[0]}")
    if (count := len(given["frame"])) * game.rules.dtype.itemsize > MAX_BYTES:
        raise ValueError(f"its games would need more than {MAX_BYTES // 2**30} GiB")
    records = allocate(game.rules.dtype, count)
    targets, cached = dict(columns(records)), caches(game)
    declared = state_fields(game) | {f"settings.{name}": each for name, each in game.settings.items()}
    for name, field in declared.items():
        if name not in cached:
            targets[name][...] = field.when_absent
    for name, values in given.items():
        if name not in targets:
            raise UnknownFieldError(f"the field {brief(name)}, which {game.id} does not have")
        if name not in cached:
            _copy(name, values, targets[name])
    check(game, records)
    if cached:
        game.rules.kernel(loop.refresh_all)(records)
    return records


def check(game: Game, records: np.ndarray) -> None:
    """Compiled code checks no index, so nothing out of range may reach it."""
    settings.check_stored(game.settings, records["settings"])
    values = dict(columns(records))
    for name, field in state_fields(game).items():
        if not field.is_cache and not within(values[name], field).all():
            advice = f". If the rules can take it outside {field.low} to {field.high}, declare a wider range"
            raise ValueError(f"its {name} is out of range{advice if game.rules.is_checked else ''}")
    for name, sound in (game.sanity(records) if game.sanity else {}).items():
        if not sound.all():
            raise ValueError(f"no game could have come to its {name}")


def _copy(name: str, values: np.ndarray, target: np.ndarray) -> None:
    """A field may since have been given a wider type, or an array more room."""
    if values.ndim != target.ndim or any(map(operator.gt, values.shape, target.shape)):
        raise UnknownFieldError(f"a {name} of shape {values.shape[1:]}, where there is room for {target.shape[1:]}")
    target = target[tuple(map(slice, values.shape))]
    target[...] = values
    if values.dtype != target.dtype and not np.array_equal(target, values):
        raise ValueError(f"its {name} is out of range")


def _is_field(entry: Any) -> bool:
    match entry:
        case [str(), str(kind), list(shape)]:
            return bool(_TYPE.fullmatch(kind)) and all(type(size) is int and 0 <= size < 2**31 for size in shape)
    return False


@functools.lru_cache(maxsize=16)
def state_fields(game: Game) -> dict[str, Field]:
    return {name: field for name, field in dotted_fields(game.rules.state).items() if not name.startswith("settings.")}
