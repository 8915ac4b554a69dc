"""The menu, and its grid of games, which Versus and Watch show again."""

import functools
from collections.abc import Callable, Sequence

from raingym import games
from raingym.arcade.play.modes import COLUMNS, Mode, describe, other_modes
from raingym.arcade.play.solo import Solo, open_solo
from raingym.arcade.play.versus import open_versus
from raingym.arcade.screens.lists import LAST_ROW, Listing, MenuScreen, ReplayList, SettingsList
from raingym.arcade.screens.loading import draw_logo
from raingym.arcade.screens.menu_background import MenuBackground
from raingym.arcade.screens.watch import open_watch
from raingym.arcade.ui.card import Card
from raingym.arcade.ui.lines import MIDDLE, fit_font_size, title
from raingym.arcade.ui.medals import medal_colour_of
from raingym.arcade.ui.screen import Button, Host, keyed
from raingym.evaluation.protocol import ladder
from raingym.policies.agents import short_name
from raingym.render.canvas import LEFT, WHITE, Box, Canvas
from raingym.render.hud import GOLD

COLUMN_STRIDE, BUTTON_WIDTH, ROW_STRIDE, FIRST_ROW = 202, 190, 56, 178
HINT_Y, ACTIVITY_ROW = 414, 436
HOW_TO_CHOOSE = "Choose with the mouse, or with the arrow keys and Enter."


class Grid(MenuScreen):
    """A button for each mode, in its game's column, and a row of other buttons at the foot."""

    def lay_out(self, offers: Callable[[Mode], bool], foot: Sequence[Button]) -> None:
        for across, column in enumerate(COLUMNS):
            for down, mode in enumerate(filter(offers, column.modes)):
                box, hint = _box(across, FIRST_ROW + ROW_STRIDE * down), mode.summary or games.load(mode.env_id).summary
                self.buttons.append(self.button_for(mode)._replace(box=box, hint=hint))
        if others := other_modes():
            more = functools.partial(Listing, self, "More games", "Those that you have registered.", others)
            foot = [Button("More games", lambda: self.host.go_to(more(self.button_for))), *foot]
        for place, button in enumerate(foot):
            self.buttons.append(button._replace(box=Box(MIDDLE + 142 * (place - len(foot) / 2) + 6, LAST_ROW, 130, 42)))

    def button_for(self, mode: Mode) -> Button:
        beaten = None if mode.suffix else self.host.save_file.save.beaten.get(mode.env_id)
        notes = [*self.notes_on(mode), *([f"Beat {beaten}"] if beaten else [])]
        act = functools.partial(self.choose, mode)
        return Button(mode.label, act, note=",  ".join(notes), medal_colour=medal_colour_of(mode.env_id, beaten))

    def notes_on(self, mode: Mode) -> list[str]:
        return []

    def choose(self, mode: Mode) -> None:
        raise NotImplementedError

    def draw(self, canvas: Canvas) -> None:
        super().draw(canvas)
        for across, column in enumerate(COLUMNS):
            left = _box(across, FIRST_ROW).centre[0] - (canvas.width_of(column.title, 18) + 28) / 2
            canvas.sprite(column.icon, left + 10, FIRST_ROW - 20, 10)
            canvas.text(column.title, left + 28, FIRST_ROW - 20, 18, GOLD, LEFT)
        hint = (self.highlighted is not None and self.buttons[self.highlighted].hint) or HOW_TO_CHOOSE
        canvas.text(hint, MIDDLE, HINT_Y, fit_font_size(canvas, hint, 14, 620), WHITE)


class Menu(Grid):
    def __init__(self, host: Host, background: MenuBackground, focus: int) -> None:
        super().__init__(host, background)
        self.focus = focus
        foot = [Button("Settings", lambda: host.go_to(SettingsList(self))), Button("Quit", host.quit)]
        self.lay_out(lambda mode: True, foot)
        versus = functools.partial(AgentsGrid, self, "Versus", "Whom will you play against?", open_versus)
        watch = functools.partial(AgentsGrid, self, "Watch", "Whom will you watch?", open_watch)
        activities = (
            ("Versus", lambda: host.go_to(versus()), "Play the same episode as an agent, side by side, for a medal."),
            ("Watch", lambda: host.go_to(watch()), "See an agent play, and take over from it."),
            ("Replays", lambda: host.go_to(ReplayList(self)), "See a recent game again, and take over at any moment."),
        )
        for across, (label, act, hint) in enumerate(activities):
            self.buttons.append(Button(label, act, box=_box(across, ACTIVITY_ROW), hint=hint))

    def notes_on(self, mode: Mode) -> list[str]:
        best = self.host.save_file.save.best.get(Solo.best_name_for(self.host, mode))
        return [f"Best {best:,}"] if best else []

    def choose(self, mode: Mode) -> None:
        open_solo(self.host, mode)

    def back(self) -> None:
        self.host.go_to(QuitCard(self))

    def draw(self, canvas: Canvas) -> None:
        super().draw(canvas)
        draw_logo(canvas)


class AgentsGrid(Grid):
    """A game, and then an agent for it. Agents play the ids as they are, so a mode with a twist is left out."""

    hint = "Choose a game."

    def __init__(self, menu: Menu, heading: str, question: str, begin: Callable[[Host, Mode, str], None]) -> None:
        super().__init__(menu.host, menu.background, menu)
        self.heading, self.question, self.begin = heading, question, begin
        self.lay_out(lambda mode: not mode.suffix, [Button("Back", self.back)])

    def choose(self, mode: Mode) -> None:
        """Finding the agents loads the game, and a user's may be slow to load, or broken."""
        find = functools.partial(self.host.agent_process.agents.offered, mode.env_id)
        button = functools.partial(self._agent_button, mode)
        self.host.load(mode.label, find, lambda agents: Listing(self, mode.label, self.question, agents, button))

    def _agent_button(self, mode: Mode, agent: str) -> Button:
        scores, beaten = ladder(mode.env_id), self.host.save_file.save.beaten.get(mode.env_id, "")
        note = describe(agent) + (f". Its mean score is {scores[agent]:,.1f}" if agent in scores else "")
        medal = medal_colour_of(mode.env_id, agent) if scores.get(agent) == scores.get(beaten) else None
        act = functools.partial(self.begin, self.host, mode, agent)
        return Button(short_name(agent), act, note=note, medal_colour=medal)


class QuitCard(MenuScreen, Card):
    has_focus = False

    def __init__(self, menu: Menu) -> None:
        super().__init__(menu.host, menu.background, menu)
        buttons = [keyed("Quit", menu.host.quit, "Enter"), Button("Stay", self.back, note="Esc")]
        self.lay_out([title("Leave the arcade?")], buttons)


def _box(column: int, top: float) -> Box:
    return Box(MIDDLE + COLUMN_STRIDE * (column - 1) - BUTTON_WIDTH / 2, top, BUTTON_WIDTH, 48)
