"""The menu, and its grid of games, which Versus and Watch show again."""

import functools
from collections.abc import Callable, Sequence

from raingym import games
from raingym.arcade.card import Card
from raingym.arcade.lines import MIDDLE, fitting, title
from raingym.arcade.lists import LAST_ROW, AgentList, InRain, Listing, ReplayList, SettingsList
from raingym.arcade.loading import draw_logo
from raingym.arcade.medals import metal_of
from raingym.arcade.modes import COLUMNS, Mode, other_modes
from raingym.arcade.rain import Rain
from raingym.arcade.screen import ENTER, Button, Host, Screen
from raingym.arcade.solo import Solo
from raingym.arcade.story import open_alone
from raingym.arcade.versus import open_versus
from raingym.arcade.watch import open_watch
from raingym.render.canvas import LEFT, WHITE, Box, Canvas
from raingym.render.hud import GOLD

COLUMN_STRIDE, BUTTON_WIDTH, ROW_STRIDE, FIRST_ROW = 202, 190, 56, 178
HINT_Y, ACTIVITY_ROW = 414, 436


class Grid(InRain):
    """A button for each mode, in its game's column, and a row of other buttons at the foot."""

    def lay_out(self, offers: Callable[[Mode], bool], foot: Sequence[Button]) -> None:
        self._hints: dict[int | None, str] = {}
        for across, column in enumerate(COLUMNS):
            for down, mode in enumerate(filter(offers, column.modes)):
                box = Box(_column_x(across) - BUTTON_WIDTH / 2, FIRST_ROW + ROW_STRIDE * down, BUTTON_WIDTH, 48)
                self.add(self.button_for(mode)._replace(box=box), mode.summary or games.load(mode.env_id).summary)
        if others := other_modes():
            more = functools.partial(Listing, self, "More games", "Those that you have registered.", others)
            foot = [Button("More games", lambda: self.host.go_to(more(self.button_for))), *foot]
        for place, button in enumerate(foot):
            self.add(button._replace(box=Box(MIDDLE + 142 * (place - len(foot) / 2) + 6, LAST_ROW, 130, 42)))

    def add(self, button: Button, hint: str = "") -> None:
        if hint:
            self._hints[len(self.buttons)] = hint
        self.buttons.append(button)

    def button_for(self, mode: Mode) -> Button:
        beaten = None if mode.twist else self.host.file.save.beaten.get(mode.env_id)
        notes = [*self.notes_on(mode), *([f"Beat {beaten}"] if beaten else [])]
        act = functools.partial(self.choose, mode)
        return Button(mode.label, act, note=",  ".join(notes), metal=metal_of(mode.env_id, beaten))

    def notes_on(self, mode: Mode) -> list[str]:
        return []

    def choose(self, mode: Mode) -> None:
        raise NotImplementedError

    def draw(self, canvas: Canvas) -> None:
        super().draw(canvas)
        for across, column in enumerate(COLUMNS):
            left = _column_x(across) - (canvas.width_of(column.title, 18) + 28) / 2
            canvas.sprite(column.icon, left + 10, FIRST_ROW - 20, 10)
            canvas.text(column.title, left + 28, FIRST_ROW - 20, 18, GOLD, LEFT)
        hint = self._hints.get(self.lit, "Choose with the mouse, or with the arrow keys and Enter.")
        canvas.text(hint, MIDDLE, HINT_Y, fitting(canvas, hint, 14, 620), WHITE)


class Menu(Grid):
    def __init__(self, host: Host, rain: Rain) -> None:
        super().__init__(host, rain)
        foot = [Button("Settings", lambda: host.go_to(SettingsList(self))), Button("Quit", host.quit)]
        self.lay_out(lambda mode: True, foot)
        activities: list[tuple[str, str, Callable[[InRain], Screen]]] = [
            ("Versus", "Play the same episode as an agent, side by side, for a medal.", VersusGrid),
            ("Watch", "See an agent play, and take over from it.", WatchGrid),
            ("Replays", "See a recent game again, and take over at any moment.", ReplayList),
        ]
        for across, (label, hint, screen) in enumerate(activities):
            box = Box(_column_x(across) - BUTTON_WIDTH / 2, ACTIVITY_ROW, BUTTON_WIDTH, 48)
            self.add(Button(label, functools.partial(self._open, screen), box=box), hint)

    def notes_on(self, mode: Mode) -> list[str]:
        best = self.host.file.save.best.get(Solo.best_name_for(self.host, mode))
        return [f"Best {best:,}"] if best else []

    def choose(self, mode: Mode) -> None:
        open_alone(self.host, mode)

    def back(self) -> None:
        self.host.go_to(QuitCard(self))

    def draw(self, canvas: Canvas) -> None:
        super().draw(canvas)
        draw_logo(canvas)

    def _open(self, screen: Callable[[InRain], Screen]) -> None:
        self.host.go_to(screen(self))


class AgentsGrid(Grid):
    """A game, and then an agent for it. Agents play the ids as they are, so a mode with a twist is left out."""

    heading: str
    question: str
    begin: Callable[[Host, Mode, str], None]

    def __init__(self, menu: InRain) -> None:
        super().__init__(menu.host, menu.rain, menu)
        self.lay_out(lambda mode: not mode.twist, [Button("Back", self.back)])

    def choose(self, mode: Mode) -> None:
        """Finding the agents loads the game, and a user's may be slow to load, or broken."""
        find = functools.partial(self.host.visit.bench.agents.offered, mode.env_id)
        self.host.load(mode.label, find, functools.partial(AgentList, self, mode, self.question, self.begin))

    def draw(self, canvas: Canvas) -> None:
        super().draw(canvas)
        self.draw_heading(canvas, self.heading, "Choose a game.")


class VersusGrid(AgentsGrid):
    heading, question, begin = "Versus", "Whom will you play against?", staticmethod(open_versus)


class WatchGrid(AgentsGrid):
    heading, question, begin = "Watch", "Whom will you watch?", staticmethod(open_watch)


class QuitCard(Card):
    def __init__(self, menu: Menu) -> None:
        self.rain = menu.rain
        buttons = [Button("Quit", menu.host.quit, ENTER, "Enter"), Button("Stay", self.back, note="Esc")]
        super().__init__(menu.host, menu.rain.draw, [title("Leave the arcade?")], buttons)

    def tick(self) -> None:
        self.rain.tick()


def _column_x(column: int) -> float:
    return MIDDLE + COLUMN_STRIDE * (column - 1)
