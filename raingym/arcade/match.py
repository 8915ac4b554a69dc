"""One game that a person plays: an ordinary env, advanced a frame at a time, with the arcade's sounds around it."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium

from raingym import games
from raingym.arcade.effects import Effects
from raingym.arcade.widgets import Line
from raingym.engine.scene import Scene
from raingym.envs.core import Core
from raingym.render.canvas import Canvas
from raingym.render.hands import Control, Hands, action_for
from raingym.render.sprites import Point

if TYPE_CHECKING:
    from raingym.arcade.app import Arcade


@dataclass(frozen=True)
class Mode:
    """One button of the menu."""

    name: str  # under which its best score is saved
    label: str
    env_id: str
    match: type["Match"]
    settings: Mapping[str, Any] = field(default_factory=dict)  # what makes it this mode, beyond its id
    summary: str = ""  # where the id's own does not fit


class Outcome(NamedTuple):
    won: bool | None  # None where the game cannot be won
    detail: str
    headline: str = "Game Over"  # for a game that cannot be won, and has set no record


def core_of(env: gymnasium.Env) -> Core:
    return env.unwrapped.core  # type: ignore[attr-defined]


def warm_up(env_id: str, every_frame: bool) -> None:
    """Compile, or load from the cache, all that a game needs, and if asked what it needs to show skipped frames."""
    core = Core(env_id, 1)
    core.reset(core.batch.everyone, 0, None)
    core.observe(core.batch.everyone)
    core.table(0)
    if every_frame:
        next(core.batch.frames(0, core.actions([0], (1,))))
    core.step([0])


class Match:
    """Each game's subclass adds its words, sounds and effects. The rules are all in the env."""

    tune = "rain"
    SCORE: int  # the kind of the table's row that holds the score
    shows_cursor = True

    def __init__(self, arcade: "Arcade", mode: Mode) -> None:
        self.arcade, self.mode = arcade, mode
        self.game = games.load(mode.env_id)
        self.picture = self.game.load_picture()
        self.controls = self.game.load_controls()
        self.env = arcade.make_env(mode.env_id, self.keywords(arcade, mode))
        self.core = core_of(self.env)
        self.settings = self.core.settings(0)
        self.env.reset(seed=arcade.seed, options=self.reset_options())
        self.scene = Scene(self.core.table(0))
        self.effects = Effects()
        self.has_begun = self.has_ended = self.is_success = self.is_finished = False
        self.best_name = self.best_name_of(arcade, mode)
        self.old_best = arcade.save.best.get(self.best_name)
        self._coming: deque[Any] = deque()  # the tables of a step's frames that are still to be shown

    @classmethod
    def comforts(cls, arcade: "Arcade") -> dict[str, Any]:
        """The env keywords that suit people better than the id's defaults do."""
        return {"frameskip": 1}

    @classmethod
    def keywords(cls, arcade: "Arcade", mode: Mode) -> dict[str, Any]:
        return {**({} if arcade.defaults else cls.comforts(arcade)), **mode.settings, **arcade.chosen_for(mode)}

    @classmethod
    def skips_frames(cls, arcade: "Arcade", mode: Mode) -> bool:
        keywords = cls.keywords(arcade, mode)
        can_fast_forward = "fast_forward" in games.load(mode.env_id).settings
        return keywords.get("frameskip") != 1 or keywords.get("fast_forward", can_fast_forward)

    @classmethod
    def best_name_of(cls, arcade: "Arcade", mode: Mode) -> str:
        """A game with other settings has a best score of its own."""
        chosen = (f"{key}={value}" for key, value in sorted(arcade.chosen_for(mode).items()))
        return " ".join((mode.name, *["defaults"] * arcade.defaults, *chosen))

    @property
    def score(self) -> int:
        return int(self.scene.value(self.SCORE))

    @property
    def is_over(self) -> bool:
        return self.has_ended and not self._coming

    def tick(self, hands: Hands) -> list[Line] | None:
        """Play one frame. Return the lines of a banner if play should stop at one."""
        self.has_begun = True
        self.effects.tick()
        if len(self._coming) >= self.settings["frameskip"]:  # a fast-forward, in which a click cannot be meant
            hands.forget()
        if not self._coming:
            control = self.steer(hands)
            hands.forget()
            if control is None:
                return None
            self._step(action_for(control, self.game, self.core.continuous))
        before, self.scene = self.scene, Scene(self._coming.popleft())
        return self.react(before)

    def finish(self) -> None:
        """Keep what has been earned, however the game came to its end."""
        if not self.is_finished:
            self.is_finished = True
            self.env.close()
            if self.has_begun:
                self.keep()
                self.arcade.file.store()

    def keep(self) -> None:
        best = self.arcade.save.best
        best[self.best_name] = max(self.score, best.get(self.best_name, 0))

    def draw(self, canvas: Canvas) -> None:
        self.picture.draw(canvas, self.scene)

    def draw_in_play(self, canvas: Canvas) -> None:
        self.draw(canvas)
        self.effects.draw(canvas)

    def steer(self, hands: Hands) -> Control | None:
        return self.controls.steer(self.scene, hands, self.settings["frameskip"])

    def reset_options(self) -> dict[str, Any]:
        return {}

    def introduction(self) -> list[Line]:
        """The goal and the controls."""
        raise NotImplementedError

    def react(self, before: Scene) -> list[Line] | None:
        """Sound and show what has changed since the frame before."""
        raise NotImplementedError

    def outcome(self) -> Outcome:
        raise NotImplementedError

    def place_of_interest(self) -> Point | None:
        """What a card should not hide."""
        return None

    def _step(self, action: Any) -> None:
        if self.settings["frameskip"] > 1 or self.settings.get("fast_forward"):
            self._coming.extend(self.core.batch.frames(0, self.core.actions(action, ())))
        _, _, terminated, truncated, info = self.env.step(action)
        self.has_ended, self.is_success = terminated or truncated, info["is_success"]
        if not self._coming:
            self._coming.append(self.core.table(0))
