"""The arcade's window, its clock, and the ways between its screens."""

import os
import sys
import time
from collections import deque
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import gymnasium
import pygame

from raingym.arcade import saves, screens
from raingym.arcade.match import Match, Mode, warm_up
from raingym.arcade.menu import Loading, Menu
from raingym.arcade.modes import mode_of
from raingym.arcade.raindrop import MENU_ID, AgentMaker, MenuRain
from raingym.arcade.sound import Speaker
from raingym.arcade.story import NewStory, Shop
from raingym.arcade.widgets import Screen, draw_notice
from raingym.checks import whole_number
from raingym.engine.episode import FRAME_RATE
from raingym.games.raindrop.art import catcher
from raingym.render import sprites, window
from raingym.render.hands import Hands
from raingym.render.sprites import Point
from raingym.replay.folder import Folder
from raingym.replay.recorder import Recorder
from raingym.replay.replay import Replay

SOFT_FLASH = 0.12  # of a full one
MAX_CATCH_UP = 0.5  # s; after a longer stall, such as a laptop's sleep, the game goes on from where it was
WARNING_SECONDS, NOTE_SECONDS = 12, 1.5
SWITCH_INTERVAL = 0.001  # s; at Python's own 5 ms, a thread that compiles starves the one that draws


class Arcade:
    def __init__(
        self,
        make_agent: AgentMaker,
        env_id: str | None = None,
        chosen: Mapping[str, Any] | None = None,
        *,
        defaults: bool = False,
        record: str | os.PathLike[str] | None = None,
        seed: int | None = None,
    ) -> None:
        """Open the window: at the menu, or at the introduction of `env_id`, whose settings may be `chosen`.

        `make_agent` gives the catcher behind the menu. With `defaults`, games run as they do for agents.
        """
        self._make_agent, self._chosen, self.defaults = make_agent, dict(chosen or {}), defaults
        self._first_mode = None if env_id is None else mode_of(env_id)
        self.seed = None if seed is None else whole_number("seed", seed, 0)
        self._check_chosen()
        window.start_display()
        self._folder = None if record is None else Folder(record)
        pygame.display.set_icon(sprites.drawn((0, 0), catcher, 24).subsurface(24, 24, 50, 50))
        window.open_window("raingym")

        self.notices: deque[tuple[str, float]] = deque()  # each with the seconds that it has left
        self.file = saves.SaveFile(saves.home(), self.warn)
        self.save = self.file.save
        self.speaker, self.hands = Speaker(self.save.settings), Hands()
        self.pointer: Point | None = None  # None while the keyboard chooses among buttons
        self.match: Match | None = None
        self.last_mode: Mode | None = None
        self.is_running = True
        self.screen = Screen(self)
        self._rain: MenuRain | None = None
        self._compiler = ThreadPoolExecutor(1, "raingym-compiler")
        self._compiled: set[tuple[str, bool]] = set()
        self._frames_due = 0.0
        if self._first_mode is None:
            self.open_menu()
        else:
            self.open_mode(self._first_mode)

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

    def advance(self, seconds: float) -> None:
        """Play the frames that fit into this much time, however many are drawn."""
        self._frames_due += min(seconds, MAX_CATCH_UP) * FRAME_RATE
        while self._frames_due > 1 - 1e-6 and self.is_running:
            self._frames_due -= 1
            self.screen.tick()
        if self.notices and not isinstance(self.screen, Loading):
            text, left = self.notices.popleft()
            if left > seconds:
                self.notices.appendleft((text, left - seconds))

    def take_events(self) -> None:
        for event in pygame.event.get():
            if self.is_running:
                self._take(event)

    def draw(self) -> None:
        surface = pygame.display.get_surface()
        assert surface is not None
        if surface.get_width() != surface.get_height():
            surface.fill(window.MARGINS)
        canvas = self.square.canvas(surface, SOFT_FLASH if self.save.settings.soft_flash else 1)
        self.screen.draw(canvas)
        if self.notices:
            draw_notice(canvas, self.notices[0][0])
        if pygame.mouse.get_visible() != self.screen.shows_cursor:
            pygame.mouse.set_visible(self.screen.shows_cursor)
        pygame.display.flip()

    @property
    def square(self) -> window.Square:
        surface = pygame.display.get_surface()
        assert surface is not None
        return window.fit(surface.get_size())

    def close(self) -> None:
        self._leave_match()
        self.speaker.close()
        pygame.display.quit()
        self._compiler.shutdown(wait=False, cancel_futures=True)

    # The ways between screens

    def show(self, screen: Screen) -> None:
        self.screen = screen
        self.hands.forget()  # the key or click that opened a screen is not also a move in it
        self.speaker.play_tune(screen.tune)

    def open_menu(self) -> None:
        self._leave_match()
        if self._rain is not None:
            self.show(Menu(self, self._rain))
            return

        def make_rain() -> MenuRain:
            warm_up(MENU_ID, False)
            return MenuRain(self._make_agent, self.seed)

        def then(rain: MenuRain) -> None:
            self._rain = rain
            self.open_menu()

        self.show(Loading(self, "the arcade", self._compiler.submit(make_rain), then, self.quit))

    def open_mode(self, mode: Mode) -> None:
        self._leave_match()
        self.last_mode, needs = mode, (mode.env_id, mode.match.skips_frames(self, mode))
        if needs in self._compiled:
            self.match = mode.match(self, mode)
            self.show(screens.Intro(self, self.match))
            return

        def then(_: None) -> None:
            self._compiled.add(needs)
            self.open_mode(mode)

        self.show(Loading(self, mode.label, self._compiler.submit(warm_up, *needs), then, self.open_menu))

    def play_again(self, mode: Mode) -> None:
        self._leave_match()
        self.match = mode.match(self, mode)
        screens.resume(self, self.match)

    def open_shop(self, mode: Mode) -> None:
        self._leave_match()
        self.show(Shop(self, mode))

    def ask_for_new_story(self, match: Match) -> None:
        self.show(NewStory(self, match))

    def quit(self) -> None:
        self.is_running = False

    # What screens and matches ask for

    def chosen_for(self, mode: Mode) -> dict[str, Any]:
        return self._chosen if mode is self._first_mode else {}

    def make_env(self, env_id: str, keywords: Mapping[str, Any]) -> gymnasium.Env:
        env = gymnasium.make(env_id, disable_env_checker=True, **keywords)
        return env if self._folder is None else Recorder(env, self._keep_replay)

    def switch(self, setting: str) -> None:
        setattr(self.save.settings, setting, not getattr(self.save.settings, setting))
        self.speaker.play_tune(self.screen.tune)
        self.file.store()

    def warn(self, message: str) -> None:
        print(f"raingym: {message}", file=sys.stderr)
        self.notices.append((message, WARNING_SECONDS))

    def _note(self, message: str) -> None:
        """A short message, which replaces the one before it and goes ahead of any warning."""
        if self.notices and self.notices[0][1] <= NOTE_SECONDS:
            self.notices.popleft()
        self.notices.appendleft((message, NOTE_SECONDS))

    def _take(self, event: pygame.event.Event) -> None:
        self.hands.feel(event, self.square.to_field)
        if event.type == pygame.QUIT:
            self.quit()
        elif event.type == pygame.KEYDOWN:
            if event.key == pygame.K_m:
                self.switch("muted")
                self._note("Sound off" if self.save.settings.muted else "Sound on")
            self.screen.key(event.key)
        elif event.type == pygame.MOUSEMOTION:
            self.pointer = self.square.to_field(event.pos)
            self.screen.hover(self.pointer)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self.pointer = self.square.to_field(event.pos)
            self.screen.click(self.pointer)
        elif event.type == pygame.WINDOWLEAVE:
            self.pointer = None
        elif event.type in (pygame.WINDOWFOCUSLOST, pygame.WINDOWMINIMIZED):
            self.screen.lose_focus()

    def _leave_match(self) -> None:
        if self.match is not None:
            self.match.finish()
            if self.seed is not None and self.match.has_begun:
                self.seed += 1
            self.match = None

    def _keep_replay(self, replay: Replay) -> None:
        assert self._folder is not None
        try:
            self._folder.add(replay)
        except OSError as problem:
            self.warn(f"The replay could not be written to {problem.filename}: {problem.strerror}.")
        else:
            print(self._folder.paths[-1], flush=True)
            self._note(f"Recorded as {self._folder.paths[-1].name}")

    def _check_chosen(self) -> None:
        """Refuse bad settings now, before there is a window."""
        if "render_mode" in self._chosen:
            raise ValueError("The arcade has a window of its own, so it takes no render_mode")
        if self._first_mode is not None:
            gymnasium.make(self._first_mode.env_id, **self._chosen).close()
        elif self._chosen:
            raise ValueError("Settings belong to one game, so give its id too: raingym play ID --set KEY=VALUE")
