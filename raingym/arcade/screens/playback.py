"""A replay in the window: pause it, seek in it, or take over from where it stands."""

import itertools
from collections import deque
from collections.abc import Callable, Sequence

import pygame

from raingym import games
from raingym.arcade.play.match import Match, warm_up
from raingym.arcade.play.modes import presenter_of
from raingym.arcade.ui.screen import Bar, Host, Screen
from raingym.checks import real_number
from raingym.engine.episode import FRAME_RATE
from raingym.engine.scene import Scene
from raingym.render.canvas import Canvas
from raingym.replay.replay import Replay

PAUSE_KEYS = (pygame.K_SPACE, pygame.K_p)
SEEK_KEYS = {pygame.K_LEFT: -1, pygame.K_RIGHT: 1}
JUMP = 3 * FRAME_RATE  # frames that an arrow key skips. While paused, it skips one
REPEAT_DELAY, REPEAT_EVERY = 24, 4  # frames after which a held arrow key skips again, and again
READY = FRAME_RATE  # frames in which to reach for the controls


def open_replay(host: Host, read: Callable[[], Replay], start: float, back: Callable[[], None]) -> None:
    """Show what `read` gives, from `start` seconds in. Verifying a replay may compile its game, so that waits too."""

    def work() -> Playback:
        replay = read()
        first = round(real_number("start", start, 0, replay.frames / FRAME_RATE) * FRAME_RATE)
        warm_up(replay.id, {"continuous": replay.continuous, **replay.settings})
        return Playback(host, replay, first, back)

    host.load("the replay", work, lambda playback: playback)


def clock_time(frames: int) -> str:
    return "{}:{:02}".format(*divmod(frames // FRAME_RATE, 60))


class Playback(Screen):
    def __init__(self, host: Host, replay: Replay, first: int, back: Callable[[], None]) -> None:
        super().__init__(host)
        self.replay, self._back = replay, back
        self.is_paused = self.is_by_day = False
        self._held_frames = 0
        self._is_drawn = False  # since the last skip, which is slow far into a replay
        self._has_night = games.load(replay.id).veil is not None
        self._seek(first)
        self.tune = self.presenter.tune

    @property
    def is_over(self) -> bool:
        return self.step == len(self.replay) and self.replay.terminated

    def key(self, key: int) -> None:
        if key in PAUSE_KEYS:
            self.is_paused = not self.is_paused
        elif key in SEEK_KEYS:
            self._held_frames = 0
            self._skip(key)
        elif key == pygame.K_r:
            self._seek(0)
        elif key == pygame.K_l and self._has_night:
            self.is_by_day = not self.is_by_day
            self._seek(self.frame)
        elif key == pygame.K_t and not self.is_over:
            self.is_paused = True
            self.host.go_to(TakeOver(self))
        else:
            super().key(key)

    def back(self) -> None:
        self._back()

    def tick(self) -> None:
        if held := self.host.hands.held & SEEK_KEYS.keys():
            self._held_frames += 1
            if self._held_frames >= REPEAT_DELAY and self._held_frames % REPEAT_EVERY == 0 and self._is_drawn:
                self._skip(min(held))
        if not self.is_paused and (moment := next(self._moments, None)):
            self.frame, (self.step, table) = moment
            self.presenter.is_over = self.is_over
            self.presenter.advance(Scene(table))

    def bars(self) -> Sequence[Bar]:
        if self.is_over:
            note = f"The end, with {self.replay.score:,}.   R: again   Esc: leave"
        elif self.step == len(self.replay):
            note = "The replay ends here.   T: take over   R: again"
        else:
            keys = "Paused.   Space: play" if self.is_paused else "Space: pause"
            note = f"{keys}   Arrows: seek   T: take over   {clock_time(self.frame)} / {clock_time(self.replay.frames)}"
        light = ("L: by night   " if self.is_by_day else "L: by day   ") * self._has_night
        return [Bar(self.replay.player or "Replay", light + note)]

    def draw(self, canvas: Canvas) -> None:
        self._is_drawn = True
        (self.presenter.draw if self.step == len(self.replay) else self.presenter.draw_in_play)(canvas)

    def _skip(self, key: int) -> None:
        self._is_drawn = False
        self._seek(max(self.frame + SEEK_KEYS[key] * (1 if self.is_paused else JUMP), 0), self.frame)

    def _seek(self, frame: int, now: int | None = None) -> None:
        """A game only runs forwards, so unless `now` is earlier it plays again from the start. Seeking is silent."""
        if now is None or frame <= now:
            self._moments, now = enumerate(self.replay.moments(self.is_by_day)), -1
        for moment in deque(itertools.islice(self._moments, frame - now), maxlen=1):
            self.frame, (self.step, table) = moment
            game = games.load(self.replay.id)
            self.presenter = presenter_of(game)(game, self.replay.settings, Scene(table), self.host.speaker.play)
            self.presenter.is_over = self.is_over
            if self.is_by_day:
                self.presenter.show_by_day(self.presenter.scene)


class TakeOver(Screen):
    """The person plays on from the replay's last whole step."""

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback.host)
        self.playback, self.tune = playback, playback.tune
        self.match = Match(playback.replay.resume(playback.step)[0], self.host.speaker.play)
        self.frames_to_wait, self.is_paused = READY, False

    @property
    def is_sudden(self) -> bool:
        return self.match.presenter.awaits_choice

    def key(self, key: int) -> None:
        if key == pygame.K_r:
            self.host.go_to(self.playback)
        elif key == pygame.K_p:
            self.frames_to_wait, self.is_paused = READY, not self.is_paused
        else:
            super().key(key)

    def back(self) -> None:
        self.playback.back()

    def lose_focus(self) -> None:
        self.frames_to_wait, self.is_paused = READY, True

    def tick(self) -> None:
        if self.frames_to_wait:
            self.frames_to_wait -= not self.is_paused
            self.host.hands.forget()
            self.match.presenter.take_control(self.host.hands)
        elif not self.match.is_over:
            self.match.play(self.host.hands)

    def bars(self) -> Sequence[Bar]:
        if self.match.is_over:
            doing = f"You scored {self.match.score:,}, the replay {self.playback.replay.score:,}."
        else:
            doing = "Paused.   P: play" if self.is_paused else "Get ready." if self.frames_to_wait else "P: pause"
        return [Bar("You", f"{doing}   R: back to the replay")]

    def draw(self, canvas: Canvas) -> None:
        self.match.draw(canvas, is_person=True)
