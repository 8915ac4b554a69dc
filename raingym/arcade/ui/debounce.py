"""The second half of a double click, or of a double tap, must not act on the screen that the first half opened."""

import math

import pygame

from raingym.render.hands import CONFIRM_KEYS

CLICK_SECONDS, KEY_SECONDS = 0.5, 0.3
CLICK_SLIP = 12  # px that the mouse may move within a double click


class Debouncer:
    def __init__(self) -> None:
        self._last: pygame.event.Event | None = None  # the last click, or press of a key that confirms
        self._screen: object = None  # that it was meant for
        self._age = 0.0

    def advance(self, seconds: float) -> None:
        self._age += seconds

    def is_repeat(self, event: pygame.event.Event, screen: object) -> bool:
        """Whether this event repeats a press that was made a moment ago, on another screen."""
        is_click = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
        if not is_click and not (event.type == pygame.KEYDOWN and event.key in CONFIRM_KEYS):
            return False
        last = self._last
        if last is not None and last.type == event.type and screen is not self._screen:
            if is_click and self._age < CLICK_SECONDS and math.dist(last.pos, event.pos) <= CLICK_SLIP:
                self._age = 0  # a third click is a repeat too
                return True
            if not is_click and self._age < KEY_SECONDS and last.key == event.key:
                return True
        self._last, self._screen, self._age = event, screen, 0
        return False
