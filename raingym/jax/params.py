"""An env's settings as a pytree, and the table of their limits, by which compiled code checks traced ones."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import jax
import numpy as np

from raingym.checks import unknown
from raingym.envs.core import Core

STEP_CAP = "max_steps_in_episode"
LARGEST = 2**24  # settings travel as float32, which holds whole numbers exactly up to here

# `at_most` is the place of another setting, or -1. `offset` and `width` say where a slot keeps the setting.
LIMITS = np.dtype(
    [
        ("low", "f4"),
        ("high", "f4"),
        *((name, "i4") for name in ("is_real", "may_be_none", "at_most", "offset", "width")),
    ]
)


@jax.tree_util.register_pytree_with_keys_class
class EnvParams:
    """The settings of the episodes that begin from now on, and `max_steps_in_episode`, as attributes and as a pytree.

    A setting that is None shows as 0. One that `randomize` or `split` draws is left out, as is a whole number that
    may exceed 16,777,216.
    """

    def __init__(self, values: Mapping[str, Any]) -> None:
        vars(self).update(values)
        vars(self).update({name: LARGEST if name == STEP_CAP else 0 for name in values if values[name] is None})

    def replace(self, **values: Any) -> "EnvParams":
        """A copy with these values, which may be traced. They are checked where they are used."""
        for name in values.keys() - vars(self).keys():
            raise TypeError(
                f"{unknown('setting', name, vars(self))} A setting that randomize or split draws, a whole number that "
                f"may exceed {LARGEST:,}, and any other keyword are fixed by make()."
            )
        return EnvParams({**vars(self), **values})

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"params cannot be changed in place. Write params.replace({name}=...)")

    def __repr__(self) -> str:
        return f"EnvParams({', '.join(f'{name}={value}' for name, value in vars(self).items())})"

    def tree_flatten_with_keys(self) -> tuple[list[Any], tuple[str, ...]]:
        return [(jax.tree_util.GetAttrKey(name), value) for name, value in vars(self).items()], tuple(vars(self))

    @classmethod
    def tree_unflatten(cls, names: tuple[str, ...], values: Iterable[Any]) -> Self:
        params = cls({})
        vars(params).update(zip(names, values, strict=True))  # JAX also passes None, as in `in_axes`
        return params


def defaults_of(core: Core, step_cap: int) -> EnvParams:
    given = core.settings(0)
    exact = [name for name, each in core.game.settings.items() if each.dtype.kind == "f" or each.high <= LARGEST]
    return EnvParams({**{name: given[name] for name in exact if name in given}, STEP_CAP: step_cap})


def limits_of(core: Core, params: EnvParams) -> np.ndarray:
    """A row for each of the params. Where two settings are ordered and one is not among them, it limits the other."""
    offered, names, slot = core.game.settings, [*vars(params)][:-1], core.batch.slots.dtype
    places, draws = dict(slot["settings"].fields or {}), core.batch.setup.draws

    def ends(name: str) -> list[float]:
        drawn = draws[draws["offset"] == places[name][1]]
        return [*drawn["low"], *drawn["high"]] or [core.batch.slots["settings"][name].item()]

    rows = []
    for name in names:
        each, start = offered[name], dict(slot.fields or {})["settings"][1] + places[name][1]
        below = [other for other in offered if offered[other].at_most == name and other not in names]
        low = max([each.low, *(max(ends(other)) for other in below)])
        high = min(each.high, *ends(each.at_most)) if each.at_most and each.at_most not in names else each.high
        at_most = names.index(each.at_most) if each.at_most in names else -1
        rows.append((low, high, each.dtype.kind == "f", bool(each.none_means), at_most, start, each.dtype.itemsize))
    return np.array([*rows, (1, LARGEST, False, False, -1, 0, 0)], LIMITS)
