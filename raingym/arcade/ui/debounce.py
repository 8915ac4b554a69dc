"""Input that was meant for one screen must not act on the next. The web's `debounce.js` keeps the same rules.

A screen ignores the second half of the double click, or double tap, that opened it. One that comes unasked, such as a
result or Story's shop, ignores every click and confirming key until the person's hands have rested.
"""

import math

import pygame

from raingym.render.hands import ARROW_KEYS, CONFIRM_KEYS, place_of

CLICK_SECONDS, KEY_SECONDS = 0.5, 0.3
CLICK_SLIP = 12  # px that the mouse may move within a double click
REST_SECONDS = 0.4
LONGEST_TICK = 0.1  # s that one picture counts for. A stall is no rest, since the input only waited to be read
STEADY_SECONDS = 1.0  # presses closer than this are steady tapping, which has rested only when its next one is late


class Debouncer:
    def __init__(self) -> None:
        self._last: pygame.event.Event | None = None  # the last click, or press of a key that confirms, that was meant
        self._view: tuple[object, bool] = (None, False)
        self._is_new = self._is_sudden = False  # the view, until it has taken a press
        self._age = math.inf  # of the last input
        self._rest_left = 0.0

    @property
    def awaits_rest(self) -> bool:
        return self._is_new and self._is_sudden and self._rest_left > 0

    def advance(self, seconds: float) -> None:
        self._age += seconds
        self._rest_left -= seconds
        self._is_sudden = self.awaits_rest

    def see(self, screen: object, is_sudden: bool) -> bool:
        """Say whether the view has changed."""
        if (screen, is_sudden) == self._view:
            return False
        self._view, self._is_new, self._is_sudden = (screen, is_sudden), True, is_sudden
        self._rest_left = max(self._rest_left, REST_SECONDS)
        return True

    def is_stray(self, event: pygame.event.Event) -> bool:
        """Whether this event is a press that was meant for an earlier view."""
        is_click = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
        key = place_of(event) if event.type == pygame.KEYDOWN else None
        if not is_click and key not in (*CONFIRM_KEYS, *ARROW_KEYS):
            return False
        is_stray = self.awaits_rest or (self._is_new and self._repeats_last(event))
        gap, self._age = self._age, 0
        self._rest_left = max(self._rest_left, REST_SECONDS + (gap if gap < STEADY_SECONDS else 0))
        if not is_stray:
            self._last, self._is_new = event, False
        return is_stray and key not in ARROW_KEYS  # which may be held for the next game

    def _repeats_last(self, event: pygame.event.Event) -> bool:
        if self._last is None or self._last.type != event.type:
            return False
        if event.type == pygame.KEYDOWN:
            return self._age < KEY_SECONDS and self._last.key == event.key
        return self._age < CLICK_SECONDS and math.dist(self._last.pos, event.pos) <= CLICK_SLIP
