"""The vector env's `render_mode="rgb_array_list"`: what Gymnasium's `RenderCollection` does for each single env."""

import numpy as np

from raingym.envs.base_core import MAX_RENDERED_SLOTS
from raingym.envs.core import Core

MODE = "rgb_array_list"
MAX_PICTURES = 8192  # from one `render`


class RenderCollection:
    """Keeps each slot's entity tables since its episode began or was last rendered, and draws them only when asked."""

    def __init__(self, core: Core) -> None:
        if core.size > MAX_RENDERED_SLOTS:
            raise ValueError(f"{MODE} takes at most {MAX_RENDERED_SLOTS:,} slots, not {core.size:,}")
        self._core = core
        self._tables: list[list[np.ndarray]] = [[] for _ in range(core.size)]

    def add(self, indices: np.ndarray) -> None:
        """Note these slots, which have just been reset or stepped."""
        for slot in indices.tolist():
            task, own = self._core.locate(slot)
            if task.batch.steps[own] == 0:
                self._tables[slot].clear()
            self._tables[slot].append(task.table(own))

    def pop(self) -> tuple[list[np.ndarray], ...]:
        """Each slot's pictures. They are then forgotten."""
        self._core.require_reset("render")
        if (count := sum(map(len, self._tables))) > MAX_PICTURES:
            raise ValueError(
                f"render() returns at most {MAX_PICTURES:,} pictures, and {count:,} are waiting. "
                "Call reset(), and then call render() more often or use fewer slots"
            )
        draw = [self._core.locate(slot)[0].viewer.picture for slot in range(len(self._tables))]
        pictures = tuple([*map(draw[slot], tables)] for slot, tables in enumerate(self._tables))
        self._tables = [[] for _ in self._tables]
        return pictures
