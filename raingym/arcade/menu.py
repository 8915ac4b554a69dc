"""The screens in front of the rain: the menu and the settings. And the one that shows while a game compiles."""

import functools
import math
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

import pygame

from raingym import games
from raingym.arcade.modes import COLUMNS, MODES
from raingym.arcade.raindrop import MenuRain
from raingym.arcade.widgets import ENTER, FAINT, MIDDLE, Button, Card, Screen, title
from raingym.games.raindrop import art
from raingym.render.canvas import LEFT, WHITE, Box, Canvas
from raingym.render.hud import GOLD, PALE

if TYPE_CHECKING:
    from raingym.arcade.app import Arcade

COLUMN_STRIDE, BUTTON_WIDTH, ROW_STRIDE, FIRST_ROW = 202, 190, 62, 222
SETTINGS_ROW = 238
BACK = Box(MIDDLE - 65, 502, 130, 40)  # clear of the menu's Quit, which a double click would otherwise reach
QUIET_FRAMES = 15  # a game that loads from the cache is ready by then, and needs no word about compiling


class Menu(Screen):
    has_focus = True

    def __init__(self, arcade: "Arcade", rain: MenuRain) -> None:
        self.rain, buttons = rain, []
        for across, column in enumerate(COLUMNS):
            for down, mode in enumerate(column.modes):
                best = arcade.save.best.get(mode.match.best_name_of(arcade, mode))
                box = Box(_column_x(across) - BUTTON_WIDTH / 2, FIRST_ROW + ROW_STRIDE * down, BUTTON_WIDTH, 52)
                act = functools.partial(arcade.open_mode, mode)
                buttons.append(Button(mode.label, act, note=f"Best {best:,}" if best else "", box=box))
        buttons += [
            Button("Settings", lambda: arcade.show(SettingsScreen(arcade, rain)), box=Box(MIDDLE - 136, 460, 130, 40)),
            Button("Quit", arcade.quit, box=Box(MIDDLE + 6, 460, 130, 40)),
        ]
        super().__init__(arcade, buttons)
        self.focus = list(MODES.values()).index(arcade.last_mode) if arcade.last_mode else 0

    def back(self) -> None:
        self.arcade.show(QuitCard(self.arcade, self.rain))

    def tick(self) -> None:
        self.rain.tick(self.arcade.speaker)

    def draw(self, canvas: Canvas) -> None:
        self.rain.draw(canvas)
        draw_logo(canvas, 108)
        for across, column in enumerate(COLUMNS):
            left = _column_x(across) - (canvas.width_of(column.title, 18) + 28) / 2
            canvas.sprite(column.icon, left + 10, FIRST_ROW - 22, 10)
            canvas.text(column.title, left + 28, FIRST_ROW - 22, 18, GOLD, LEFT)
        super().draw(canvas)
        modes, lit = list(MODES.values()), self.lit
        if lit is not None and lit < len(modes):
            canvas.text(modes[lit].summary or games.load(modes[lit].env_id).summary, MIDDLE, 428, 14, WHITE)
        else:
            canvas.text("Choose with the mouse, or with the arrow keys and Enter.", MIDDLE, 428, 14, PALE)


class QuitCard(Card):
    def __init__(self, arcade: "Arcade", rain: MenuRain) -> None:
        self.rain = rain
        buttons = [Button("Quit", arcade.quit, ENTER, "Enter"), Button("Stay", arcade.open_menu, note="Esc")]
        super().__init__(arcade, rain.draw, [title("Leave the arcade?")], buttons)

    def tick(self) -> None:
        self.rain.tick(self.arcade.speaker)


class SettingsScreen(Screen):
    has_focus = True
    SWITCHES = (  # the setting, its label when false and when true, and a note
        ("muted", "Sound: on", "Sound: off", "M does this at any time"),
        ("music", "Music: off", "Music: on", "The tunes, apart from the sound effects"),
        ("soft_flash", "Lightning: full flash", "Lightning: soft flash", "A soft flash is easier on the eyes"),
        ("flood_agent_speed", "Flood: mouse speed", "Flood: agents' speed", "Each speed has its own best score"),
    )

    def __init__(self, arcade: "Arcade", rain: MenuRain) -> None:
        super().__init__(arcade)
        self.rain = rain
        self._label()

    def key(self, key: int) -> None:
        super().key(key)
        self._label()

    def tick(self) -> None:
        self.rain.tick(self.arcade.speaker)

    def draw(self, canvas: Canvas) -> None:
        self.rain.draw(canvas)
        canvas.text("Settings", MIDDLE, 170, 40, GOLD)
        super().draw(canvas)
        if not self.arcade.speaker.has_device:
            canvas.text("No audio device was found, so the arcade is silent.", MIDDLE, 214, 14, FAINT)

    def _label(self) -> None:
        settings = self.arcade.save.settings
        self.buttons = [
            Button(
                labels[getattr(settings, name)],
                functools.partial(self._switch, name),
                note=note,
                box=Box(MIDDLE - 160, SETTINGS_ROW + ROW_STRIDE * place, 320, 52),
            )
            for place, (name, *labels, note) in enumerate(self.SWITCHES)
        ]
        self.buttons.append(Button("Back", self.back, box=BACK))

    def _switch(self, name: str) -> None:
        self.arcade.switch(name)
        self._label()


class Loading(Screen):
    """Waits for work in another thread, and then hands its result to `then`."""

    tune = None

    def __init__(
        self, arcade: "Arcade", name: str, work: Future[Any], then: Callable[[Any], None], back: Callable[[], None]
    ) -> None:
        super().__init__(arcade, [Button("Cancel", back, (pygame.K_ESCAPE,), "Esc", Box(MIDDLE - 65, 450, 130, 50))])
        self.name, self.work, self.then = name, work, then
        self.frames = 0
        self.tune = arcade.screen.tune

    def tick(self) -> None:
        self.frames += 1
        if self.work.done():
            self.then(self.work.result())

    def click(self, point: tuple[float, float]) -> None:
        if self.frames >= QUIET_FRAMES:
            super().click(point)

    def draw(self, canvas: Canvas) -> None:
        canvas.backdrop(art.night)
        draw_logo(canvas, 108)
        if self.frames >= QUIET_FRAMES:
            for place in (-1, 0, 1):
                bounce = abs(math.sin(self.frames / 12 - place * 0.6))
                canvas.sprite(art.drop, MIDDLE + 36 * place, 290 - 34 * bounce, 9)
            canvas.text(f"Getting {self.name} ready", MIDDLE, 346, 24)
            canvas.text("Compiling takes a while, but only the first time.", MIDDLE, 384, 14, PALE)
            super().draw(canvas)


def draw_logo(canvas: Canvas, y: float) -> None:
    canvas.text("raingym", MIDDLE + 3, y + 4, 76, (6, 10, 26, 170))
    canvas.text("raingym", MIDDLE, y, 76, (214, 236, 255))


def _column_x(column: int) -> float:
    return MIDDLE + COLUMN_STRIDE * (column - 1)
