"""The arcade's window and its clock. It shows one screen at a time, and hands that screen the person's input."""

import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pygame

from raingym.arcade.audio.speaker import Speaker
from raingym.arcade.play import saves
from raingym.arcade.play.agent_process import AgentProcess, Agents
from raingym.arcade.play.modes import Mode
from raingym.arcade.play.replay_store import ReplayStore
from raingym.arcade.screens.loading import Loading
from raingym.arcade.screens.menu import Menu
from raingym.arcade.screens.menu_background import MenuBackground
from raingym.arcade.ui.debounce import LONGEST_TICK, Debouncer
from raingym.arcade.ui.lines import fit_font_size
from raingym.arcade.ui.notices import Notices
from raingym.arcade.ui.screen import Bar, Loaded, Screen
from raingym.engine.episode import FIELD, FRAME_RATE
from raingym.games.raindrop.art import catcher
from raingym.render import sprites, window
from raingym.render.canvas import LEFT, RIGHT, WHITE, Canvas
from raingym.render.hands import CONFIRM_KEYS, Hands, shortcut_of
from raingym.render.hud import GOLD, PALE
from raingym.render.sprites import Point

SOFT_FLASH = 0.12  # of a full one
MAX_CATCH_UP = 0.5  # s; after a longer stall, such as a laptop's sleep, the game goes on from where it was
SWITCH_INTERVAL = 0.001  # s; at Python's own 5 ms, a thread that compiles starves the one that draws
BAR, GAP = 36, 12  # above a field and between two, in the field's units
DESKTOP_SHARE = 0.96  # of its width, the most that the window grows to


class Arcade:
    """The `Host` of every screen. `launch` makes one and opens its first screen."""

    def __init__(
        self,
        agents: Agents,
        *,
        has_menu: bool = True,
        record: Path | None = None,
        defaults: bool = False,
        seed: int | None = None,
        chosen: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        window.start_display()
        self.notices = Notices()
        self.agent_process, self.replay_store = AgentProcess(agents), ReplayStore(saves.home(), record, self.notices)
        self.defaults, self.seed, self._chosen = defaults, seed, chosen or {}
        pygame.display.set_icon(sprites.drawn((0, 0), catcher, 24).subsurface(24, 24, 50, 50))
        window.open_window("raingym")

        self.save_file = saves.SaveFile(saves.home(), self.notices.warn)
        self.speaker, self.hands = Speaker(self.save_file.save.settings), Hands()
        self.pointer: Point | None = None
        self.is_running = True
        self.screen = Screen(self)
        self.has_menu, self._has_opened = has_menu, False
        self._menu: Menu | None = None
        self.debouncer = Debouncer()
        self.loader: Executor = ThreadPoolExecutor(1, "raingym-loader")
        self._frames_due = 0.0
        self._narrow: tuple[int, int] | None = None  # the window's size before it grew for a second field

    # The clock

    def run(self) -> None:
        """Play until the window is closed."""
        interval, last = sys.getswitchinterval(), time.perf_counter()
        sys.setswitchinterval(SWITCH_INTERVAL)
        try:
            while self.is_running:
                last, before = time.perf_counter(), last
                self.take_events()
                self.advance(last - before)
                self.draw()
                time.sleep(max(last + (1 - self._frames_due) / FRAME_RATE - time.perf_counter(), 0))
        finally:
            sys.setswitchinterval(interval)
            self.close()

    def take_events(self) -> None:
        for event in pygame.event.get():
            if self.is_running and not self.debouncer.is_stray(event):
                self._take(event)

    def advance(self, seconds: float) -> None:
        """Play the frames that fit into this much time, however many are drawn."""
        self.debouncer.advance(min(seconds, LONGEST_TICK))  # first, since these frames may bring a new card
        self._frames_due += min(seconds, MAX_CATCH_UP) * FRAME_RATE
        while self._frames_due > 1 - 1e-6 and self.is_running:
            self._frames_due -= 1
            self.screen.tick()
            self._notice_view()
        self.notices.advance(seconds, self.screen.notice_top)

    def draw(self) -> None:
        if self._has_opened and isinstance(self.screen, Loading) and self.screen.is_hidden:
            return  # the last picture stays, or the window would flicker on the way to every game
        surface, bars = window.surface(), self.screen.bars()
        squares = _squares(len(bars))
        if surface.get_size() != (squares[0].side,) * 2:
            surface.fill(window.MARGINS)
        for square, bar in zip(squares, bars, strict=False):
            _draw_bar(surface, square, bar)
        flash = SOFT_FLASH if self.save_file.save.settings.soft_flash else 1
        self.screen.draw(canvas := squares[0].canvas(surface, flash))
        self.notices.draw(canvas, self.screen.notice_top)
        for square, bar in zip(squares, bars, strict=False):
            if bar.draw_field:
                bar.draw_field(square.canvas(surface, flash))
        if pygame.mouse.get_visible() != self.screen.shows_cursor:
            pygame.mouse.set_visible(self.screen.shows_cursor)
        pygame.display.flip()

    @property
    def square(self) -> window.Square:
        """The field that the person plays on."""
        return _squares(len(self.screen.bars()))[0]

    def close(self) -> None:
        try:
            self.screen.leave()
        finally:
            self.agent_process.close()
            self.speaker.close()
            pygame.display.quit()
            self.loader.shutdown(wait=False, cancel_futures=True)

    # What screens ask for

    def chosen_for(self, mode: Mode) -> Mapping[str, Any]:
        return self._chosen.get(mode.name, {})

    def go_to(self, screen: Screen) -> None:
        self.screen = screen
        self._notice_view()
        self.hands.held.difference_update(CONFIRM_KEYS)
        if screen.has_focus:
            self.pointer = None  # until the mouse moves, light the button that Enter presses
        self.speaker.play_tune(screen.tune)
        if not isinstance(screen, Loading):
            self._has_opened = True
            self._fit_window()

    def load(self, name: str, work: Callable[[], Loaded], then: Callable[[Loaded], Screen]) -> None:
        self.screen.leave()
        self.go_to(Loading(self, name, self.loader.submit(work), then, self.screen.tune))

    def open_menu(self) -> None:
        self.screen.leave()
        if not self.has_menu or (isinstance(self.screen, Loading) and self.screen.then == self._make_menu):
            self.quit()
        elif self._menu is None:
            make_agent = self.agent_process.agents.make
            self.load("the arcade", lambda: MenuBackground(make_agent, self.speaker.play, self.seed), self._make_menu)
        else:
            self.go_to(self._make_menu(self._menu.background))

    def report_error(self, problem: BaseException) -> None:
        if not (self.has_menu and self._has_opened):
            raise problem
        self.notices.warn(str(problem) or repr(problem))
        self.open_menu()

    def quit(self) -> None:
        self.is_running = False

    def _notice_view(self) -> None:
        if self.debouncer.see(self.screen, self.screen.is_sudden):
            self.hands.forget()  # the key or click that opened a screen is not also a move in it

    def _make_menu(self, background: MenuBackground) -> Menu:
        """A new one, for the new best scores, with the focus where it was."""
        self._menu = Menu(self, background, self._menu.focus if self._menu else 0)
        return self._menu

    def _take(self, event: pygame.event.Event) -> None:
        to_field = self.square.to_field
        self.hands.feel(event, to_field)
        if event.type == pygame.QUIT:
            self.screen.close_window()
        elif event.type == pygame.KEYDOWN:
            self._key(shortcut_of(event))
        elif event.type == pygame.MOUSEMOTION:
            self.pointer = to_field(event.pos)
            self.screen.hover(self.pointer)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self.pointer = to_field(event.pos)
            self.screen.click(self.pointer)
        elif event.type == pygame.WINDOWLEAVE:
            self.pointer = None
        elif event.type in (pygame.WINDOWFOCUSLOST, pygame.WINDOWMINIMIZED):
            self.screen.lose_focus()

    def _key(self, key: int) -> None:
        if key == pygame.K_m:
            self.save_file.switch("muted")
            self.speaker.play_tune(self.screen.tune)
            self.notices.note("Sound off" if self.save_file.save.settings.muted else "Sound on")
        elif key == pygame.K_F11:
            self.screen.lose_focus()  # the field moves under the mouse
            window.toggle_full_screen()
            self._fit_window()
        self.screen.key(key)

    def _fit_window(self) -> None:
        """Widen the window for a second field, and narrow it again afterwards."""
        if window.is_full_screen() or (len(self.screen.bars()) > 1) == (self._narrow is not None):
            return
        width, height = window.surface().get_size()
        wanted = height * (2 * FIELD + GAP) / (FIELD + BAR)
        wide = max(width, int(min(wanted + 1, DESKTOP_SHARE * pygame.display.get_desktop_sizes()[0][0])))
        window.open_window("raingym", self._narrow or (wide, height))
        self._narrow = None if self._narrow else (width, height)


def _squares(bars: int) -> list[window.Square]:
    """Where the fields lie in the window: one under each bar, or with no bar one that is as large as can be."""
    size = window.surface().get_size()
    if not bars:
        return [window.fit(size)]
    width, height = bars * (FIELD + GAP) - GAP, FIELD + BAR
    scale = min(size[0] / width, size[1] / height)
    left, top = (size[0] - width * scale) / 2, (size[1] - height * scale) / 2 + BAR * scale
    side = max(int(FIELD * scale), 1)
    return [window.Square(int(left + place * (FIELD + GAP) * scale), int(top), side) for place in range(bars)]


def _draw_bar(surface: pygame.Surface, square: window.Square, bar: Bar) -> None:
    height = min(square.side * BAR // FIELD, square.top)
    canvas, y = Canvas(surface.subsurface(square.left, square.top - height, square.side, height)), BAR / 2
    size = fit_font_size(canvas, bar.name, 19, 230)
    canvas.text(bar.name, 8, y, size, GOLD, LEFT)
    left, right = canvas.width_of(bar.name, size) + 24, FIELD - 8.0
    if bar.score is not None:
        canvas.text(f"{bar.score:,}", right, y, 26, WHITE, RIGHT)
        right -= canvas.width_of(f"{bar.score:,}", 26) + 16
    canvas.text(bar.note, right, y, fit_font_size(canvas, bar.note, 13, right - left), PALE, RIGHT)
