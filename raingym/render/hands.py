"""A person's keys and mouse, and the action that they come to."""

import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pygame

from raingym.engine.episode import FIELD
from raingym.engine.spec import Spec
from raingym.render.sprites import Point

LEFT_KEYS, RIGHT_KEYS = (pygame.K_LEFT, pygame.K_a), (pygame.K_RIGHT, pygame.K_d)
UP_KEYS, DOWN_KEYS = (pygame.K_UP, pygame.K_w), (pygame.K_DOWN, pygame.K_s)
ARROW_KEYS = (*LEFT_KEYS, *RIGHT_KEYS, *UP_KEYS, *DOWN_KEYS)
CONFIRM_KEYS = (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_SPACE)
SHIFT_KEYS = (pygame.K_LSHIFT, pygame.K_RSHIFT)
MAX_WAITING = 8  # presses and clicks that may wait for a step to take them

_US_KEYS = {getattr(pygame, f"KSCAN_{sign.upper()}"): ord(sign) for sign in string.ascii_lowercase + string.digits}


def place_of(event: pygame.event.Event) -> int:
    """The key of an event. Letters and digits go by their place on a US keyboard, whatever the layout."""
    return _US_KEYS.get(getattr(event, "scancode", None), event.key)


def shortcut_of(event: pygame.event.Event) -> int:
    """As `place_of`, but a key that types a Latin letter is that letter, unless it lies where the steering keys do."""
    place = place_of(event)
    return event.key if pygame.K_a <= event.key <= pygame.K_z and place not in ARROW_KEYS else place


class Control(NamedTuple):
    """What a person asks for, in the engine's terms: steering that is held, and a button that is pressed once."""

    x: float = 0
    y: float = 0
    button: int = 0


@dataclass
class Hands:
    """The state of the keyboard and the mouse.

    Keys are pygame's key codes, with letters and digits named for their places on a US keyboard. Points are in the
    field's units, and lie outside the field when the mouse does.
    """

    held: set[int] = field(default_factory=set)
    pressed: list[int] = field(default_factory=list)  # since the last action, so that a quick tap is not lost
    clicks: list[Point] = field(default_factory=list)
    pointer: Point | None = None  # None until the mouse moves, and again once a key has taken over

    def feel(self, event: pygame.event.Event, to_field: Callable[[Point], Point]) -> None:
        if event.type == pygame.KEYDOWN:
            key = place_of(event)
            self.held.add(key)
            self.pressed = [*self.pressed, key][-MAX_WAITING:]
            if key in ARROW_KEYS:
                self.pointer = None
        elif event.type == pygame.KEYUP:
            self.held.discard(place_of(event))
        elif event.type == pygame.MOUSEMOTION:
            self.pointer = to_field(event.pos)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self.pointer = to_field(event.pos)
            self.clicks = [*self.clicks, self.pointer][-MAX_WAITING:]
        elif event.type == pygame.WINDOWFOCUSLOST:
            self.held.clear()

    def down(self, keys: Sequence[int]) -> bool:
        return any(key in self.held or key in self.pressed for key in keys)

    def arrows(self) -> Point:
        """The direction of the arrow keys, or of W, A, S and D."""
        return self.down(RIGHT_KEYS) - self.down(LEFT_KEYS), self.down(DOWN_KEYS) - self.down(UP_KEYS)

    def forget(self) -> None:
        """Drop the presses and clicks that have been acted on."""
        self.pressed.clear()
        self.clicks.clear()


def click_of(hands: Hands) -> Control | None:
    """The first click on the field, as a press of the first button at that place."""
    on_field = ((x, y) for x, y in hands.clicks if 0 <= x <= FIELD and 0 <= y <= FIELD)
    return next((Control(2 * x / FIELD - 1, 2 * y / FIELD - 1, button=1) for x, y in on_field), None)


def action_for(control: Control, game: Spec, continuous: bool) -> Any:
    """The env's action that is nearest to `control`."""
    if continuous:
        axes = (control.x, control.y, 1 if control.button else -1)
        return np.array(axes[: len(game.axes)], np.float32).clip(-1, 1)

    def distance(choice: int) -> tuple[bool, float]:
        action = game.actions[choice]
        return action.button != control.button, (action.x - control.x) ** 2 + (action.y - control.y) ** 2

    return min(range(len(game.actions)), key=distance)
