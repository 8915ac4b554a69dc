"""Unpickling for the parts of an env that write to their arrays. Ray hands arrays back read-only, in shared memory."""

from typing import Any

import numpy as np


class OwnsItsArrays:
    """An unpickled object has arrays of its own, both as its attributes and in its dicts."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_owned(state))


def _owned(value: Any) -> Any:
    if type(value) is dict:
        return {key: _owned(part) for key, part in value.items()}
    return np.require(value, requirements=["OWNDATA", "WRITEABLE"]) if isinstance(value, np.ndarray) else value
