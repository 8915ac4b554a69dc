"""Playing alone: for a best score, or in the saved story, with its shop between games."""

import functools
from collections.abc import Mapping
from typing import Any

from raingym import games
from raingym.arcade.games.flood import FloodPresenter
from raingym.arcade.games.raindrop import RaindropPresenter
from raingym.arcade.play.match import Match, make_env, warm_up
from raingym.arcade.play.modes import STORY, Mode, presenter_of
from raingym.arcade.play.saves import Story
from raingym.arcade.play.series import Series, best_name
from raingym.arcade.screens.match_screens import Confirm, Intro, Result, resume
from raingym.arcade.ui.lines import MIDDLE, Line, Row, title
from raingym.arcade.ui.screen import Button, Host, Screen, keyed
from raingym.checks import counted
from raingym.engine.episode import MAX_SCORE
from raingym.games.raindrop import controls, look, picture, shop_picture
from raingym.games.raindrop.state import MOVES, UPGRADES
from raingym.games.raindrop.story import MAX_START_MONEY
from raingym.render.canvas import WHITE, Box, Canvas
from raingym.render.hud import GOLD, PALE

RETURN_TO_MENU = "Game Over, Press 'ENTER' to return to menu"


def open_solo(host: Host, mode: Mode) -> None:
    """Only Story as the menu offers it is the saved one. At any other settings it is the id's own campaign."""
    is_saved = mode is STORY and not host.defaults and not host.chosen_for(mode)
    (SavedStory if is_saved else Solo).open(host, mode)


class Solo(Series):
    def __init__(self, host: Host, mode: Mode) -> None:
        super().__init__(host, mode, self.keywords_for(host, mode), self.best_name_for(host, mode))
        self.next_match()
        if not host.defaults:
            self.best_terms = ""
            if isinstance(presenter := self.match.presenter, FloodPresenter):
                self.best_terms = " at mouse speed" if presenter.has_mouse_speed else " at the agents' speed"

    @classmethod
    def open(cls, host: Host, mode: Mode) -> None:
        def work() -> None:
            warm_up(mode.env_id, cls.keywords_for(host, mode))

        host.load(mode.label, work, lambda _: cls(host, mode).introduction())

    @classmethod
    def keywords_for(cls, host: Host, mode: Mode) -> Mapping[str, Any]:
        game, chosen = games.load(mode.env_id), host.chosen_for(mode)
        preferred = presenter_of(game).human_settings(game, chosen, host.save_file.save.settings.flood_agent_speed)
        drawn = {*(chosen.get("randomize") or ()), *(game.splits if chosen.get("split") else ())}
        preferred = {name: value for name, value in preferred.items() if name not in drawn and not host.defaults}
        return {**preferred, **mode.settings, **chosen}

    @staticmethod
    def best_name_for(host: Host, mode: Mode) -> str:
        is_slow = host.save_file.save.settings.flood_agent_speed and not host.defaults
        try:
            is_slow = is_slow and games.load(mode.env_id).presenter == "flood"
        except Exception:  # the menu asks this of a user's broken game too, which says so when it is opened
            is_slow = False
        return best_name(mode, host.chosen_for(mode), host.defaults) + " agent speed" * is_slow

    def next_match(self) -> None:
        self.finish()  # first, since the seed and the options depend on it
        self.start_match(self.host.replay_store.record, self.host.seed, self.reset_options())

    def play_again(self) -> None:
        self.next_match()
        resume(self)

    def reset_options(self) -> dict[str, Any]:
        return {}

    def save_progress(self) -> None:
        super().save_progress()
        if self.host.seed is not None:
            self.host.seed += 1

    def introduction(self) -> Screen:
        presenter, chosen = self.match.presenter, self.host.chosen_for(self.mode)
        is_fixed = self.host.defaults or not {"max_speed", "randomize", "split"}.isdisjoint(chosen)
        buttons = []
        if isinstance(presenter, FloodPresenter) and self.match.core.continuous and not is_fixed:
            other = "Agents' speed" if presenter.has_mouse_speed else "Mouse speed"
            buttons.append(keyed(other, self._switch_speed, "T")._replace(note="T switches to it"))
        return Intro(self, [title(self.mode.label)], lambda: resume(self), *buttons)

    def result(self, *more: Button) -> Screen:
        lines = [*self.outcome_lines(), self.best_line()]
        if isinstance(self.match.presenter, RaindropPresenter):
            lines += [Line(), Line(RETURN_TO_MENU, 18, WHITE)]
        again = keyed("Play again", self.play_again, "Space")
        self.play_outcome_sound()
        return Result(self, lines, [*more, again, keyed("Menu", self.host.open_menu, "Enter")])

    def _switch_speed(self) -> None:
        self.host.save_file.switch("flood_agent_speed")
        self.open(self.host, self.mode)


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

        heading = title(f"Story: Game {self.story.games + 1:,}")
        intro = Intro(self, [heading], lambda: resume(self), self._shop_button(), keyed("New story", ask, "N"))
        return intro

    def outcome_lines(self) -> list[Row]:
        money = Line(f"You have {counted(self.story.money, 'coin')} for the shop.", paint=GOLD)
        return [*super().outcome_lines(), money]

    def result(self, *more: Button) -> Screen:
        return super().result(self._shop_button(), *more)

    def _start_over(self) -> None:
        self.host.save_file.refresh()
        self.host.save_file.save.story = Story()
        self.host.save_file.store()
        self.open(self.host, self.mode)

    def _shop_button(self) -> Button:
        return keyed("Shop", lambda: self.host.go_to(Shop(self)), "S")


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
            keyed("Next game", series.play_again, "Space", Box(135, 470, 180, 50)),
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
        scene, story = self.match.presenter.scene, self._series.story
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
