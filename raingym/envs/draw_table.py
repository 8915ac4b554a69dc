"""The table of ranges that a batch's slots draw their settings from. Slots with the same ranges share their rows."""

import collections
from collections.abc import Hashable

import numpy as np

from raingym.engine.draws import DRAW
from raingym.envs.unpickling import OwnsItsArrays


class DrawTable(OwnsItsArrays):
    """Keeps a run of rows for each key that some slots use. A change costs the same however many slots there are."""

    def __init__(self) -> None:
        self._rows, self._used = np.zeros(0, DRAW), 0
        self._runs: dict[Hashable, range] = {}
        self._users = collections.Counter[Hashable]()
        self._unused = collections.defaultdict[int, list[range]](list)  # runs that can be filled again, by length

    @property
    def rows(self) -> np.ndarray:
        return self._rows[: self._used]

    def add(self, key: Hashable, users: int, rows: np.ndarray) -> range:
        """Note that so many more slots use these rows, and return where they stand in the table."""
        if key not in self._runs:
            unused = self._unused[len(rows)]
            run = self._runs[key] = unused.pop() if unused else self._new_run(len(rows))
            self._rows[run.start : run.stop] = rows
        self._users[key] += users
        return self._runs[key]

    def remove(self, key: Hashable, users: int) -> None:
        self._users[key] -= users
        if not self._users[key]:
            run = self._runs.pop(key)
            self._unused[len(run)].append(run)
            del self._users[key]

    def _new_run(self, length: int) -> range:
        start, self._used = self._used, self._used + length
        if self._used > len(self._rows):
            self._rows = np.resize(self._rows, 2 * self._used)
        return range(start, self._used)
