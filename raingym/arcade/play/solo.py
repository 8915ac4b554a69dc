"""Playing alone, for a best score."""

from collections.abc import Mapping
from typing import Any

import pygame

from raingym import games
from raingym.arcade.games.flood import FloodPresenter
from raingym.arcade.games.raindrop import RaindropPresenter
from raingym.arcade.play.match import warm_up
from raingym.arcade.play.modes import Mode, presenter_of
from raingym.arcade.play.series import Series, best_name
from raingym.arcade.screens.match_screens import Intro, Result, resume
from raingym.arcade.ui.lines import Line, Row, title
from raingym.arcade.ui.screen import ENTER, Button, Host, Screen
from raingym.render.canvas import WHITE

RETURN_TO_MENU = "Game Over, Press 'ENTER' to return to menu"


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
            buttons.append(Button(other, self._switch_speed, (pygame.K_t,), "T switches to it"))
        return Intro(self, [title(self.mode.label)], buttons)

    def result(self) -> Screen:
        return self.result_card(self.outcome_lines(), [])

    def result_card(self, lines: list[Row], buttons: list[Button]) -> Screen:
        lines = [*lines, self.best_line()]
        if isinstance(self.match.presenter, RaindropPresenter):
            lines += [Line(), Line(RETURN_TO_MENU, 18, WHITE)]
        again = Button("Play again", self.play_again, (pygame.K_SPACE,), "Space")
        self.play_outcome_sound()
        return Result(self, lines, [*buttons, again, Button("Menu", self.host.open_menu, ENTER, "Enter")])

    def _switch_speed(self) -> None:
        self.host.save_file.switch("flood_agent_speed")
        self.open(self.host, self.mode)
