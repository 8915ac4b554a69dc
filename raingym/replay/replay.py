"""A recorded episode, and the ways to play it again."""

import functools
import html
import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import gymnasium
import numpy as np

from raingym import games
from raingym.checks import brief, counted, require_known, whole_number
from raingym.engine.batch import Batch
from raingym.engine.episode import FRAME_RATE
from raingym.engine.records import as_bytes
from raingym.envs import splits
from raingym.envs.core import Core
from raingym.envs.env import Env
from raingym.envs.observations import observer
from raingym.envs.snapshot import State
from raingym.envs.standing import Standing
from raingym.file_format import FormatError
from raingym.files import write_atomically
from raingym.games.game import Game
from raingym.render.pygame_loader import load_with_pygame
from raingym.replay import checksum, file, video
from raingym.schema import json_object

VIEW_KEYWORDS = (*observer.KEYWORDS, "render_mode")  # those that cannot change how a game goes
PAGE_SUFFIXES = (".html", ".htm")
_VIDEOS = {".gif": (video.write_gif, video.GIF_RATE), ".mp4": (video.write_mp4, FRAME_RATE)}
_STEPS_AT_ONCE = 256
_FRAME_SIZE = 'width="420" height="516" style="max-width: 100%; border: 0"'


class Outcome(NamedTuple):
    end: Standing
    frames: int  # that the replay plays, which leaves out any before its snapshot
    checksum: str


class Stretch(NamedTuple):
    """Some steps of one episode, as a batch that has the game after each step in a slot of its own."""

    batch: Batch
    slots: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Replay:
    """One episode, or a part of one: how it began, its actions, and a checksum of how it went.

    Get one from `Replay.load`. Nothing is played back from it before it has been verified.
    """

    id: str
    settings: dict[str, Any]  # all of them, so that it does not depend on defaults
    continuous: bool
    episode_seed: int
    options: dict[str, Any] = field(default_factory=dict)  # the game's own reset options
    snapshot: State | None = None  # where it starts, if that is not where a reset leaves the game
    actions: np.ndarray
    checksum: str
    player: str = ""  # who played it, such as "expert", where that is known
    made_with: dict[str, Any] = field(default_factory=dict)  # its env's `max_episode_steps`, `randomize` and `split`

    def __post_init__(self) -> None:
        self.actions.flags.writeable = False

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a replay file and verify it, or raise `raingym.FormatError`."""
        return cls.from_bytes(file.FORMAT.read(path))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """`load`, from the contents of a file."""
        replay = cls(**file.unpack(data))
        replay.verify()
        return replay

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as a replay file."""
        write_atomically(path, self.to_bytes())

    def to_bytes(self) -> bytes:
        """The contents of a replay file."""
        return file.pack(vars(self))

    def verify(self) -> None:
        """Play it through, and raise `raingym.FormatError` unless it goes as it did when it was recorded."""
        _ = self.outcome

    @property
    def score(self) -> int:
        """The score after its last step."""
        return self.outcome.end.score

    @property
    def terminated(self) -> bool:
        """Whether it runs to the end of its game."""
        return self.outcome.end.is_over

    @property
    def is_success(self) -> bool:
        """Whether the game stands won after its last step."""
        return self.outcome.end.is_success

    @property
    def frames(self) -> int:
        """The frames that it plays, at 60 a second."""
        return self.outcome.frames

    def resume(self, step: int = 0, **keywords: Any) -> tuple[gymnasium.Env, Any]:
        """An env that has played this many of the replay's steps, and its observation. `keywords` choose the view."""
        require_known("keyword for viewing a replay", keywords, VIEW_KEYWORDS, TypeError)
        step = whole_number("step", step, 0, len(self))
        self.verify()
        env = gymnasium.make(self.id, continuous=self.continuous, **self.settings, **keywords)
        game, unseen = cast(Env, env.unwrapped), self.begin()
        first_seen = max(step + 1 - game.core.frame_stack, 0)  # the steps after it fill the stack
        for action in self.actions[:first_seen]:
            unseen.step(action)
        self._reset(env)
        observation = game.set_state(unseen.get_state())
        for action in game.core.action_set.from_own(self.actions[first_seen:step], self.continuous):
            observation = game.step(action)[0]
        return env, observation

    def observations(self, **keywords: Any) -> Iterator[np.ndarray]:
        """The first observation and the one after each step, of the type that `keywords` choose."""
        env, first = self.resume(**keywords)
        with env:
            yield first
            for action in env.get_wrapper_attr("core").action_set.from_own(self.actions, self.continuous):
                yield env.step(action)[0]

    def tables(self) -> Iterator[np.ndarray]:
        """The entity table at the start and after every frame, skipped and fast-forwarded ones too."""
        return (table for _, table in self.moments())

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        size: int = video.FULL_SIZE,
        speed: float = 1,
        start: float = 0,
        seconds: float | None = None,
    ) -> None:
        """Write a GIF, an MP4 or an HTML page, by the path's suffix, of `seconds` of play from `start` seconds in."""
        if (suffix := Path(path).suffix.lower()) in PAGE_SUFFIXES:
            return write_atomically(path, self.to_html(size=size, speed=speed, start=start, seconds=seconds).encode())
        if suffix not in _VIDEOS:
            raise ValueError(
                f"A video's name must end in .gif or .mp4, and {os.fspath(path)!r} does not. "
                "For a web page, end it in .html"
            )
        self.verify()
        write, rate = _VIDEOS[suffix]
        tables = video.sample(self.tables(), rate, speed, start, seconds)
        write(path, video.pictures(games.load(self.id), tables, size), rate)

    def to_html(
        self, *, size: int = video.FULL_SIZE, speed: float = 1, start: float = 0, seconds: float | None = None
    ) -> str:
        """A web page that shows it, with pause, speed and a slider. A notebook displays a replay as this page."""
        return load_with_pygame("raingym.web.pages").replay_page(self, size, speed, start, seconds)

    def _repr_html_(self) -> str:
        page, title = html.escape(self.to_html()), html.escape(f"Replay of {self.id}")
        return f'<iframe title="{title}" sandbox="allow-scripts" {_FRAME_SIZE} srcdoc="{page}"></iframe>'

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        return f"<Replay of {self.id}: {counted(len(self), 'step')}>"

    def moments(self, by_day: bool = False) -> Iterator[tuple[int, np.ndarray]]:
        """Pairs of the number of finished steps and each of `tables`. `by_day` adds what a night id hides."""
        self.verify()
        env = self.begin()
        view = unveiled(env.core) if by_day else env.core.batch
        yield 0, view.tables(view.everyone)[0]
        for step, action in enumerate(self.actions):
            *within, last = view.frames(0, env.core.actions(action, ()))
            yield from ((step, table) for table in within)
            yield step + 1, last
            env.step(action)
            if by_day:
                view.restore(view.everyone, env.core.batch.games, None)

    @property
    def env_keywords(self) -> dict[str, Any]:
        """The keywords of an env that gives this episode from its seed, without the settings that it would draw."""
        game, keywords = games.load(self.id), dict(self.made_with)
        is_told = "randomize" in keywords or "split" in keywords  # a replay of release 0.2 tells neither
        if not is_told and (split := splits.split_of(game, [self.episode_seed], [self.settings])):
            keywords["split"] = split
        drawn = {*keywords.get("randomize", ()), *(game.splits if "split" in keywords else ())}
        return {name: value for name, value in self.settings.items() if name not in drawn} | keywords

    def begin(self) -> Env:
        """An env as it stood before the first step."""
        game = games.load(self.id)
        for what, given, known in (("setting", self.settings, game.settings), ("option", self.options, game.options)):
            for name in given.keys() - known.keys():
                raise FormatError(f"The replay has the unknown {what} {brief(name)}. It may be from a newer raingym")
        env = Env(self.id, continuous=self.continuous, **self.settings)
        self._reset(env)
        if self.snapshot is not None:
            announced = env.core.standing(0)
            env.set_state(self.snapshot)
            if (announced.settings, announced.seed) != (env.episode_settings(), env.core.standing(0).seed):
                raise ValueError("its snapshot has other settings or another seed")
        return env

    def _reset(self, env: gymnasium.Env) -> None:
        env.reset(options={**self.options, "episode_seed": self.episode_seed})

    @functools.cached_property
    def outcome(self) -> Outcome:
        """How the game stands after the last step. The first call plays the episode, and verifies it."""
        try:
            outcome = play(self)
        except FormatError:
            raise
        except gymnasium.error.ResetNeeded:
            raise _mismatch("its game ends before its actions do") from None
        except (ValueError, TypeError) as problem:
            raise file.FORMAT.error(f"is damaged: {problem}") from None
        if outcome.checksum != self.checksum:
            raise _mismatch("the checksum of its episode differs")
        return outcome


def play(replay: Replay) -> Outcome:
    """What its actions come to, whatever its own checksum says."""
    env = replay.begin()
    first_frame, digest = env.core.standing(0).frames, checksum.START
    for kept, rows, rewards, terminated in stretches(env, replay.actions, _STEPS_AT_ONCE):
        digest = checksum.chained(digest, *checksum.links(kept.tables(rows), rewards, terminated))
    end = env.core.standing(0)
    return Outcome(end, end.frames - first_frame, checksum.as_text(digest))


def with_outcome(outcome: Outcome, **fields: Any) -> Replay:
    """The replay of an episode that has just been played from its reset, so that it need not be verified."""
    replay = Replay(settings=outcome.end.settings, episode_seed=outcome.end.seed, checksum=outcome.checksum, **fields)
    vars(replay)["outcome"] = outcome
    return replay


def stretches(env: Env, actions: np.ndarray, most: int) -> Iterator[Stretch]:
    """Play the actions, and keep so many of the game's records at a time, which one call can then observe.

    The first record of all is from before the first step, and has no reward. Each stretch writes over the last.
    """
    kept = Batch(env.core.game, min(most, len(actions) + 1))
    now, rows = as_bytes(env.core.batch.games), as_bytes(kept.games)
    results = itertools.chain([(0.0, False)], (env.step(action)[1:3] for action in actions))
    for _ in range(0, len(actions) + 1, most):
        some = []
        for row, result in enumerate(itertools.islice(results, most)):
            rows[row] = now
            some.append(result)
        rewards, terminated = map(np.array, zip(*some, strict=True))
        yield Stretch(kept, kept.everyone[: len(some)], rewards, terminated)


def made_with(core: Core, step_cap: int | None) -> dict[str, Any]:
    """A replay's field of that name, for an episode that has begun with a reset of this env."""
    settings = core.settings(0)
    keywords = {"max_episode_steps": step_cap, "randomize": settings.get("randomize"), "split": settings.get("split")}
    return json_object("keywords", {name: value for name, value in keywords.items() if value})


def unveiled(core: Core) -> Batch:
    """A copy of the episode as it stands, whose tables show what the game hides from its player."""
    batch = Batch(_without_veil(core.game), 1)
    batch.restore(batch.everyone, core.batch.games, None)
    return batch


@functools.cache
def _without_veil(game: Game) -> Game:
    return replace(game, veil=None)


def _mismatch(how: str) -> FormatError:
    return file.FORMAT.error(f"does not play back as it was recorded: {how}. It has been altered, or the game has")
