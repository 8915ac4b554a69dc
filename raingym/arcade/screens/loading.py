"""The screen that shows while a game compiles or an agent loads."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic

from raingym.arcade.ui.lines import LINE_WIDTH, MIDDLE, fit_font_size
from raingym.arcade.ui.screen import Host, Loaded, Screen, keyed
from raingym.games.raindrop import art
from raingym.render.canvas import Box, Canvas
from raingym.render.hud import PALE
from raingym.render.sprites import Point

HIDDEN_FRAMES = 15  # a game that loads from the cache is ready by then, and needs no word about compiling


def draw_logo(canvas: Canvas) -> None:
    canvas.text("raingym", MIDDLE + 3, 88, 72, (6, 10, 26, 170))
    canvas.text("raingym", MIDDLE, 84, 72, (214, 236, 255))


class Loading(Screen, Generic[Loaded]):
    """Waits for work in another thread, and then goes to the screen that `then` makes of its result."""

    is_paused, frames = False, 0

    def __init__(
        self, host: Host, name: str, work: Future[Loaded], then: Callable[[Loaded], Screen], tune: str
    ) -> None:
        super().__init__(host, [keyed("Cancel", self.back, "Esc", Box(MIDDLE - 65, 450, 130, 50))])
        self.name, self.work, self.then, self.tune = name, work, then, tune

    @property
    def is_hidden(self) -> bool:
        return self.frames < HIDDEN_FRAMES

    def tick(self) -> None:
        self.frames += 1
        if not self.work.done():
            return
        if problem := self.work.exception():
            self.host.report_error(problem)
        else:
            self.host.go_to(self.then(self.work.result()))

    def click(self, point: Point) -> None:
        if not self.is_hidden:
            super().click(point)

    def draw(self, canvas: Canvas) -> None:
        canvas.backdrop(art.night)
        draw_logo(canvas)
        if not self.is_hidden:
            for place in (-1, 0, 1):
                bounce = abs(math.sin(self.frames / 12 - place * 0.6))
                canvas.sprite(art.drop, MIDDLE + 36 * place, 290 - 34 * bounce, 9)
            words = f"Getting {self.name} ready"
            canvas.text(words, MIDDLE, 346, fit_font_size(canvas, words, 24, LINE_WIDTH))
            canvas.text("The first time takes longest, because the game is compiled.", MIDDLE, 384, 14, PALE)
            super().draw(canvas)
