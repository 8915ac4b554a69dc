"""An env's settings as a dataclass and a pytree, and the table of limits by which compiled code checks traced ones."""

import contextlib
import dataclasses
import functools
import inspect
import itertools
import math
from collections.abc import Callable
from typing import Any, ClassVar, Self, cast

import jax
import numpy as np

from raingym.checks import unknown, whole_number
from raingym.engine.episode import FRAME_RATE
from raingym.engine.settings import Setting
from raingym.envs.core import Core
from raingym.games.game import Game
from raingym.jax.optional import if_installed

STEP_CAP = "max_steps_in_episode"
LARGEST = 2**24  # settings travel as float32, which holds whole numbers exactly up to here
MARGIN = 2  # the default cap, as a multiple of the longest episode

# `at_most` is the place of another setting, or -1. `offset` and `width` say where a slot keeps the setting.
LIMITS = np.dtype(
    [
        ("low", "f4"),
        ("high", "f4"),
        *((name, "i4") for name in ("is_real", "may_be_none", "at_most", "offset", "width")),
    ]
)

Ends = tuple[tuple[str, tuple[float, ...]], ...]  # settings, each with its value or the ends of its drawn ranges


class EnvParams:
    """A frozen dataclass and a pytree: the settings of the episodes that begin from now on, and `max_steps_in_episode`.

    A setting that is None shows as 0. One that `randomize` or `split` draws is left out, as is a whole number that
    may exceed 16,777,216.
    """

    _game: ClassVar[Game]
    _names: ClassVar[tuple[str, ...]]
    _others: ClassVar[Ends]  # the game's settings that are not among the names
    max_steps_in_episode: int
    _cap_rises: Any  # 1, or 0 if the caller chose the cap. It is a leaf, so that it outlasts `jit` and checkpoints

    def __post_init__(self, original: Self | None) -> None:
        """Unless the caller chose the cap, it rises with the settings. It never falls, as older games may be on."""
        rises = self._cap_rises
        if original is None or not isinstance(rises, int | np.number | np.ndarray | jax.Array):
            return  # JAX's own copies, and so trees of axes or shapes, may have anything as leaves
        cap = original.max_steps_in_episode
        if type(cap) is int and cap > 0:
            vars(self).update(values_of(self))
        changed = {name for name in self._names if getattr(self, name) is not getattr(original, name)}
        if STEP_CAP in changed:
            vars(self)["_cap_rises"] = 0 * rises
        elif changed.intersection(_length_names(self._game)) and (type(rises) is not int or rises):
            shortfall = _cap_for(self) - cap
            vars(self)[STEP_CAP] = cap + rises * (shortfall > 0) * shortfall

    def replace(self, **values: Any) -> Self:
        """A copy with these values, which may be traced. They are checked where they are used."""
        for name in values.keys() - {*self._names, "_cap_rises"}:
            raise TypeError(
                f"{unknown('setting', name, self._names)} A setting that randomize or split draws, a whole number that "
                f"may exceed {LARGEST:,}, and any other keyword are fixed by make()."
            )
        chosen = {"_cap_rises": 0} if STEP_CAP in values and type(self._cap_rises) is int else {}
        return dataclasses.replace(self, **chosen | values)  # type: ignore[type-var]

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (self._game, self._names, self._others), vars(self)


def defaults_of(core: Core, max_episode_steps: int | None) -> EnvParams:
    given, offered = core.settings(0), core.game.settings
    exact = [name for name, each in offered.items() if each.dtype.kind == "f" or each.high <= LARGEST]
    names = [name for name in exact if name in given]
    others = tuple((name, _ends_in(core, name)) for name in offered if name not in names)
    values = {name: offered[name].encode(name, None) if given[name] is None else given[name] for name in names}
    made = functools.partial(_class_for(core.game, (*names, STEP_CAP), others), **values)
    if max_episode_steps is None:
        return made(max_steps_in_episode=_cap_for(made(max_steps_in_episode=None)), _cap_rises=1)
    cap = LARGEST if max_episode_steps == -1 else whole_number("max_episode_steps", max_episode_steps, 1, LARGEST)
    return made(max_steps_in_episode=cap, _cap_rises=0)


def values_of(params: EnvParams) -> dict[str, Any]:
    """Each of the params, with a number in place of None. Where None has no meaning, this raises the env's error."""
    values = {name: getattr(params, name) for name in params._names}
    for name in [name for name, value in values.items() if value is None]:
        values[name] = LARGEST if name == STEP_CAP else params._game.settings[name].encode(name, None)
    return values


def as_keyword(setting: Setting, value: float) -> Any:
    """One of the params, as `gym.make` would take it."""
    if setting.dtype.kind == "b" and value in (0, 1):
        return bool(value)
    return None if setting.none_means and value == 0 else value


def limits_of(core: Core, params: EnvParams) -> np.ndarray:
    """A row for each of the params. Where two settings are ordered and one is not among them, it limits the other."""
    offered, names, slot, others = core.game.settings, params._names[:-1], core.batch.slots.dtype, dict(params._others)
    places, rows = dict(slot["settings"].fields or {}), []
    for name in names:
        each, start = offered[name], dict(slot.fields or {})["settings"][1] + places[name][1]
        low = max([each.low, *(max(others[other]) for other in others if offered[other].at_most == name)])
        high = min(each.high, *others[each.at_most]) if each.at_most in others else each.high
        at_most = names.index(each.at_most) if each.at_most in names else -1
        rows.append((low, high, each.dtype.kind == "f", bool(each.none_means), at_most, start, each.dtype.itemsize))
    return np.array([*rows, (1, LARGEST, False, False, -1, 0, 0)], LIMITS)


def _ends_in(core: Core, name: str) -> tuple[float, ...]:
    settings, draws = core.batch.slots["settings"], core.batch.setup.draws
    drawn = draws[draws["offset"] == dict(settings.dtype.fields or {})[name][1]]
    return (*drawn["low"].tolist(), *drawn["high"].tolist()) or (settings[name].item(),)


@functools.cache
def _length_names(game: Game) -> list[str]:
    """The settings on which the length of an episode depends."""
    taken = inspect.signature(game.longest_episode or _half_an_hour).parameters
    return [name for name in taken if name in game.settings]


def _cap_for(params: EnvParams) -> int:
    """A cap that no episode comes near, at whichever end of its range each drawn or traced setting may be."""
    longest, others = params._game.longest_episode or _half_an_hour, dict(params._others)
    names = _length_names(params._game)
    corners = itertools.product(*(others.get(name) or _ends_of(params, name) for name in names))
    steps = max(longest(**dict(zip(names, corner, strict=True))) for corner in corners)
    return MARGIN * math.ceil(min(steps, LARGEST // MARGIN))


def _ends_of(params: EnvParams, name: str) -> set[float]:
    """A traced value may be any that is allowed. So may a wrong one, which is refused where it is used."""
    setting = params._game.settings[name]
    with contextlib.suppress(TypeError, ValueError, AttributeError):
        values = np.asarray(getattr(params, name))
        return {setting.encode(name, as_keyword(setting, end.item())) for end in (values.min(), values.max())}
    return {setting.low, setting.high, 0} if setting.none_means else {setting.low, setting.high}


def _half_an_hour(frameskip: float) -> float:
    return 30 * 60 * FRAME_RATE / frameskip


@functools.cache
def _class_for(game: Game, names: tuple[str, ...], others: Ends) -> Callable[..., EnvParams]:
    """`dataclasses.replace` reads each InitVar from the params that it copies, so `_original` hands it those."""
    rises = dataclasses.field(default=None, compare=False, repr=False)
    made: Any = dataclasses.make_dataclass(
        "EnvParams",
        [*names, ("_cap_rises", Any, rises), ("_original", dataclasses.InitVar[EnvParams | None], None)],
        bases=(EnvParams,),
        namespace={"_game": game, "_names": names, "_others": others, "__module__": __name__},
        frozen=True,
        kw_only=True,
    )
    made._original = property(lambda params: params)
    jax.tree_util.register_dataclass(made, (*names, "_cap_rises"), ())
    if serialization := if_installed("flax.serialization"):
        serialization.register_serialization_state(made, dataclasses.asdict, lambda _, values: made(**values))
    return made


def _blank(game: Game, names: tuple[str, ...], others: Ends) -> EnvParams:
    return object.__new__(cast(type, _class_for(game, names, others)))
