"""A replay in a window: pause it, wind it, or take over from where it stands."""

import contextlib
import itertools
from typing import cast

import numpy as np
import pygame

from raingym import games
from raingym.checks import real_number
from raingym.engine.episode import FRAME_RATE
from raingym.envs.env import Env
from raingym.envs.viewer import Viewer
from raingym.replay.replay import Replay

PAUSE_KEYS = (pygame.K_SPACE, pygame.K_p)
WINDING = {pygame.K_LEFT: -1, pygame.K_RIGHT: 1}
TAKE_OVER, BACK_TO_REPLAY = pygame.K_t, pygame.K_r
JUMP = 3 * FRAME_RATE  # frames that an arrow key winds. While paused, it winds one
READY = FRAME_RATE  # frames in which to reach for the controls


def watch(replay: Replay, start: float = 0) -> None:
    """Show the replay from `start` seconds in, until its window is closed."""
    first = round(real_number("start", start, 0, replay.frames / FRAME_RATE) * FRAME_RATE)
    with contextlib.closing(Viewer(games.load(replay.id), replay.continuous)) as viewer:
        Player(replay, viewer, first).run()


class Player:
    def __init__(self, replay: Replay, viewer: Viewer, first: int = 0) -> None:
        self.replay, self.viewer = replay, viewer
        self.paused = False
        self._rewind()
        self._wind(first)

    def run(self) -> None:
        while self._show(self.table, self._caption()):
            for key in self._take_keys():
                if key in PAUSE_KEYS:
                    self.paused = not self.paused
                elif key in WINDING:
                    self._wind(WINDING[key] * (1 if self.paused else JUMP))
                elif key == BACK_TO_REPLAY:
                    self._rewind()
                elif key == TAKE_OVER and not self._game_over:
                    self._take_over()
                    self._take_keys()
                    self.paused = True
            if not self.paused:
                self._wind(1)

    def _take_over(self) -> None:
        """Play on from the last whole step, until R returns to the replay."""
        viewer, frameskip = self.viewer, self.replay.settings["frameskip"]
        with cast(Env, self.replay.resume(self.step)[0].unwrapped) as env:
            core, ended = env.core, False
            if not all(self._show(core.table(0), "Get ready") for _ in range(READY)):
                return
            self._take_keys()
            while not ended:
                viewer.caption = "You are playing.  R: back to the replay"
                action = viewer.human_action(core.table(0), frameskip, unless=BACK_TO_REPLAY)
                if action is None:
                    return
                for table in core.batch.frames(0, core.actions(action, ())):
                    if not viewer.show(table) or BACK_TO_REPLAY in viewer.hands.pressed:
                        return
                _, _, ended, _, info = env.step(action)
            caption = f"You scored {info['score']:,}, the replay {self.replay.score:,}.  R: back to the replay"
            while self._show(core.table(0), caption) and BACK_TO_REPLAY not in viewer.hands.pressed:
                pass

    @property
    def _game_over(self) -> bool:
        return self.step == len(self.replay) and self.replay.terminated

    def _caption(self) -> str:
        if self._game_over:
            return "The end.  R: again   Esc: quit"
        if self.step == len(self.replay):
            return "The replay ends here.  T: take over   R: again"
        return f"{'Paused.  Space: play' if self.paused else 'Space: pause'}   Arrows: wind   T: take over"

    def _show(self, table: np.ndarray, caption: str) -> bool:
        self.viewer.caption = caption
        return self.viewer.show(table)

    def _take_keys(self) -> list[int]:
        keys = list(self.viewer.hands.pressed)
        self.viewer.hands.forget()
        return keys

    def _rewind(self) -> None:
        self._moments = enumerate(self.replay.moments())
        self.frame, (self.step, self.table) = next(self._moments)

    def _wind(self, frames: int) -> None:
        """A game only runs forwards, so winding back plays it again from the start."""
        if frames < 0:
            frames = max(self.frame + frames, 0)
            self._rewind()
        for moment in itertools.islice(self._moments, frames):
            self.frame, (self.step, self.table) = moment
