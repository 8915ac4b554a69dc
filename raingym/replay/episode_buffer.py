"""A replay in the making."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from raingym.checks import as_builtin
from raingym.envs.env import Env
from raingym.replay import checksum
from raingym.replay.replay import Replay, identity, made_with


class EpisodeBuffer:
    """Follows one env from where it stands now."""

    def __init__(self, env: Env, reset_options: Mapping[str, Any] | None, step_cap: int | None = None) -> None:
        """`reset_options` are those of the reset that has just happened. With None, it starts from a snapshot."""
        self._core = core = env.core
        self._settings, self._episode_seed = identity(core)
        options = None if reset_options is None else _storable(reset_options, core.game.options)
        self._digest, self._state = self._chained(checksum.START), core.get_state(None)
        self._options, self._snapshot = options or {}, self._state if options is None else None
        self._made_with = {} if options is None else made_with(core, step_cap)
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
        digest = self._chained(self._digest, reward, terminated)
        self._steps, self._digest, self._state = self._steps + 1, digest, self._core.get_state(None)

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
            checksum=checksum.as_text(self._digest),
            made_with=self._made_with,
        )

    def _chained(self, digest: bytes, reward: float = 0.0, terminated: bool = False) -> bytes:
        return checksum.chained(digest, *checksum.links(self._core.table(0)[np.newaxis], reward, terminated))


def _storable(options: Mapping[str, Any], own: Iterable[str]) -> dict[str, Any] | None:
    """A copy of the game's own options as JSON would hold them, or None if it cannot."""
    try:
        chosen = {name: options[name] for name in own if name in options}
        return json.loads(json.dumps(as_builtin(chosen), allow_nan=False))
    except (TypeError, ValueError, RecursionError):
        return None
