"""The screens between the saved story's games."""

import functools
from typing import TYPE_CHECKING

import gymnasium
import pygame

from raingym.arcade.match import Match, Mode, core_of
from raingym.arcade.saves import Story
from raingym.arcade.widgets import MIDDLE, Button, Card, Line, Screen, paragraph, title
from raingym.checks import counted
from raingym.engine.scene import Scene
from raingym.games.raindrop import controls, look, picture, shop_picture
from raingym.games.raindrop.state import MOVES, UPGRADES
from raingym.render.canvas import Box, Canvas
from raingym.render.hud import PALE, RED

if TYPE_CHECKING:
    from raingym.arcade.app import Arcade


class Shop(Screen):
    """An env that has been reset into its shop, so that prices and purchases are the game's own."""

    has_focus = True

    def __init__(self, arcade: "Arcade", mode: Mode) -> None:
        self.env, story = gymnasium.make(mode.env_id, **mode.match.keywords(arcade, mode)).unwrapped, arcade.save.story
        self.env.reset(options={"money": story.money, "upgrades": dict(story.upgrades), "in_shop": True})
        self.scene = Scene(core_of(self.env).table(0))
        cards = zip(shop_picture.WARES, controls.BUY_KEYS, shop_picture.CARDS, strict=True)
        buttons = [
            Button(ware.title, functools.partial(self.buy, upgrade), (key,), box=card)
            for upgrade, (ware, key, card) in enumerate(cards)
        ]
        buttons += [
            Button("Next game", lambda: arcade.play_again(mode), (pygame.K_SPACE,), "Space", Box(135, 470, 180, 50)),
            Button("Menu", arcade.open_menu, note="Esc", box=Box(325, 470, 180, 50)),
        ]
        super().__init__(arcade, buttons)
        self.focus = len(UPGRADES)

    def buy(self, upgrade: int) -> None:
        if not core_of(self.env).action_masks()[0, MOVES + upgrade]:
            self.arcade.speaker.play("refuse")
            return
        self.env.step(MOVES + upgrade)
        self.scene, story = Scene(core_of(self.env).table(0)), self.arcade.save.story
        story.money = int(self.scene.value(look.MONEY))
        story.upgrades[UPGRADES[upgrade]] = int(self.scene.one(look.FIRST_UPGRADE + upgrade).vx)
        self.arcade.file.store()
        self.arcade.speaker.play("buy")

    def press(self, button: Button) -> None:
        button.act()

    def draw(self, canvas: Canvas) -> None:
        picture.draw_weather(canvas, self.scene)
        shop_picture.draw_wares(canvas, self.scene, core_of(self.env).settings(0), self.lit)
        for place, button in enumerate(self.buttons[len(UPGRADES) :], len(UPGRADES)):
            button.draw(canvas, place == self.lit)
        canvas.text("Click an upgrade to buy it, or press its number.", MIDDLE, 540, 13, PALE)


class NewStory(Card):
    def __init__(self, arcade: "Arcade", match: Match) -> None:
        self.mode, story = match.mode, arcade.save.story
        kept = f"{counted(story.money, 'coin')} and {counted(sum(story.upgrades.values()), 'upgrade')}"
        lines = [title("Start a new story?", RED), *paragraph(f"You will lose {kept}."), Line("Your best score stays.")]
        buttons = [Button("Start over", self._start_over, (pygame.K_y,), "Y"), Button("Keep it", self.back, note="Esc")]
        super().__init__(arcade, match.draw, lines, buttons)

    def back(self) -> None:
        self.arcade.open_mode(self.mode)

    def _start_over(self) -> None:
        self.arcade.save.story = Story()
        self.arcade.file.store()
        self.back()
