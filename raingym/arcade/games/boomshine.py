"""Boomshine in the arcade."""

from collections.abc import Mapping
from typing import Any

from raingym.arcade.audio import synth
from raingym.arcade.games.presenter import LOST, STOPPED, WON, Outcome, Presenter
from raingym.arcade.ui.lines import MIDDLE, Line, paragraph, title
from raingym.checks import counted
from raingym.engine.episode import FIELD, FRAME_RATE
from raingym.engine.scene import Entity, Scene
from raingym.games.boomshine import art, look
from raingym.games.game import Game
from raingym.render import hud
from raingym.render.canvas import Box, Canvas
from raingym.render.hands import CONFIRM_KEYS, Hands, action_for
from raingym.render.sprites import Pen, Point

AIM_SPEED = 5  # px a frame
GRID_LINE = (255, 255, 255, 30)


def crosshair(pen: Pen) -> None:
    pen.ring(0, 0, 0.75, 0.14, hud.GOLD)
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        pen.line([(x * 0.4, y * 0.4), (x * 1.1, y * 1.1)], 0.14, hud.GOLD)


class BoomshinePresenter(Presenter):
    tune = "bubbles"

    _aim: Point | None = None  # where the keyboard would click, once it has been used
    _pointer: Point | None = None
    _chain = 0  # bubbles burst since no burst was alive

    @classmethod
    def human_settings(cls, game: Game, chosen: Mapping[str, Any], agent_speed: bool) -> dict[str, Any]:
        return {**super().human_settings(game, chosen, agent_speed), "continuous": True, "fast_forward": False}

    @property
    def is_campaign(self) -> bool:
        return "levels" in self.settings

    def track_input(self, hands: Hands) -> None:
        (dx, dy), (x, y) = hands.arrows(), self._aim or (MIDDLE, MIDDLE)
        self._pointer = hands.pointer
        if dx or dy:
            self._aim = (min(max(x + dx * AIM_SPEED, 0), FIELD), min(max(y + dy * AIM_SPEED, 0), FIELD))
        elif hands.pointer is not None:
            self._aim = None
        if any(key in hands.pressed for key in CONFIRM_KEYS):
            hands.clicks.append(self._aim or hands.pointer or (x, y))
        hands.pressed.clear()

    def introduction(self) -> list[Line]:
        clicks, goal = self.settings["clicks"], self.scene.value(look.GOAL)
        lines = []
        if self.is_campaign:
            levels, lives = counted(self.settings["levels"], "level"), counted(self.settings["lives"], "life", "lives")
            aim = f"Reach the goal in each of {levels} to win. You have {lives}."
            lines = [
                Line(f"Gold gives {self.settings['gold_points']} points and another click.", icon=art.gold),
                Line(f"A mine costs {self.settings['mine_cost']}, and does not spread.", icon=art.mine),
                Line(f"A win adds {self.settings['life_bonus']} for each life left.", icon=hud.heart),
            ]
        else:
            allowance = "as many clicks as you like" if clicks is None else counted(clicks, "click")
            aim = f"Burst {goal:.0f} of the {self.settings['bubbles']} to win, with {allowance}."
        where = "anywhere" if self.is_continuous else "at the centre of that cell of the grid"
        wait = counted(self.settings["click_time"] / FRAME_RATE, "second")
        return [
            *paragraph(f"A burst sets off every bubble that it touches. {aim}"),
            Line(),
            *lines,
            Line(f"Clicks expire after {wait} with no burst.", icon=hud.clock),
            Line(f"Start a burst, {where}.", key="Click"),
            Line("Aim, and start one, without a mouse.", key="Arrows, Space"),
        ]

    def react(self, before: Scene) -> list[Line] | None:
        scene, play = self.scene, self.play_sound
        if any(scene.value(kind) != before.value(kind) for kind in (look.LEVEL, look.LIVES)):
            self._chain = 0
            return None if self.is_over else self._banner(before)
        if len(scene.all(look.CLICK)) > len(before.all(look.CLICK)):
            play("catch", 0.6)
        if burst := int(scene.value(look.COUNT) - before.value(look.COUNT)):
            # A chain as long as the level has bubbles climbs the whole scale.
            bubbles = scene.value(look.COUNT) + len(scene.all(look.BUBBLE, look.GOLD))
            play(f"chime{int(self._chain * min(synth.CHIMES / bubbles, 1))}")
            self._chain += burst
        elif not scene.all(look.BURST, look.CLICK):
            self._chain = 0
        if before.value(look.COUNT) < scene.value(look.GOAL) <= scene.value(look.COUNT):
            play("level")
            self.effects.float_text("Goal reached!", MIDDLE, 96, hud.GREEN)
        for piece in _gone(before, scene, look.GOLD):
            play("gem")
            self.effects.float_text(f"{piece.value:+.0f} and a click", piece.x, piece.y, hud.GOLD)
        for piece in _gone(before, scene, look.MINE):
            play("mine")
            self.effects.splash(piece.x, piece.y, hud.RED, 10)
            self.effects.float_text(f"{piece.value:+.0f}", piece.x, piece.y, hud.RED)
        return None

    def draw_aim(self, canvas: Canvas) -> None:
        if self.is_continuous:
            if self._aim is not None:
                canvas.sprite(crosshair, *self._aim, 14)
            return
        cells = len({action.x for action in self.game.actions if action.button})
        side, pixel = FIELD / cells, 1.01 / canvas.scale
        for line in range(1, cells):
            canvas.panel(Box(line * side, 0, pixel, FIELD), GRID_LINE)
            canvas.panel(Box(0, line * side, FIELD, pixel), GRID_LINE)
        point = self._aim or self._pointer
        if point and (control := self.controls.steer(self.scene, Hands(clicks=[point]), 1)).button:
            action = self.game.actions[action_for(control, self.game, continuous=False)]
            canvas.sprite(crosshair, (action.x + 1) * MIDDLE, (action.y + 1) * MIDDLE, 14)

    def outcome(self) -> Outcome:
        if not self.is_campaign:  # where no burst is taken back, so to reach the goal is to win, however it ends
            headline = WON if self.score >= self.settings["goal"] else LOST if self.is_over else STOPPED
            return Outcome(headline, _tally(self.scene))
        points = counted(self.score, "point")
        if not self.is_success:
            detail = f"You reached level {self.scene.value(look.LEVEL):.0f}, with {points}."
            return Outcome("Out of lives" if self.is_over else STOPPED, detail)
        lives, each = int(self.scene.value(look.LIVES)), self.settings["life_bonus"]
        bonus = f" That includes a bonus of {each * lives:,} for {counted(lives, 'life', 'lives')} left."
        return Outcome(WON, f"You cleared every level, with {points}." + bonus * bool(each))

    def _banner(self, before: Scene) -> list[Line]:
        """The env has laid the next level already, so play stops to say how the last one went."""
        level, lives = self.scene.value(look.LEVEL), self.scene.value(look.LIVES)
        cleared = level > before.value(look.LEVEL)
        self.play_sound("win" if cleared else "lose", 0.7)
        bubbles = len(self.scene.all(look.BUBBLE, look.GOLD))
        coming = f"Level {level:.0f}: burst {self.scene.value(look.GOAL):.0f} of {bubbles}."
        return [
            title(f"Level {level - 1:.0f} cleared", hud.GREEN) if cleared else title("Not enough", hud.RED),
            *paragraph(_tally(before)),
            Line(coming if cleared else f"{counted(lives, 'life', 'lives')} left. {coming}"),
        ]


def _tally(scene: Scene) -> str:
    return f"You burst {counted(scene.value(look.COUNT), 'bubble')}, and the goal was {scene.value(look.GOAL):.0f}."


def _gone(before: Scene, after: Scene, kind: int) -> list[Entity]:
    """A bounce changes only the signs of a piece's velocity, so its speeds tell it from the others."""
    remaining = {(abs(piece.vx), abs(piece.vy)) for piece in after.all(kind)}
    return [piece for piece in before.all(kind) if (abs(piece.vx), abs(piece.vy)) not in remaining]
