"""The screens of a match, in the order that a player meets them."""

from collections.abc import Callable, Sequence

import pygame

from raingym.arcade.games.flood import FloodPresenter
from raingym.arcade.play.series import Series
from raingym.arcade.ui.card import Card
from raingym.arcade.ui.lines import MIDDLE, Line, Row, paragraph, title
from raingym.arcade.ui.screen import FAINT, Bar, Button, Screen, keyed
from raingym.engine.episode import FIELD
from raingym.render import hud
from raingym.render.canvas import Box, Canvas
from raingym.render.hands import ARROW_KEYS, CONFIRM_KEYS
from raingym.render.sprites import Point

OTHER_KEYS = "     M mutes     F11 fills the screen"
COUNTDOWN, BEAT = 3, 40  # numbers, and the frames that each shows for
COVER = (22, 30, 54)


def resume(series: Series) -> None:
    series.host.go_to(first_screen(series))


def first_screen(series: Series, counts_down: bool = False) -> Screen:
    """The screen on which a game starts, or goes on after a pause. A field that has been hidden needs a countdown."""
    presenter = series.match.presenter
    if isinstance(presenter, FloodPresenter):
        return Ready(series, presenter)
    return Countdown(series) if counts_down or series.hides_field else Play(series)


def end(series: Series) -> None:
    series.finish()
    series.match.show_by_day()
    series.host.go_to(series.result())


class SeriesScreen(Screen):
    """What all of a match's screens pass on to its series."""

    def __init__(self, series: Series) -> None:
        super().__init__(series.host)
        self.series, self.tune = series, series.match.presenter.tune

    def back(self) -> None:
        self.series.exit(self.host.open_menu)

    def close_window(self) -> None:
        self.series.exit(self.host.quit)

    def leave(self) -> None:
        self.series.close()

    def tick(self) -> None:
        self.series.tick(is_playing=False)

    def bars(self) -> Sequence[Bar]:
        return self.series.bars()

    def draw_paused(self, canvas: Canvas) -> None:
        """The field while time stands still. Drawing a hidden one too makes its sprites before they are needed."""
        self.series.match.presenter.draw(canvas)
        if self.series.hides_field:
            canvas.fill(COVER)


class UnderWay(SeriesScreen):
    """A game under way, which a key can pause or end."""

    is_paused = False

    def key(self, key: int) -> None:
        series = self.series
        if key == pygame.K_p or (key == pygame.K_ESCAPE and series.is_timed) or (key == pygame.K_r and series.is_test):
            self.pause()
        elif key == pygame.K_r:
            end(series)
        else:
            super().key(key)

    def pause(self) -> None:
        self.host.go_to(Pause(self.series))


class MatchCard(SeriesScreen, Card):
    """A card in front of a match that stands still."""

    def __init__(self, series: Series, lines: Sequence[Row], buttons: Sequence[Button]) -> None:
        super().__init__(series)
        avoid = series.match.presenter.point_to_keep_visible() if self.is_sudden and not series.hides_field else None
        self.lay_out(lines, buttons, avoid)

    def draw(self, canvas: Canvas) -> None:
        self.draw_paused(canvas)
        super().draw(canvas)


class Intro(MatchCard):
    def __init__(self, series: Series, heading: Sequence[Row], start: Callable[[], None], *more: Button) -> None:
        keys = ("P or Esc pauses" if series.is_timed else "P pauses     R ends the game") + OTHER_KEYS
        lines = [*heading, *series.match.presenter.introduction(), Line(), Line(keys, 13, FAINT)]
        if series.old_best:
            lines.insert(1, series.best_line()._replace(size=14, paint=hud.GREEN))
        leave = Button(series.exit_label, self.back, note="Esc")
        super().__init__(series, lines, [Button("Start", start, CONFIRM_KEYS, "Space"), *more, leave])


class Ready(UnderWay):
    """Flood waits here until the mouse is on the marker."""

    def __init__(self, series: Series, presenter: FloodPresenter) -> None:
        super().__init__(series)
        self.presenter, self.frames = presenter, 0

    def click(self, point: Point) -> None:
        if self.presenter.grab(point):
            self._start()

    def key(self, key: int) -> None:
        if key in ARROW_KEYS:
            self.presenter.take_control(self.host.hands)
            self._start()
        else:
            super().key(key)

    def tick(self) -> None:
        super().tick()
        self.frames += 1

    def draw(self, canvas: Canvas) -> None:
        self.draw_paused(canvas)
        y = self.presenter.marker[1]
        self.presenter.draw_handle(canvas, self.frames)
        box = Box(MIDDLE - 130, FIELD - 64 if y < 0.6 * FIELD else 46, 260, 56)  # far from what the marker meets first
        canvas.panel(box, hud.INK, 12)
        verb = "go on" if self.series.match.actions else "start"
        canvas.text(f"Click your marker to {verb}", MIDDLE, box.top + 19, 17)
        canvas.text("or press an arrow key", MIDDLE, box.top + 40, 13)
        if not self.series.hides_field:
            self.presenter.mark_new_puddles(canvas)

    def _start(self) -> None:
        self.host.go_to(Countdown(self.series) if self.series.hides_field else Play(self.series))


class Countdown(UnderWay):
    frames = 0
    lose_focus = UnderWay.pause

    def tick(self) -> None:
        super().tick()
        if self.frames == COUNTDOWN * BEAT:
            presenter, play = self.series.match.presenter, Play(self.series)
            if isinstance(presenter, FloodPresenter) and presenter.has_mouse_speed:
                presenter.take_control(self.host.hands)  # or the marker would jump to a mouse that has strayed
            self.host.go_to(play)
            play.tick()  # so that a field is never seen without a step to record
        elif self.frames % BEAT == 0:
            self.host.speaker.play("move")
        self.frames += 1

    def draw(self, canvas: Canvas) -> None:
        self.draw_paused(canvas)
        presenter, y = self.series.match.presenter, MIDDLE
        if isinstance(presenter, FloodPresenter):
            presenter.draw_handle(canvas, self.frames)
            y = presenter.marker[1] + (-120 if presenter.marker[1] > 200 else 90)
            if presenter.is_night and not self.series.match.actions:
                canvas.text("Lightning is about to show the field for a moment.", MIDDLE, y + 62, 17)
        canvas.text(str(max(COUNTDOWN - self.frames // BEAT, 1)), MIDDLE, y, 84, hud.GOLD)


class Play(UnderWay):
    lose_focus = UnderWay.pause

    @property
    def is_sudden(self) -> bool:
        return self.series.match.presenter.awaits_choice

    @property
    def shows_cursor(self) -> bool:
        return self.series.match.presenter.shows_cursor

    def tick(self) -> None:
        match = self.series.match
        banner = match.play(self.host.hands)
        self.series.tick(is_playing=not match.presenter.awaits_choice)
        if match.is_over:
            end(self.series)
        elif banner:
            self.host.go_to(Banner(self.series, banner))

    def draw(self, canvas: Canvas) -> None:
        self.series.match.draw(canvas, is_person=True)


class Pause(MatchCard):
    is_sudden = True

    def __init__(self, series: Series) -> None:
        keys = (pygame.K_p, *CONFIRM_KEYS, *[pygame.K_ESCAPE] * series.is_timed)
        buttons = [
            Button("Go on", lambda: resume(series), keys, "P or Esc" if series.is_timed else "P"),
            keyed("End the game", lambda: series.end_early(lambda: end(series)), "R"),
            Button(series.exit_label, self.back, note="" if series.is_timed else "Esc"),
        ]
        super().__init__(series, [title("Paused")], buttons)


class Confirm(MatchCard):
    """Asks before something that cannot be undone. Only Y or a click says yes, so no repeated key can."""

    def __init__(self, parent: SeriesScreen, question: str, loss: str, yes: str, act: Callable[[], None]) -> None:
        self._parent = parent
        buttons = [keyed(yes, act, "Y"), Button("Go back", self.back, note="Esc")]
        super().__init__(parent.series, [title(question, hud.RED), *paragraph(loss)], buttons)

    def back(self) -> None:
        self.host.go_to(self._parent)

    def close_window(self) -> None:
        self.host.quit()


class Banner(UnderWay, MatchCard):
    """Between two levels."""

    is_sudden = True

    def __init__(self, series: Series, lines: Sequence[Line]) -> None:
        buttons = [Button("Go on", lambda: self.host.go_to(Play(series)), CONFIRM_KEYS, "Space, or click anywhere")]
        super().__init__(series, lines, buttons)

    def click(self, point: Point) -> None:
        self.press(self.buttons[0])


class Result(MatchCard):
    is_sudden = True
