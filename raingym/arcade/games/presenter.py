"""How an episode looks, sounds and is steered in the arcade. This much suits any game; ours each add their own."""

import math
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

from raingym.arcade.ui.lines import Line, paragraph
from raingym.checks import counted
from raingym.engine.episode import FIELD
from raingym.engine.scene import Scene
from raingym.games.game import Game
from raingym.render.canvas import Canvas
from raingym.render.hands import Control, Hands
from raingym.render.sprites import Paint, Point, faded

PlaySound = Callable[..., None]  # takes an effect's name, and perhaps its volume

WON, LOST, STOPPED = "You won!", "You lost", "You stopped"
SPLASH_FRAMES, TEXT_FRAMES = 24, 48
GRAVITY, RISE = 0.16, -0.7  # px a frame


class Outcome(NamedTuple):
    headline: str  # what ended the game
    detail: str


def silence(effect: str, volume: float = 1.0) -> None:
    """Play no sound."""


@dataclass
class Particle:
    x: float
    y: float
    vx: float
    vy: float
    paint: Paint
    frames_left: int
    text: str = ""


class Effects:
    """Splashes and floating words. They are decoration, and no game knows of them."""

    def __init__(self) -> None:
        self._particles: list[Particle] = []
        self._random = random.Random(0)

    def splash(self, x: float, y: float, paint: Paint, count: int = 7) -> None:
        for _ in range(count):
            angle, speed = self._random.uniform(0.15, 0.85) * math.pi, self._random.uniform(1.4, 3.2)
            vx, vy = speed * math.cos(angle), -speed * math.sin(angle)
            self._particles.append(Particle(x, y, vx, vy, paint, SPLASH_FRAMES))

    def float_text(self, text: str, x: float, y: float, paint: Paint) -> None:
        margin = 6 * len(text) + 6
        x = min(max(x, margin), FIELD - margin)
        self._particles.append(Particle(x, max(y, 50), 0, RISE, paint, TEXT_FRAMES, text))

    def tick(self) -> None:
        for particle in self._particles:
            particle.x, particle.y = particle.x + particle.vx, particle.y + particle.vy
            particle.vy += 0 if particle.text else GRAVITY
            particle.frames_left -= 1
        self._particles = [particle for particle in self._particles if particle.frames_left > 0]

    def draw(self, canvas: Canvas) -> None:
        for particle in self._particles:
            paint = faded(particle.paint, particle.frames_left / (SPLASH_FRAMES / 2))
            if particle.text:
                canvas.text(particle.text, particle.x, particle.y, 18, paint)
            else:
                canvas.disc(round(particle.x), round(particle.y), 2, paint)


class Presenter:
    """It is fed one scene after another, by a person's game, an agent's or a replay. The rules are all in the env."""

    tune = "rain"
    day_picture: ModuleType | None = None  # for a night id, the picture without the dark

    def __init__(self, game: Game, settings: Mapping[str, Any], scene: Scene, play: PlaySound) -> None:
        self.game, self.settings, self.scene, self.play_sound = game, settings, scene, play
        self.picture, self.controls = game.load_picture(), game.load_controls()
        self.effects = Effects()
        self.is_night = game.veil is not None  # part of the field is hidden from the player
        self.is_over = self.is_success = self.is_continuous = False
        self.last_score = 0  # after the last whole step
        self._score_kind = next((number for number, kind in game.look.kinds.items() if kind.name == "score"), None)

    @classmethod
    def human_settings(cls, game: Game, chosen: Mapping[str, Any], agent_speed: bool) -> dict[str, Any]:
        """The env keywords that suit people better than the id's defaults do."""
        return {"frameskip": 1}

    @property
    def score(self) -> int:
        """As of the frame in view, where the scene tells it."""
        return self.last_score if self._score_kind is None else int(self.scene.value(self._score_kind))

    @property
    def shows_cursor(self) -> bool:
        return True

    def advance(self, scene: Scene) -> list[Line] | None:
        """Move on by one frame. Return the lines of a banner if a person's game should stop at one."""
        before, self.scene = self.scene, scene
        self.effects.tick()
        return self.react(before)

    def react(self, before: Scene) -> list[Line] | None:
        """Sound and show what has changed since the frame before."""
        if self._score_kind is not None and self.score > before.value(self._score_kind):
            self.play_sound("catch")
        return None

    def draw(self, canvas: Canvas) -> None:
        self.picture.draw(canvas, self.scene)

    def draw_in_play(self, canvas: Canvas) -> None:
        self.draw(canvas)
        self.effects.draw(canvas)

    def draw_aim(self, canvas: Canvas) -> None:
        """Show a person who is playing where their input would act."""

    def show_by_day(self, scene: Scene) -> None:
        """Leave out the dark, from this scene on. It must hold what the night hid."""
        self.scene, self.picture, self.is_night = scene, self.day_picture or self.picture, False

    def take_control(self, hands: Hands) -> None:
        """A person is about to steer, and where their mouse happens to lie means nothing."""
        hands.pointer = None

    def track_input(self, hands: Hands) -> None:
        """See the person's hands in every frame, even one in which the game takes no action."""

    def steer(self, hands: Hands) -> Control | None:
        """None while the game waits for a choice."""
        return self.controls.steer(self.scene, hands, self.settings["frameskip"])

    @property
    def awaits_choice(self) -> bool:
        """Whether time stands still until the player chooses, as it does in a shop."""
        return self.controls.steer(self.scene, Hands(), 1) is None

    def introduction(self) -> list[Line]:
        """The goal and the controls."""
        lines = [*paragraph(self.game.summary), Line()]
        if any(action.x or action.y for action in self.game.actions):
            lines.append(Line("Steer. So do W, A, S and D.", key="Arrows"))
        if not self.game.controls and any(action.button for action in self.game.actions):
            lines.append(Line("Act. A click also says where.", key="Space, click"))
        return lines

    def outcome(self) -> Outcome:
        headline = WON if self.is_success else "Game over" if self.is_over else STOPPED
        return Outcome(headline, f"You scored {counted(self.score, 'point')}.")

    def point_to_keep_visible(self) -> Point | None:
        """What a card should not hide."""
        return None
