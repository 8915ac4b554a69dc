"""Copying and pickling the parts of an env that keep arrays to write in."""

from functools import cached_property
from typing import Any

import numpy as np


class Picklable:
    """A copy leaves out each `cached_property`, since a view or an address would not survive.

    It has arrays of its own, also in its dicts and tuples, since Ray hands them back read-only, in shared memory.
    """

    def __getstate__(self) -> dict[str, Any]:
        cached = {name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)}
        return {name: value for name, value in vars(self).items() if name not in cached}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_owned(state))


def _owned(value: Any) -> Any:
    if type(value) is dict:
        return {key: _owned(part) for key, part in value.items()}
    if type(value) is tuple:
        return tuple(map(_owned, value))
    return np.require(value, requirements=["OWNDATA", "WRITEABLE"]) if isinstance(value, np.ndarray) else value
