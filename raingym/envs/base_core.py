"""What the core of one id and the core of several have in common: choosing slots, closing, and limits of size."""

from typing import Any

import numpy as np
from gymnasium.error import ClosedEnvironmentError

from raingym.checks import brief, is_sequence
from raingym.engine.batch import MAX_SLOTS

MAX_BATCH_BYTES = 2**32  # of the games, and of one step's observations of them
MAX_RENDERED_SLOTS = 1024  # a picture is 1.2 MB

# Gymnasium's five results of a step, and the number of slots that have ended.
Stepped = tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any], int]


class BaseCore:
    batch: Any
    closed: bool

    def select(self, indices: Any) -> np.ndarray:
        """A caller's `indices` as an array of slots: None for all, one slot, a list, a slice or a boolean mask."""
        if indices is None:
            return self.batch.everyone
        try:
            if is_sequence(indices) and len(indices) > MAX_SLOTS:
                raise IndexError
            is_list = is_sequence(indices) and not isinstance(indices, np.ndarray)
            chosen = self.batch.everyone[list(indices) if is_list else indices]
        except (IndexError, TypeError, ValueError, OverflowError):
            chosen = None
        if chosen is None or np.ndim(chosen) > 1 or isinstance(indices, bool):
            raise ValueError(f"indices must be slots from 0 to {self.batch.size - 1}, not {brief(indices)}")
        return np.ascontiguousarray(chosen, np.int64)

    def require_open(self, verb: str) -> None:
        if self.closed:
            raise ClosedEnvironmentError(f"Cannot call {verb}() on an env that has been closed")


def check_batch_bytes(what: str, size: int, each: int) -> None:
    if size * each > MAX_BATCH_BYTES:
        raise ValueError(
            f"{what} would need {size * each / 2**30:,.1f} GiB for its games and their observations, "
            f"and the limit is {MAX_BATCH_BYTES // 2**30} GiB: at most {MAX_BATCH_BYTES // each:,} slots"
        )


def check_render_size(count: int) -> None:
    if count > MAX_RENDERED_SLOTS:
        raise ValueError(f"render() draws at most {MAX_RENDERED_SLOTS:,} slots, and this env has {count:,}")
