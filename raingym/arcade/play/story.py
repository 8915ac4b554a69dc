"""The saved story, and the screens between its games."""

import functools
from collections.abc import Mapping
from typing import Any

import pygame

from raingym.arcade.play.match import Match, make_env
from raingym.arcade.play.modes import STORY, Mode
from raingym.arcade.play.saves import Story
from raingym.arcade.play.solo import Solo
from raingym.arcade.screens.match_screens import Confirm, Intro
from raingym.arcade.ui.lines import MIDDLE, Line, title
from raingym.arcade.ui.screen import Button, Host, Screen
from raingym.checks import counted
from raingym.engine.episode import MAX_SCORE
from raingym.games.raindrop import controls, look, picture, shop_picture
from raingym.games.raindrop.state import MOVES, UPGRADES
from raingym.games.raindrop.story import MAX_START_MONEY
from raingym.render.canvas import Box, Canvas
from raingym.render.hud import GOLD, PALE


def open_solo(host: Host, mode: Mode) -> None:
    """Only Story as the menu offers it is the saved one. At any other settings it is the id's own campaign."""
    is_saved = mode is STORY and not host.defaults and not host.chosen_for(mode)
    (SavedStory if is_saved else Solo).open(host, mode)


class SavedStory(Solo):
    """It has no last game, so each of its games is an episode that starts from the save."""

    @classmethod
    def keywords_for(cls, host: Host, mode: Mode) -> Mapping[str, Any]:
        return {**super().keywords_for(host, mode), "games": 1}

    @property
    def story(self) -> Story:
        return self.host.save_file.save.story

    def next_match(self) -> None:
        super().next_match()
        self._money_at_start = int(self.match.presenter.scene.value(look.MONEY))

    def reset_options(self) -> dict[str, Any]:
        self.host.save_file.refresh()
        return {"money": self.story.money, "upgrades": dict(self.story.upgrades)}

    def save_progress(self) -> None:
        earned = int(self.match.presenter.scene.value(look.MONEY)) - self._money_at_start
        self.story.money = min(self.story.money + earned, MAX_START_MONEY)
        self.story.games = min(self.story.games + 1, MAX_SCORE)
        super().save_progress()

    def introduction(self) -> Screen:
        def ask() -> None:
            coins, upgrades = counted(self.story.money, "coin"), counted(sum(self.story.upgrades.values()), "upgrade")
            loss = f"You will lose {coins} and {upgrades}. Your best score stays."
            self.host.go_to(Confirm(intro, "Start a new story?", loss, "Start over", self._start_over))

        buttons = [self._shop_button(), Button("New story", ask, (pygame.K_n,), "N")]
        intro = Intro(self, [title(f"Story: Game {self.story.games + 1:,}")], buttons)
        return intro

    def result(self) -> Screen:
        money = Line(f"You have {counted(self.story.money, 'coin')} for the shop.", paint=GOLD)
        return self.result_card([*self.outcome_lines(), money], [self._shop_button()])

    def _start_over(self) -> None:
        self.host.save_file.refresh()
        self.host.save_file.save.story = Story()
        self.host.save_file.store()
        self.open(self.host, self.mode)

    def _shop_button(self) -> Button:
        return Button("Shop", lambda: self.host.go_to(Shop(self)), (pygame.K_s,), "S")


class Shop(Screen):
    """An env that has been reset into its shop, so that prices and purchases are the game's own."""

    has_focus = True

    def __init__(self, series: SavedStory) -> None:
        series.finish()
        env = make_env(series.mode.env_id, series.keywords)
        self._series, self._on_show = series, series.reset_options()
        env.reset(options={**self._on_show, "in_shop": True})
        self.match = Match(env)
        cards = zip(shop_picture.WARES, controls.BUY_KEYS, shop_picture.CARDS, strict=True)
        buttons = [
            Button(ware.title, functools.partial(self.buy, upgrade), (key,), box=card)
            for upgrade, (ware, key, card) in enumerate(cards)
        ]
        buttons += [
            Button("Next game", series.play_again, (pygame.K_SPACE,), "Space", Box(135, 470, 180, 50)),
            Button("Menu", series.host.open_menu, note="Esc", box=Box(325, 470, 180, 50)),
        ]
        super().__init__(series.host, buttons)
        self.focus = len(UPGRADES)

    def buy(self, upgrade: int) -> None:
        if self._series.reset_options() != self._on_show:
            self.host.go_to(Shop(self._series))
            self.host.notices.note("The story has moved on in another window")
            return
        if not self.match.core.action_masks()[0, MOVES + upgrade]:
            self.host.speaker.play("refuse")
            return
        self.match.step(MOVES + upgrade)
        self.match.catch_up()
        scene, story = self.match.presenter.scene, self.host.save_file.save.story
        story.money = int(scene.value(look.MONEY))
        story.upgrades[UPGRADES[upgrade]] = int(scene.one(look.FIRST_UPGRADE + upgrade).vx)
        self.host.save_file.store()
        self._on_show = self._series.reset_options()
        self.host.speaker.play("buy")

    def press(self, button: Button) -> None:
        button.act()

    def draw(self, canvas: Canvas) -> None:
        scene = self.match.presenter.scene
        picture.draw_weather(canvas, scene)
        shop_picture.draw_wares(canvas, scene, self.match.settings, self.highlighted)
        for place, button in enumerate(self.buttons[len(UPGRADES) :], len(UPGRADES)):
            button.draw(canvas, place == self.highlighted)
        canvas.text("Click an upgrade to buy it, or press its number.", MIDDLE, 540, 13, PALE)
