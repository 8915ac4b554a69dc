"""Flood in the arcade."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from raingym.arcade.games.presenter import STOPPED, Outcome, Presenter
from raingym.arcade.ui.lines import Line, paragraph
from raingym.checks import counted
from raingym.engine.episode import FRAME_RATE
from raingym.engine.scene import Scene
from raingym.games.flood import art, controls, look, picture
from raingym.games.flood.picture import DETAIL_RADIUS
from raingym.games.game import Game
from raingym.games.raindrop.art import bolt
from raingym.render import hud
from raingym.render.canvas import WHITE, Canvas
from raingym.render.hands import Control, Hands
from raingym.render.sprites import Pen, Point, faded

GRAB_RADIUS = 14  # px from the marker within which the mouse takes hold of it
NUDGE = 24  # px that a mouse may move without meaning to steer
SLIP = 0.25  # how much of the gap between mouse and marker closes for each pixel that the mouse moves
RING_RADIUS = 9  # px, the radius of the ring that points out a new puddle
INK = (60, 34, 10)


def _drifter(pen: Pen) -> None:
    pen.disc(0, 0, 1, (107, 160, 238))
    art.current(pen.scaled(0.5), 0)


def _pulser(pen: Pen) -> None:
    pen.disc(0, 0, 1, (49, 109, 197))
    for radius in (0.66, 0.33):
        pen.ring(0, 0, radius, 0.12, (220, 230, 250))


class FloodPresenter(Presenter):
    tune, day_picture = "flood", picture

    _mouse: Point | None = None  # None while the mouse does not hold the marker
    _rested: Point | None = None  # where the mouse lay when it last had no hold
    _gap = (0.0, 0.0)

    @classmethod
    def human_settings(cls, game: Game, chosen: Mapping[str, Any], agent_speed: bool) -> dict[str, Any]:
        """Only continuous actions can stop at the mouse, so only they get a speed that spans the field."""
        settings = {**super().human_settings(game, chosen, agent_speed), "continuous": True}
        if chosen.get("continuous", True) and not agent_speed:
            settings["max_speed"] = game.settings["max_speed"].high
        return settings

    @property
    def shows_cursor(self) -> bool:
        return self._mouse is None or not self.has_mouse_speed

    @property
    def has_mouse_speed(self) -> bool:
        return self.settings["max_speed"] > controls.FASTEST_BY_KEY

    @property
    def marker(self) -> Point:
        player = self.scene.one(look.PLAYER)
        return player.x, player.y

    def grab(self, point: Point) -> bool:
        """Take hold of the marker if the mouse is on it. The marker stays put, so it cannot jump into a puddle."""
        self._mouse = None
        if math.dist(point, self.marker) <= GRAB_RADIUS:
            self._mouse, self._gap = point, (self.marker[0] - point[0], self.marker[1] - point[1])
        return self._mouse is not None

    def take_control(self, hands: Hands) -> None:
        self._mouse, self._rested = None, hands.pointer

    def steer(self, hands: Hands) -> Control | None:
        if hands.pointer is None or any(hands.arrows()):
            self._mouse = self._rested = None
        elif self._mouse is None and not self.grab(hands.pointer):
            self._rested = self._rested or hands.pointer
            if not self.has_mouse_speed and math.dist(hands.pointer, self._rested) > NUDGE:
                self._mouse, self._gap = hands.pointer, (0, 0)  # the marker walks there, so it cannot jump
        if self._mouse is None or hands.pointer is None:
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
        if self.is_night:
            lines.append(Line("After each level's flash, only your lantern shines.", icon=bolt))
        if "gems" in self.settings:
            lines += [
                Line(f"A gem is worth {self.settings['gem_points']}.", icon=art.gem),
                Line("A sponge shrinks every puddle.", icon=art.sponge),
                Line("An umbrella forgives one touch.", icon=art.umbrella_prize),
                Line("This puddle drifts.", icon=_drifter),
                Line("This one swells and shrinks.", icon=_pulser),
            ]
        how = "You are the mouse." if self.has_mouse_speed else "You follow it at the agents' speed."
        how = how if self.is_continuous else "Your marker follows it, in eight directions."
        return [*lines, Line(how, key="Mouse"), Line("These steer too.", key="Arrows")]

    def react(self, before: Scene) -> None:
        scene, play, (x, y) = self.scene, self.play_sound, self.marker
        if points := self.score - int(before.value(look.SCORE)):
            play("gem" if points > 1 else "treasure")
            self.effects.splash(x, y, hud.GOLD, 6)
            self.effects.float_text(f"+{points}", x, y - 22, INK)
        if scene.value(look.LEVEL) != before.value(look.LEVEL):
            play("level")
        elif scene.one(look.WATER).size < before.one(look.WATER).size:
            play("sponge")
            self.effects.float_text("Soaked up!", x, y - 22, INK)
        if scene.value(look.UMBRELLA_HELD) != before.value(look.UMBRELLA_HELD):
            gained = scene.value(look.UMBRELLA_HELD)
            play("umbrella" if gained else "splash")
            self.effects.float_text("Umbrella!" if gained else "Get out!", x, y - 26, INK)
        if self.is_over:
            play("splash")

    def draw(self, canvas: Canvas) -> None:
        super().draw(canvas)
        self.mark_new_puddles(canvas)
        if self.is_over:
            canvas.disc(*self.marker, 24, art.MARKER, 4)

    def draw_handle(self, canvas: Canvas, frames: int) -> None:
        """The marker, in a pulsing ring that says where to put the mouse."""
        canvas.sprite(art.marker, *self.marker, 9)
        canvas.disc(*self.marker, GRAB_RADIUS + 5 + 3 * math.sin(frames / 8), art.MARKER, 3)

    def mark_new_puddles(self, canvas: Canvas) -> None:
        for puddle in self.scene.all(*look.PUDDLES):
            if puddle.size < DETAIL_RADIUS:  # a ring of white, which no water is, that fades as the puddle grows
                canvas.disc(puddle.x, puddle.y, RING_RADIUS, faded(WHITE, (DETAIL_RADIUS - puddle.size) / 3), 2)

    def outcome(self) -> Outcome:
        detail = f"You reached level {self.scene.value(look.LEVEL):.0f}, with {counted(self.score, 'point')}."
        return Outcome("The water got you" if self.is_over else STOPPED, detail)

    def point_to_keep_visible(self) -> Point:
        return self.marker
