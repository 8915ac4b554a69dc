"""How a person sees and steers one env. pygame loads only when something is first drawn or asked."""

import threading
from typing import TYPE_CHECKING, Any

import numpy as np

from raingym.engine.scene import Scene
from raingym.games.game import Game
from raingym.render.pygame_loader import load_with_pygame

if TYPE_CHECKING:
    from raingym.render.window import Pane

_drawing = threading.RLock()  # all envs share the sprites and the window


class Viewer:
    """Every method takes one game's entity table, and keeps nothing of it."""

    def __init__(self, game: Game, continuous: bool = False) -> None:
        self.game, self.continuous = game, continuous
        self._pane: Pane | None = None

    def picture(self, table: np.ndarray) -> np.ndarray:
        """The scene as a new 640 x 640 x 3 array. It needs no display."""
        with _drawing:
            canvas = load_with_pygame("raingym.render.canvas").offscreen()
            self.game.load_picture().draw(canvas, Scene(table))
            return canvas.pixels()

    def show(self, table: np.ndarray) -> bool:
        """Draw one frame in the window, at 60 a second. Once the window has been closed, return False at once."""
        pane = self._open()
        if pane.is_open:
            pane.wait()
        with _drawing:
            if pane.poll():
                pane.show(lambda canvas: self.game.load_picture().draw(canvas, Scene(table)))
        return pane.is_open

    def human_action(self, table: np.ndarray, frameskip: int = 1) -> Any:
        """The action that the keys and mouse ask for. It waits where the game does."""
        hands, window = load_with_pygame("raingym.render.hands"), load_with_pygame("raingym.render.window")
        pane, scene, steer = self._open(), Scene(table), self.game.load_controls().steer
        if pane.frames_unasked > frameskip:  # the person takes over, and where the mouse was left means nothing
            pane.hands.pointer = None
        while True:
            pane.frames_unasked = 0
            with _drawing:
                pane.poll()
            if pane.frames_since_press > frameskip:  # made during a fast-forward, and meant for a scene that has gone
                pane.hands.forget()
            control = steer(scene, pane.hands, frameskip) if pane.is_open else hands.Control()
            pane.hands.forget()
            if control is not None or not window.is_seen():  # without a real window, nobody would ever decide
                return hands.action_for(control or hands.Control(), self.game, self.continuous)
            self.show(table)

    def keys_to_action(self) -> dict[Any, Any]:
        """The table that `gymnasium.utils.play` wants."""
        hands, keys = load_with_pygame("raingym.render.hands"), self.game.load_controls().KEYS
        if not keys:
            raise ValueError(
                f"{self.game.id} is played with the mouse, so it has no keys. Use `raingym play {self.game.id}`, or "
                'human_action() with render_mode="human"'
            )
        buttons = {action.button for action in self.game.actions}
        # `play` refuses an empty tuple, but reads an empty string as no key. Without it, no key would mean action 0.
        return {
            combination: hands.action_for(control, self.game, self.continuous)
            for combination, control in {"": hands.Control(), **keys}.items()
            if control.button in buttons
        }

    def close(self) -> None:
        if self._pane is not None:
            with _drawing:
                self._pane.close()

    def _open(self) -> "Pane":
        with _drawing:
            if self._pane is None:
                self._pane = load_with_pygame("raingym.render.window").Pane(self.game.id)
            return self._pane

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_pane": None}
