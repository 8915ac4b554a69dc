"""Flood in the arcade."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from raingym import games
from raingym.arcade.match import Match, Mode, Outcome
from raingym.arcade.widgets import Line, paragraph
from raingym.checks import counted
from raingym.engine.episode import FRAME_RATE
from raingym.engine.scene import Scene
from raingym.games.flood import art, controls, look
from raingym.render import hud
from raingym.render.canvas import Canvas
from raingym.render.hands import Control, Hands
from raingym.render.sprites import Pen, Point

if TYPE_CHECKING:
    from raingym.arcade.app import Arcade

GRIP = 14  # px from the marker within which the mouse takes hold of it
SLIP = 0.25  # how much of the gap between mouse and marker closes for each pixel that the mouse moves
INK = (60, 34, 10)


def _drifter(pen: Pen) -> None:
    pen.disc(0, 0, 1, (107, 160, 238))
    art.current(pen.scaled(0.5), 0)


def _pulser(pen: Pen) -> None:
    pen.disc(0, 0, 1, (49, 109, 197))
    for radius in (0.66, 0.33):
        pen.ring(0, 0, radius, 0.12, (220, 230, 250))


class FloodMatch(Match):
    tune = "flood"
    SCORE = look.SCORE

    def __init__(self, arcade: "Arcade", mode: Mode) -> None:
        super().__init__(arcade, mode)
        self._mouse: Point | None = None  # None while the mouse does not hold the marker
        self._gap = (0.0, 0.0)

    @classmethod
    def comforts(cls, arcade: "Arcade") -> dict[str, Any]:
        return {**super().comforts(arcade), "continuous": True}

    @classmethod
    def keywords(cls, arcade: "Arcade", mode: Mode) -> dict[str, Any]:
        """Only continuous actions can stop at the mouse, so only they get a speed that spans the field."""
        keywords = super().keywords(arcade, mode)
        if keywords.get("continuous") and not (arcade.defaults or arcade.save.settings.flood_agent_speed):
            keywords.setdefault("max_speed", games.load(mode.env_id).settings["max_speed"].high)
        return keywords

    @property
    def has_two_speeds(self) -> bool:
        is_fixed = self.arcade.defaults or "max_speed" in self.arcade.chosen_for(self.mode)
        return self.core.continuous and not is_fixed

    @classmethod
    def best_name_of(cls, arcade: "Arcade", mode: Mode) -> str:
        slow = arcade.save.settings.flood_agent_speed and not arcade.defaults
        return super().best_name_of(arcade, mode) + " agent speed" * slow

    @property
    def shows_cursor(self) -> bool:  # type: ignore[override]
        return self._mouse is None or not self.is_the_mouse

    @property
    def is_the_mouse(self) -> bool:
        return self.settings["max_speed"] > controls.FASTEST_BY_KEY

    @property
    def marker(self) -> Point:
        player = self.scene.one(look.PLAYER)
        return player.x, player.y

    def grab(self, point: Point | None) -> bool:
        """Take hold of the marker if the mouse is on it. The marker stays put, so it cannot jump into a puddle."""
        self._mouse = None
        if point is not None and math.dist(point, self.marker) <= GRIP:
            self._mouse, self._gap = point, (self.marker[0] - point[0], self.marker[1] - point[1])
        return self._mouse is not None

    def steer(self, hands: Hands) -> Control | None:
        if self._mouse is None or hands.pointer is None or any(hands.arrows()):
            self.grab(None if any(hands.arrows()) else hands.pointer)
            return super().steer(replace(hands, pointer=None))
        moved, self._mouse = math.dist(self._mouse, hands.pointer), hands.pointer
        share = max(1 - SLIP * moved / (math.hypot(*self._gap) or 1), 0)
        self._gap = (self._gap[0] * share, self._gap[1] * share)
        return super().steer(replace(hands, pointer=(self._mouse[0] + self._gap[0], self._mouse[1] + self._gap[1])))

    def introduction(self) -> list[Line]:
        seconds = counted(self.settings["level_frames"] / FRAME_RATE, "second")
        lines = [
            *paragraph(f"Collect treasure, and never touch the water. Every {seconds} a new level floods faster."),
            Line(),
            Line("A chest is worth a point.", icon=art.chest),
        ]
        if "gems" in self.settings:
            lines += [
                Line(f"A gem is worth {self.settings['gem_points']}.", icon=art.gem),
                Line("A sponge shrinks every puddle.", icon=art.sponge),
                Line("An umbrella forgives one touch.", icon=art.umbrella_prize),
                Line("This puddle drifts.", icon=_drifter),
                Line("This one swells and shrinks.", icon=_pulser),
            ]
        how = "You are the mouse." if self.is_the_mouse else "You follow it at the agents' speed."
        return [*lines, Line(f"{how} Arrow keys work too.", key="Mouse")]

    def react(self, before: Scene) -> None:
        scene, play, (x, y) = self.scene, self.arcade.speaker.play, self.marker
        if points := self.score - int(before.value(look.SCORE)):
            play("gem" if points > 1 else "treasure")
            self.effects.splash(x, y, hud.GOLD, 6)
            self.effects.say(f"+{points}", x, y - 22, INK)
        if scene.value(look.LEVEL) != before.value(look.LEVEL):
            play("level")
        elif scene.one(look.WATER).size < before.one(look.WATER).size:
            play("sponge")
            self.effects.say("Soaked up!", x, y - 22, INK)
        if scene.value(look.UMBRELLA_HELD) != before.value(look.UMBRELLA_HELD):
            gained = scene.value(look.UMBRELLA_HELD)
            play("umbrella" if gained else "splash")
            self.effects.say("Umbrella!" if gained else "Get out!", x, y - 26, INK)
        if self.is_over:
            play("splash")

    def draw(self, canvas: Canvas) -> None:
        super().draw(canvas)
        if self.is_over:
            canvas.disc(*self.marker, 24, art.MARKER, 4)

    def outcome(self) -> Outcome:
        how = "The water got you" if self.is_over else "You stopped"
        return Outcome(None, f"{how} in level {self.scene.value(look.LEVEL):.0f}, with {counted(self.score, 'point')}.")

    def place_of_interest(self) -> Point:
        return self.marker
