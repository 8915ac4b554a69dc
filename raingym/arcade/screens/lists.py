"""The lists behind the menu's buttons: any list of choices, the replays, and the settings."""

import functools
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Generic, TypeVar

from raingym.arcade.play.modes import MODES
from raingym.arcade.screens.menu_background import MenuBackground
from raingym.arcade.screens.playback import open_replay
from raingym.arcade.ui.lines import LINE_WIDTH, MIDDLE, fit_font_size
from raingym.arcade.ui.screen import Button, Host, Screen
from raingym.checks import counted
from raingym.file_format import FormatError
from raingym.render.canvas import Box, Canvas
from raingym.render.hud import GOLD, PALE
from raingym.replay import folder

Entry = TypeVar("Entry")

PAGE = 6  # entries
FIRST_ROW, ROW_STRIDE, LAST_ROW = 150, 56, 494


class MenuScreen(Screen):
    """A screen in front of the menu's rain. Going back leads to the one that opened it."""

    has_focus = True
    heading = hint = ""

    def __init__(self, host: Host, background: MenuBackground, parent: Screen | None = None) -> None:
        super().__init__(host)
        self.background, self.parent = background, parent or self

    def back(self) -> None:
        self.host.go_to(self.parent)

    def tick(self) -> None:
        self.background.tick()

    def draw(self, canvas: Canvas) -> None:
        self.background.draw(canvas)
        super().draw(canvas)
        if self.heading:
            canvas.text(self.heading, MIDDLE, 78, fit_font_size(canvas, self.heading, 38, LINE_WIDTH), GOLD)
            canvas.text(self.hint, MIDDLE, 120, fit_font_size(canvas, self.hint, 14, 600), PALE)


class Listing(MenuScreen, Generic[Entry]):
    """A column of buttons, a page at a time. `button` is asked only for the entries in view."""

    def __init__(
        self, parent: MenuScreen, heading: str, hint: str, entries: Sequence[Entry], button: Callable[[Entry], Button]
    ) -> None:
        super().__init__(parent.host, parent.background, parent)
        self.heading, self._about, self._entries, self._button_for = heading, hint, entries, button
        self._page, self._pages = 0, max(math.ceil(len(entries) / PAGE), 1)
        self.turn(0)

    @property
    def shown(self) -> Sequence[Entry]:
        return self._entries[self._page * PAGE :][:PAGE]

    def turn(self, pages: int) -> None:
        """Move on by this many pages, and label the buttons afresh."""
        self._page += pages
        self.hint = self._about + (f" Page {self._page + 1} of {self._pages}." if self._pages > 1 else "")
        self.buttons = [
            self._button_for(entry)._replace(box=Box(MIDDLE - 200, FIRST_ROW + ROW_STRIDE * place, 400, 48))
            for place, entry in enumerate(self.shown)
        ]
        for step, label in ((0, "Back"), (-1, "Previous"), (1, "Next")):
            if 0 <= self._page + step < self._pages:
                act, box = functools.partial(self.turn, step), Box(MIDDLE - 63 + 137 * step, LAST_ROW, 126, 42)
                if pages and step in (0, pages):  # it stays on the button that was pressed, if that is still there
                    self.focus = len(self.buttons)
                self.buttons.append(Button(label, act if step else self.back, box=box))


class ReplayList(Listing[Path]):
    """A replay holds no score, so another thread plays those in view, one at a time, to find theirs."""

    def __init__(self, parent: MenuScreen) -> None:
        self._scores: dict[Path, Future[int]] = {}
        self._pending: Future[int] | None = None
        paths = parent.host.replay_store.paths()
        hint = "The newest first." if paths else "There are none yet. Every game that you play or watch leaves one."
        super().__init__(parent, "Replays", hint, paths, self._replay_button)

    def tick(self) -> None:
        super().tick()
        if self._pending and self._pending.done():
            self._pending = None
            self.turn(0)
        if not self._pending and (path := next((path for path in self.shown if path not in self._scores), None)):
            self._pending = self._scores[path] = self.host.loader.submit(lambda: folder.load(path).score)

    def _replay_button(self, path: Path) -> Button:
        """A file that cannot be read says why when it is chosen."""
        back = functools.partial(self.host.go_to, self)
        act = functools.partial(open_replay, self.host, functools.partial(folder.load, path), 0, back)
        try:
            replay, written = folder.peek(path), time.localtime(path.stat().st_mtime)
        except (FormatError, OSError):
            return Button(path.name, act, note="It cannot be read")
        game = MODES[replay.id].label if replay.id in MODES else replay.id
        outcome = "Finding its score"
        if (score := self._scores.get(path)) and score.done():
            outcome = "It cannot be played" if score.exception() else f"Score {score.result():,}"
        note = f"{outcome}     {time.strftime('%d %b, %H:%M', written)}     {counted(len(replay), 'step')}"
        return Button(f"{game}, by {replay.player}" if replay.player else game, act, note=note)


class SettingsList(Listing[Sequence[str]]):
    SWITCHES = (  # the setting, its label when false and when true, and a note
        ("muted", "Sound: on", "Sound: off", "M does this at any time"),
        ("music", "Music: off", "Music: on", "The tunes, apart from the sound effects"),
        ("soft_flash", "Lightning: full flash", "Lightning: soft flash", "A soft flash is easier on the eyes"),
        ("flood_agent_speed", "Flood: mouse speed", "Flood: agents' speed", "Each speed has its own best score"),
    )

    def __init__(self, parent: MenuScreen) -> None:
        silent = "No audio device was found, so the arcade is silent."
        hint = "F11 fills the screen, at any time." if parent.host.speaker.has_device else silent
        super().__init__(parent, "Settings", hint, self.SWITCHES, self._switch_button)

    def key(self, key: int) -> None:
        super().key(key)
        self.turn(0)  # M switches the sound too

    def back(self) -> None:
        self.host.open_menu()  # a new one, since each of Flood's speeds has its own best score

    def _switch_button(self, switch: Sequence[str]) -> Button:
        name, *labels, note = switch
        return Button(labels[getattr(self.host.save_file.save.settings, name)], lambda: self._switch(name), note=note)

    def _switch(self, name: str) -> None:
        self.host.save_file.switch(name)
        self.host.speaker.play_tune(self.tune)
        self.turn(0)
