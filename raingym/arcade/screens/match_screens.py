"""The screens of a match, in the order that a player meets them."""

import math
from collections.abc import Sequence

import pygame

from raingym.arcade.games.flood import GRAB_RADIUS, FloodPresenter
from raingym.arcade.play.series import Series
from raingym.arcade.ui.card import Card
from raingym.arcade.ui.lines import MIDDLE, Line, Row, title
from raingym.arcade.ui.screen import FAINT, Bar, Button, Screen
from raingym.engine.episode import FIELD
from raingym.games.flood import art
from raingym.render import hud
from raingym.render.canvas import Box, Canvas
from raingym.render.hands import ARROW_KEYS, CONFIRM_KEYS
from raingym.render.sprites import Point

COMMON_KEYS = "P pauses     R ends the game     M mutes     F11 fills the screen"
INPUT_DELAY = 20  # for this long a card that comes unasked ignores clicks and Space, which were meant for the game
COVER = (22, 30, 54)


def resume(series: Series) -> None:
    presenter = series.match.presenter
    series.host.go_to(Ready(series, presenter) if isinstance(presenter, FloodPresenter) else Play(series))


def end(series: Series) -> None:
    series.finish()
    series.host.go_to(series.result())


class SeriesScreen(Screen):
    """What all of a match's screens pass on to its series."""

    def __init__(self, series: Series) -> None:
        super().__init__(series.host)
        self.series, self.tune = series, series.match.presenter.tune

    def leave(self) -> None:
        self.series.close()

    def tick(self) -> None:
        self.series.tick(is_playing=False)

    def bars(self) -> Sequence[Bar]:
        return self.series.bars()

    def draw_second_field(self, canvas: Canvas) -> None:
        self.series.draw_second_field(canvas)

    def draw_paused(self, canvas: Canvas) -> None:
        """The field while time stands still."""
        if self.series.hides_field:
            canvas.fill(COVER)
        else:
            self.series.match.presenter.draw(canvas)

    def interrupt(self, key: int) -> bool:
        """Answer a key that stops a game under way, and say whether it was one."""
        if key == pygame.K_p or (self.series.is_test and key in (pygame.K_r, pygame.K_ESCAPE)):
            self.host.go_to(Pause(self.series))
        elif key == pygame.K_r:
            end(self.series)
        else:
            return False
        return True


class MatchCard(SeriesScreen, Card):
    """A card in front of a match that stands still."""

    def __init__(
        self, series: Series, lines: Sequence[Row], buttons: Sequence[Button], is_sudden: bool = False
    ) -> None:
        avoid = series.match.presenter.point_to_keep_visible() if is_sudden and not series.hides_field else None
        super().__init__(series)
        self.lay_out(self.draw_paused, lines, buttons, avoid)
        self.input_delay = INPUT_DELAY if is_sudden else 0

    def tick(self) -> None:
        super().tick()
        self.input_delay = max(self.input_delay - 1, 0)

    def click(self, point: Point) -> None:
        if not self.input_delay:
            super().click(point)

    def key(self, key: int) -> None:
        if not (self.input_delay and key == pygame.K_SPACE):
            super().key(key)


class Intro(MatchCard):
    def __init__(self, series: Series, heading: Sequence[Row], more: Sequence[Button] = ()) -> None:
        lines = [*heading, *series.match.presenter.introduction(), Line(), Line(COMMON_KEYS, 13, FAINT)]
        if series.old_best:
            lines.insert(1, Line(f"Best {series.old_best:,}", 14, hud.GREEN))
        start = Button("Start", lambda: resume(series), CONFIRM_KEYS, "Space")
        super().__init__(series, lines, [start, *more, Button(series.exit_label, series.host.open_menu, note="Esc")])


class FieldScreen(SeriesScreen):
    """The field itself."""

    is_paused = False

    def key(self, key: int) -> None:
        if not self.interrupt(key):
            super().key(key)


class Ready(FieldScreen):
    """Flood waits here until the mouse is on the marker."""

    def __init__(self, series: Series, presenter: FloodPresenter) -> None:
        super().__init__(series)
        self.presenter, self.frames = presenter, 0

    def click(self, point: Point) -> None:
        if self.presenter.grab(point):
            self.host.go_to(Play(self.series))

    def key(self, key: int) -> None:
        if key in ARROW_KEYS:
            self.presenter.take_control(self.host.hands)
            self.host.go_to(Play(self.series))
        else:
            super().key(key)

    def tick(self) -> None:
        super().tick()
        self.frames += 1

    def draw(self, canvas: Canvas) -> None:
        self.draw_paused(canvas)
        x, y = self.presenter.marker
        canvas.sprite(art.marker, x, y, 9)
        canvas.disc(x, y, GRAB_RADIUS + 5 + 3 * math.sin(self.frames / 8), art.MARKER, 3)
        box = Box(MIDDLE - 130, FIELD - 64 if y < 0.6 * FIELD else 46, 260, 56)  # far from what the marker meets first
        canvas.panel(box, hud.INK, 12)
        verb = "go on" if self.series.match.actions else "start"
        canvas.text(f"Click your marker to {verb}", MIDDLE, box.top + 19, 17)
        canvas.text("or press an arrow key", MIDDLE, box.top + 40, 13)
        if not self.series.hides_field:
            self.presenter.mark_new_puddles(canvas)


class Play(FieldScreen):
    @property
    def shows_cursor(self) -> bool:
        return self.series.match.presenter.shows_cursor

    def lose_focus(self) -> None:
        self.host.go_to(Pause(self.series))

    def tick(self) -> None:
        match = self.series.match
        banner = match.play(self.host.hands)
        self.series.tick(is_playing=not match.presenter.awaits_choice)
        if match.is_over:
            end(self.series)
        elif banner:
            self.host.go_to(Banner(self.series, banner))

    def draw(self, canvas: Canvas) -> None:
        self.series.match.presenter.draw_in_play(canvas)


class Pause(MatchCard):
    def __init__(self, series: Series) -> None:
        buttons = [
            Button("Go on", lambda: resume(series), (pygame.K_p, *CONFIRM_KEYS), "P"),
            Button("End the game", lambda: end(series), (pygame.K_r,), "R"),
            Button(series.exit_label, series.host.open_menu, note="Esc"),
        ]
        warning = [Line("An episode that you leave is recorded as unfinished.")] * series.is_test
        super().__init__(series, [title("Paused"), *warning], buttons, is_sudden=True)


class Banner(MatchCard):
    """Between two levels."""

    def __init__(self, series: Series, lines: Sequence[Line]) -> None:
        buttons = [Button("Go on", lambda: resume(series), CONFIRM_KEYS, "Space, or click anywhere")]
        super().__init__(series, lines, buttons, is_sudden=True)

    def click(self, point: Point) -> None:
        if not self.input_delay:
            self.press(self.buttons[0])

    def key(self, key: int) -> None:
        if not self.interrupt(key):
            super().key(key)


class Result(MatchCard):
    def __init__(self, series: Series, lines: Sequence[Row], buttons: Sequence[Button]) -> None:
        super().__init__(series, lines, buttons, is_sudden=True)
