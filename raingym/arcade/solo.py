"""Playing alone, for a best score."""

from collections.abc import Mapping
from typing import Any

import pygame

from raingym import games
from raingym.arcade.flood import FloodShow
from raingym.arcade.lines import Line, Row, title
from raingym.arcade.match import warm_up
from raingym.arcade.modes import Mode, show_of
from raingym.arcade.raindrop import RaindropShow
from raingym.arcade.screen import ENTER, Button, Host, Screen
from raingym.arcade.screens import Intro, Result, resume
from raingym.arcade.series import Series, best_name
from raingym.render.canvas import WHITE

RETURN_TO_MENU = "Game Over, Press 'ENTER' to return to menu"


class Solo(Series):
    def __init__(self, host: Host, mode: Mode) -> None:
        super().__init__(host, mode, self.keywords_for(host, mode), self.best_name_for(host, mode))
        self.next_match()

    @classmethod
    def open(cls, host: Host, mode: Mode) -> None:
        def work() -> None:
            warm_up(mode.env_id, cls.keywords_for(host, mode))

        host.load(mode.label, work, lambda _: cls(host, mode).introduction())

    @classmethod
    def keywords_for(cls, host: Host, mode: Mode) -> Mapping[str, Any]:
        game, chosen = games.load(mode.env_id), host.visit.chosen.get(mode.name, {})
        comforts = show_of(game).comforts(game, chosen, host.file.save.settings.flood_agent_speed)
        drawn = {*(chosen.get("randomize") or ()), *(game.splits if chosen.get("split") else ())}
        comforts = {name: value for name, value in comforts.items() if name not in drawn and not host.visit.defaults}
        return {**comforts, **mode.settings, **chosen}

    @staticmethod
    def best_name_for(host: Host, mode: Mode) -> str:
        visit = host.visit
        is_slow = host.file.save.settings.flood_agent_speed and not visit.defaults
        try:
            is_slow = is_slow and show_of(games.load(mode.env_id)) is FloodShow
        except Exception:  # the menu asks this of a user's broken game too, which says so when it is opened
            is_slow = False
        return best_name(mode, visit.chosen.get(mode.name, {}), visit.defaults) + " agent speed" * is_slow

    def next_match(self) -> None:
        self.finish()
        self.deal(self.host.visit.shelf.record, self.host.visit.seed, self.reset_options())

    def play_again(self) -> None:
        self.next_match()
        resume(self)

    def reset_options(self) -> dict[str, Any]:
        return {}

    def keep(self) -> None:
        super().keep()
        if self.host.visit.seed is not None:
            self.host.visit.seed += 1

    def introduction(self) -> Screen:
        show, visit = self.match.show, self.host.visit
        is_fixed = visit.defaults or not {"max_speed", "randomize", "split"}.isdisjoint(
            visit.chosen.get(self.mode.name, ())
        )
        buttons = []
        if isinstance(show, FloodShow) and self.match.core.continuous and not is_fixed:
            other = "Agents' speed" if show.is_the_mouse else "Mouse speed"
            buttons.append(Button(other, self._switch_speed, (pygame.K_t,), "T switches to it"))
        return Intro(self, [title(self.mode.label)], buttons)

    def result(self) -> Screen:
        return self.result_card(self.outcome_lines(), [])

    def result_card(self, lines: list[Row], buttons: list[Button]) -> Screen:
        lines = [*lines, self.best_line()]
        if isinstance(self.match.show, RaindropShow):
            lines += [Line(), Line(RETURN_TO_MENU, 18, WHITE)]
        again = Button("Play again", self.play_again, (pygame.K_SPACE,), "Space")
        self.sound_outcome()
        return Result(self, lines, [*buttons, again, Button("Menu", self.host.open_menu, ENTER, "Enter")])

    def _switch_speed(self) -> None:
        self.host.file.switch("flood_agent_speed")
        self.open(self.host, self.mode)
