"""A replay in the making."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from raingym.envs.env import Env
from raingym.envs.snapshot import State
from raingym.replay import checksum
from raingym.replay.replay import Replay, made_with
from raingym.schema import json_object

_STEPS_AT_ONCE = 64  # that join the checksum, since one alone takes nearly as long


class EpisodeBuffer:
    """Follows one env from where it stands now."""

    def __init__(self, env: Env, reset_options: Mapping[str, Any] | None, step_cap: int | None = None) -> None:
        """`reset_options` are those of the reset that has just happened. With None, it starts from a snapshot."""
        self._core = core = env.core
        self._start = core.standing(0)
        self._origin: dict[str, Any] = {"snapshot": core.get_state(None)}
        if reset_options is not None:
            with contextlib.suppress(ValueError):  # if JSON cannot hold them, the snapshot serves
                own = {name: reset_options[name] for name in core.game.options if name in reset_options}
                self._origin = {"options": json_object("options", own), "made_with": made_with(core, step_cap)}
        self._actions: list[int | list[float]] = []
        self._steps, self._record = 0, core.batch.games.tobytes()
        self._digest, self._unchained = checksum.START, [(core.table(0), 0.0, False)]

    def __len__(self) -> int:
        return self._steps

    @property
    def broken(self) -> bool:
        """Whether the game has changed since the last step that was added, as `set_state` would change it."""
        game, now = self._core.game, self._core.batch.games
        return now.tobytes() != self._record and State(game, now) != State(game, np.frombuffer(self._record, now.dtype))

    def add(self, action: Any, reward: float, terminated: bool) -> None:
        """Note a step that the env has just taken. If Ctrl-C cuts this short, the step is wholly left out."""
        core = self._core
        self._actions[self._steps :] = core.action_set.to_own(core.actions(action, ())).tolist()
        unchained, record = [*self._unchained, (core.table(0), reward, terminated)], core.batch.games.tobytes()
        self._steps, self._unchained, self._record = self._steps + 1, unchained, record
        if len(unchained) >= _STEPS_AT_ONCE:
            self._digest, self._unchained = self._latest_digest(), []

    def replay(self) -> Replay:
        core, continuous = self._core, self._core.action_set.own_continuous
        actions = np.array(self._actions[: self._steps], np.float32 if continuous else np.int64)
        return Replay(
            id=core.game.id,
            settings=self._start.settings,
            continuous=continuous,
            episode_seed=self._start.seed,
            actions=actions.reshape(len(self), len(core.game.axes)) if continuous else actions,
            checksum=checksum.as_text(self._latest_digest()),
            **self._origin,
        )

    def _latest_digest(self) -> bytes:
        if not self._unchained:
            return self._digest
        return checksum.chained(self._digest, *checksum.links(*map(np.array, zip(*self._unchained, strict=True))))
