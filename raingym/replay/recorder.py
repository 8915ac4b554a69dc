"""The wrapper that writes a replay of every episode."""

import itertools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded

from raingym import interrupts
from raingym.checks import brief
from raingym.envs.env import Env
from raingym.replay import file
from raingym.replay.episode_buffer import EpisodeBuffer
from raingym.replay.folder import Folder
from raingym.replay.replay import Replay

Keep = Callable[[Replay], None]
Step = tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]


class Recorder(gymnasium.Wrapper):
    """Hands each episode to `keep` as a replay. All the recorders of one env share one tap."""

    _keeps: list[Keep]  # its own, and those of the recorders inside it

    def __init__(self, env: gymnasium.Env, keep: Keep) -> None:
        game = _game_of(env)
        super().__init__(env)
        *_, innermost = wrappers = [self, *_wrappers_of(env)]
        if not isinstance(innermost, _Tap):
            innermost.env = _Tap(game)
            innermost = innermost.env
        inner: list[Keep] = next((each._keeps for each in wrappers[1:] if isinstance(each, Recorder)), [])
        self._tap, self._keep, self._keeps = innermost, keep, inner if keep in inner else [*inner, keep]
        self._tap.serve(self._keeps)
        self._tap.step_cap = env.spec.max_episode_steps if env.spec else None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._take_back_the_tap()
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Step:
        self._take_back_the_tap()
        result = self.env.step(action)
        if result[3]:  # truncated, which the tap cannot see from under a time limit
            self._tap.finish()
        return result

    def _take_back_the_tap(self) -> None:
        """The same env may have been wrapped anew, as it is when a notebook's cell is run again."""
        if self._keep not in self._tap.keeps:
            self._tap.serve(self._keeps)


class RecordReplay(Recorder, gymnasium.utils.RecordConstructorArgs):
    """Write one replay file for each episode into `folder`. `paths` lists them.

    An unfinished episode is written at `reset`, at `close` and when it is truncated. After `set_state`, a new replay
    starts from a snapshot. Other wrappers may go on either side: it records the actions that reach the game.
    """

    def __init__(self, env: gymnasium.Env, folder: str | os.PathLike[str]) -> None:
        _game_of(env)  # before any folder is made
        own = Folder(folder)
        inner = (each._folder for each in _wrappers_of(env) if isinstance(each, RecordReplay))
        self._folder: Folder = next((each for each in inner if each.path.resolve() == own.path.resolve()), own)
        gymnasium.utils.RecordConstructorArgs.__init__(self, folder=os.fspath(folder))
        Recorder.__init__(self, env, self._folder.add)

    @property
    def paths(self) -> list[Path]:
        """The files written so far, oldest first."""
        return list(self._folder.paths)


class _Tap(gymnasium.Wrapper):
    """Sits directly on the game, under every wrapper that might change, repeat or add an action."""

    env: Env

    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self.keeps: list[Keep] = []
        self.step_cap: int | None = None
        self._buffer: EpisodeBuffer | None = None
        self._undelivered: list[tuple[Keep, Replay]] = []

    def serve(self, keeps: list[Keep]) -> None:
        """Hand episodes to these from now on. Any other first gets what it has recorded so far."""
        if any(keep not in keeps for keep in self.keeps):
            self.finish()
        self.keeps = keeps

    @property
    def spec(self) -> EnvSpec | None:  # type: ignore[override]
        return self.env.spec  # leave the tap out: making RecordReplay from a spec puts it back

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self.finish()
        result = self.env.reset(seed=seed, options=options)
        self._buffer = EpisodeBuffer(self.env, options or {}, self.step_cap)
        return result

    def step(self, action: Any) -> Step:
        if self._buffer is not None and (self._buffer.broken or len(self._buffer) == file.MAX_STEPS):
            self.finish()
        if self._buffer is None:
            try:
                self._buffer = EpisodeBuffer(self.env, None)
            except ResetNeeded:
                raise ResetNeeded("Call reset() before step()") from None
        result = self.env.step(action)
        self._buffer.add(action, result[1], result[2])
        if result[2]:
            self.finish()
        return result

    def close(self) -> None:
        try:
            self.finish()
        finally:
            self.env.close()

    def finish(self) -> None:
        """Hand over what there is. If that fails it is kept, and the next `reset` or `close` tries again."""
        with interrupts.held():  # or a replay that has been written could be written again
            if self._buffer is not None and len(self._buffer):
                self._undelivered += itertools.product(self.keeps, [self._buffer.replay()])
            self._buffer = None
            while self._undelivered:
                keep, replay = self._undelivered[0]
                keep(replay)
                del self._undelivered[0]


def _wrappers_of(env: gymnasium.Env) -> Iterator[gymnasium.Wrapper]:
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env


def _game_of(env: Any) -> Env:
    if not isinstance(env, gymnasium.Env) or not isinstance(env.unwrapped, Env):
        raise TypeError(
            f"RecordReplay wraps a single raingym env, not {brief(env)}. To record a batch, wrap each of its envs: "
            'gym.make_vec(id, n, vectorization_mode="sync", wrappers=[lambda env: RecordReplay(env, folder)])'
        )
    return env.unwrapped
