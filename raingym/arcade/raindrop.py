"""Raindrop in the arcade: its matches, and the rain behind the menu."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import gymnasium

from raingym.arcade.effects import Effects
from raingym.arcade.match import Match, Outcome, core_of
from raingym.arcade.sound import Speaker
from raingym.arcade.widgets import Line, paragraph
from raingym.checks import counted
from raingym.engine.episode import FRAME_RATE, MAX_SCORE
from raingym.engine.scene import Entity, Scene
from raingym.games.raindrop import art, look, picture, shop_picture
from raingym.games.raindrop.story import MAX_START_MONEY
from raingym.render import hud
from raingym.render.canvas import Canvas

if TYPE_CHECKING:
    from raingym.arcade.app import Arcade

AgentMaker = Callable[..., Any]  # from an id and env keywords, an agent with `predict`

MENU_ID = "Raindrop-v0"
MENU_RAIN: dict[str, Any] = {
    "frameskip": 1,
    "continuous": True,
    "min_gap": 55,  # gaps this long, and thrust this high, put every drop within reach
    "max_gap": 85,
    "thrust": 3.0,
    "stun_frames": 0,
    "lightning_rate": 1 / (14 * FRAME_RATE),
    "duration": 3600 * FRAME_RATE,
}
MENU_BOLT_FRAMES = 26
MENU_VOLUME = 0.3


def settled(before: Scene, after: Scene) -> tuple[list[Entity], list[Entity]]:
    """The drops that were caught between two frames, and those that were missed."""
    falling, catcher = {drop.x for drop in after.all(look.DROP)}, after.one(look.CATCHER)
    gone = [drop for drop in before.all(look.DROP) if drop.x not in falling]
    gone.sort(key=lambda drop: math.hypot(drop.x - catcher.x, drop.y - catcher.y))
    caught = max(int(after.value(look.SCORE) - before.value(look.SCORE)), 0)
    return gone[:caught], gone[caught:]


def strikes(before: Scene, after: Scene) -> bool:
    return before.value(look.WARNING) == 1 and not after.value(look.WARNING)


class RaindropMatch(Match):
    SCORE = look.SCORE

    @property
    def shows_cursor(self) -> bool:  # type: ignore[override]
        return shop_picture.is_open(self.scene)

    def introduction(self) -> list[Line]:
        return [
            *paragraph(self.goal()),
            Line(),
            Line("Lightning stops you dead. The sky warns first.", icon=art.bolt),
            Line("Accelerate. To brake, push the other way.", key="Left / Right"),
        ]

    def goal(self) -> str:
        lives = self.scene.value(look.LIVES)
        have = f"You have {counted(lives, 'life', 'lives')}, and a miss costs one."
        if "duration" not in self.settings:
            return f"Catch all that you can, in rain that only gets worse. {have}"
        minutes, seconds = divmod(math.ceil(self.settings["duration"] / FRAME_RATE), 60)
        misses = "A miss costs nothing." if lives < 0 else have
        return f"Catch {counted(self.settings['goal'], 'drop')} in {minutes}:{seconds:02} to win. {misses}"

    def react(self, before: Scene) -> None:
        scene, play = self.scene, self.arcade.speaker.play
        if shop_picture.is_open(scene):
            play("buy" if shop_picture.is_open(before) else "lose")
            return
        caught, missed = settled(before, scene)
        for drop in caught:
            play("catch")
            self.effects.splash(drop.x, drop.y, art.WATER)
        for drop in missed:
            costs_life = scene.value(look.LIVES) >= 0
            play("miss", 1 if costs_life else 0.5)
            self.effects.splash(drop.x, art.GROUND_Y, hud.RED if costs_life else hud.PALE)
            if costs_life:
                self.effects.say("-1", drop.x, art.GROUND_Y - 24, hud.RED)
        if scene.value(look.WARNING) and not before.value(look.WARNING):
            play("warning")
        if strikes(before, scene):
            play("thunder")
        if before.value(look.SCORE) < scene.value(look.GOAL) <= self.score:
            play("level")
            self.effects.say("Goal reached!", scene.one(look.CATCHER).x, 540, hud.GREEN)

    def outcome(self) -> Outcome:
        caught = f"You caught {counted(self.score, 'drop')}"
        if "goal" not in self.settings:
            return Outcome(None, f"{caught}.", "Out of lives" if self.is_over else "You stopped")
        if not self.is_over and self.score >= self.settings["goal"]:
            return Outcome(False, f"{caught}, but stopped before the time was up.")
        return Outcome(self.is_success, f"{caught}, and the goal was {self.settings['goal']:,}.")


class StoryMatch(RaindropMatch):
    """The saved story has no last game, so each of its games is an episode that starts from the save.

    At the id's defaults it is the id's own campaign instead, shop and all, and leaves the saved story alone.
    """

    @classmethod
    def comforts(cls, arcade: "Arcade") -> dict[str, Any]:
        return {**super().comforts(arcade), "games": 1}

    @property
    def is_saved_story(self) -> bool:
        return self.settings["games"] == 1 and not self.arcade.defaults

    def reset_options(self) -> dict[str, Any]:
        story = self.arcade.save.story
        return {"money": story.money, "upgrades": dict(story.upgrades)} if self.is_saved_story else {}

    def goal(self) -> str:
        lives = counted(self.scene.value(look.LIVES), "life", "lives")
        number = self.arcade.save.story.games + 1
        game = f"Game {number:,}" if self.is_saved_story else counted(self.settings["games"], "game")
        return f"{game}, with {lives}. Each drop that you catch is a coin, and between games coins buy upgrades."

    def keep(self) -> None:
        super().keep()
        if self.is_saved_story:
            story = self.arcade.save.story
            story.money = min(int(self.scene.value(look.MONEY)), MAX_START_MONEY)
            story.games = min(story.games + 1, MAX_SCORE)

    def outcome(self) -> Outcome:
        if not self.is_saved_story:
            return super().outcome()
        money = counted(self.scene.value(look.MONEY), "coin")
        detail = f"You caught {counted(self.score, 'drop')}, and have {money} for the shop."
        return super().outcome()._replace(detail=detail)


class MenuRain:
    """The rain behind the menu, with an agent catching it."""

    def __init__(self, make_agent: AgentMaker, seed: int | None = None) -> None:
        self._env = gymnasium.make(MENU_ID, **MENU_RAIN)
        self._agent = make_agent(MENU_ID, **MENU_RAIN)
        self._seen, _ = self._env.reset(seed=seed)
        self.scene = Scene(core_of(self._env).table(0))
        self._effects = Effects()
        self._bolt, self._bolt_x = 0, 0.0

    def tick(self, speaker: Speaker) -> None:
        self._seen, _, ended, _, _ = self._env.step(self._agent.predict(self._seen, deterministic=True)[0])
        if ended:
            self._seen, _ = self._env.reset()
        before, self.scene = self.scene, Scene(core_of(self._env).table(0))
        self._effects.tick()
        self._bolt = max(self._bolt - 1, 0)
        for drop in settled(before, self.scene)[0]:
            speaker.play("catch", MENU_VOLUME)
            self._effects.splash(drop.x, drop.y, art.WATER)
        if strikes(before, self.scene):
            speaker.play("thunder", 2 * MENU_VOLUME)
            self._bolt, self._bolt_x = MENU_BOLT_FRAMES, (self.scene.one(look.CATCHER).x + 300) % 600 + 20

    def draw(self, canvas: Canvas) -> None:
        picture.draw_weather(canvas, self.scene)
        if self._bolt:  # it lands well away from the catcher, which plays on
            picture.draw_strike(canvas, (self._bolt_x, art.GROUND_Y), self._bolt / MENU_BOLT_FRAMES)
        self._effects.draw(canvas)
