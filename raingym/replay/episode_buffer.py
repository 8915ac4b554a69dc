"""A replay in the making."""

import copy
import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from raingym.checks import as_builtin
from raingym.envs.env import Env
from raingym.replay.checksum import Checksum
from raingym.replay.replay import Replay, identity


class EpisodeBuffer:
    """Follows one env from where it stands now."""

    def __init__(self, env: Env, reset_options: Mapping[str, Any] | None) -> None:
        """`reset_options` are those of the reset that has just happened. With None, it starts from a snapshot."""
        self._core = core = env.core
        self._settings, self._episode_seed = identity(core)
        options = None if reset_options is None else _storable(reset_options, core.game.options)
        self._checksum, self._state = Checksum(core.table(0)), core.get_state(None)
        self._options, self._snapshot = options or {}, self._state if options is None else None
        self._actions: list[Any] = []
        self._steps = 0

    def __len__(self) -> int:
        return self._steps

    @property
    def broken(self) -> bool:
        """Whether the game has changed since the last step that was added, as `set_state` would change it."""
        return self._core.get_state(None) != self._state

    def add(self, action: Any, reward: float, terminated: bool) -> None:
        """Note a step that the env has just taken. If Ctrl-C cuts this short, the step is wholly left out."""
        self._actions[self._steps :] = self._core.action_set.to_own(self._core.actions(action, ())).tolist()
        checksum = copy.copy(self._checksum)
        checksum.add(self._core.table(0), reward, terminated)
        self._steps, self._checksum, self._state = self._steps + 1, checksum, self._core.get_state(None)

    def replay(self) -> Replay:
        core, continuous = self._core, self._core.action_set.own_continuous
        actions = np.array(self._actions[: self._steps], np.float32 if continuous else np.int64)
        return Replay(
            id=core.game.id,
            settings=self._settings,
            continuous=continuous,
            episode_seed=self._episode_seed,
            options=self._options,
            snapshot=self._snapshot,
            actions=actions.reshape(len(self), len(core.game.axes)) if continuous else actions,
            checksum=str(self._checksum),
        )


def _storable(options: Mapping[str, Any], own: Iterable[str]) -> dict[str, Any] | None:
    """A copy of the game's own options as JSON would hold them, or None if it cannot."""
    try:
        chosen = {name: options[name] for name in own if name in options}
        return json.loads(json.dumps(as_builtin(chosen), allow_nan=False))
    except (TypeError, ValueError, RecursionError):
        return None
