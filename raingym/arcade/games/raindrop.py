"""Raindrop in the arcade."""

import math

from raingym.arcade.games.presenter import LOST, STOPPED, WON, Outcome, Presenter
from raingym.arcade.ui.lines import Line, paragraph
from raingym.checks import counted
from raingym.engine.episode import FRAME_RATE
from raingym.engine.scene import Entity, Scene
from raingym.games.raindrop import art, look, picture, shop_picture
from raingym.render import hud
from raingym.render.canvas import Canvas


def caught_and_missed(before: Scene, after: Scene) -> tuple[list[Entity], list[Entity]]:
    """The drops that were caught between two frames, and those that were missed."""
    falling, catcher = {drop.x for drop in after.all(look.DROP)}, after.one(look.CATCHER)
    gone = [drop for drop in before.all(look.DROP) if drop.x not in falling]
    gone.sort(key=lambda drop: math.hypot(drop.x - catcher.x, drop.y - catcher.y))
    caught = max(int(after.value(look.SCORE) - before.value(look.SCORE)), 0)
    return gone[:caught], gone[caught:]


def lightning_strikes(before: Scene, after: Scene) -> bool:
    return before.value(look.WARNING) == 1 and not after.value(look.WARNING)


class RaindropPresenter(Presenter):
    day_picture = picture

    @property
    def shows_cursor(self) -> bool:
        return shop_picture.is_open(self.scene)

    def introduction(self) -> list[Line]:
        dark = [Line("A drop shows only high up, and by lightning.", icon=art.drop_icon)]
        return [
            *paragraph(self._goal()),
            Line(),
            *dark * self.is_night,
            Line("Lightning stops you dead. The sky warns first.", icon=art.bolt),
            Line("Accelerate. To brake, push the other way.", key="Left / Right"),
        ]

    def react(self, before: Scene) -> None:
        scene, play = self.scene, self.play_sound
        if shop_picture.is_open(scene):
            play("buy" if shop_picture.is_open(before) else "lose")
            return
        if self.is_night:
            self._react_to_counters(before)
        else:
            self._react_to_drops(before)
        if scene.value(look.WARNING) and not before.value(look.WARNING):
            play("warning")
        if lightning_strikes(before, scene):
            play("thunder")
        if before.value(look.SCORE) < scene.value(look.GOAL) <= self.score:
            play("level")
            self.effects.float_text("Goal reached!", scene.one(look.CATCHER).x, 540, hud.GREEN)

    def draw(self, canvas: Canvas) -> None:
        if shop_picture.is_open(self.scene):
            picture.draw_weather(canvas, self.scene)
            shop_picture.draw(canvas, self.scene, self.settings)
        else:
            super().draw(canvas)

    def outcome(self) -> Outcome:
        caught, lives = f"You caught {counted(self.score, 'drop')}", self.scene.value(look.LIVES)
        if "goal" not in self.settings:
            return Outcome("Out of lives" if self.is_over else STOPPED, f"{caught}.")
        tally = f"{caught}, and the goal was {self.settings['goal']:,}."
        is_safe = self.score >= self.settings["goal"] and lives < 0  # nothing could have taken the win away
        if self.is_success or is_safe:
            return Outcome(WON, tally)
        if not self.is_over:
            return Outcome(STOPPED, tally)
        return Outcome(LOST, f"The time is up. {tally}") if lives else Outcome("Out of lives", tally)

    def _goal(self) -> str:
        lives = self.scene.value(look.LIVES)
        have = f"You have {counted(lives, 'life', 'lives')}, and a miss costs one."
        if "games" in self.settings:
            games = f"There are {self.settings['games']:,} games. " * (self.settings["games"] > 1)
            return f"{games}Each drop that you catch is a coin, and between games coins buy upgrades. {have}"
        if "duration" not in self.settings:
            return f"Catch all that you can, in rain that only gets worse. {have}"
        minutes, seconds = divmod(math.ceil(self.settings["duration"] / FRAME_RATE), 60)
        misses = "A miss costs nothing." if lives < 0 else have
        return f"Catch {counted(self.settings['goal'], 'drop')} in {minutes}:{seconds:02} to win. {misses}"

    def _react_to_drops(self, before: Scene) -> None:
        caught, missed = caught_and_missed(before, self.scene)
        for drop in caught:
            self.play_sound("catch")
            self.effects.splash(drop.x, drop.y, art.WATER)
        for drop in missed:
            costs_life = self.scene.value(look.LIVES) >= 0
            self.play_sound("miss", 1 if costs_life else 0.5)
            self.effects.splash(drop.x, art.GROUND_Y, hud.RED if costs_life else hud.PALE)
            if costs_life:
                self.effects.float_text("-1", drop.x, art.GROUND_Y - 24, hud.RED)

    def _react_to_counters(self, before: Scene) -> None:
        """At night a drop that goes out of sight is still falling, and nothing may tell where or when it lands."""
        catcher = self.scene.one(look.CATCHER)
        if self.score > before.value(look.SCORE):
            self.play_sound("catch")
            self.effects.splash(catcher.x, catcher.y - catcher.size, art.WATER)
        if self.scene.value(look.LIVES) < before.value(look.LIVES):
            self.play_sound("miss")
