"""The screens of a match, in the order that a player meets them."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import pygame

from raingym.arcade.flood import GRIP, FloodMatch
from raingym.arcade.match import Match
from raingym.arcade.raindrop import RaindropMatch, StoryMatch
from raingym.arcade.widgets import CARD, ENTER, FAINT, MIDDLE, Button, Card, Line, Screen, paragraph, title
from raingym.engine.episode import FIELD
from raingym.games.flood.art import MARKER
from raingym.render.canvas import WHITE, Box, Canvas
from raingym.render.hands import ARROW_KEYS, CONFIRM_KEYS
from raingym.render.hud import GOLD, GREEN, PALE, RED
from raingym.render.sprites import Point

if TYPE_CHECKING:
    from raingym.arcade.app import Arcade

RETURN_TO_MENU = "Game Over, Press 'ENTER' to return to menu"
COMMON_KEYS = "P pauses      R ends the game      M mutes      Esc goes back"
DEAF_FRAMES = 20  # for this long a card that comes unasked ignores clicks, which were meant for the game


def resume(arcade: "Arcade", match: Match) -> None:
    arcade.show(Ready(arcade, match) if isinstance(match, FloodMatch) else Play(arcade, match))


def end(arcade: "Arcade", match: Match) -> None:
    match.finish()
    arcade.show(Result(arcade, match))


class MatchCard(Card):
    """A card in front of a match that stands still."""

    def __init__(
        self, arcade: "Arcade", match: Match, lines: Sequence[Line], buttons: Sequence[Button], unasked: bool = False
    ) -> None:
        super().__init__(arcade, match.draw, lines, buttons, match.place_of_interest() if unasked else None)
        self.match, self.tune = match, match.tune
        self.deaf_frames = DEAF_FRAMES if unasked else 0

    def tick(self) -> None:
        self.deaf_frames = max(self.deaf_frames - 1, 0)

    def click(self, point: Point) -> None:
        if not self.deaf_frames:
            super().click(point)


class Intro(MatchCard):
    def __init__(self, arcade: "Arcade", match: Match) -> None:
        buttons = [Button("Start", lambda: resume(arcade, match), CONFIRM_KEYS, "Space")]
        if isinstance(match, StoryMatch) and match.is_saved_story:
            buttons += [
                Button("Shop", lambda: arcade.open_shop(match.mode), (pygame.K_s,), "S"),
                Button("New story", lambda: arcade.ask_for_new_story(match), (pygame.K_n,), "N"),
            ]
        if isinstance(match, FloodMatch) and match.has_two_speeds:
            other = "Agents' speed" if match.is_the_mouse else "Mouse speed"
            buttons.append(Button(other, self._switch_speed, (pygame.K_t,), "T switches to it"))
        buttons.append(Button("Menu", arcade.open_menu, note="Esc"))
        lines = [title(match.mode.label), *match.introduction(), Line(), Line(COMMON_KEYS, 13, FAINT)]
        if match.old_best:
            lines.insert(1, Line(f"Best {match.old_best:,}", 14, GREEN))
        super().__init__(arcade, match, lines, buttons)

    def _switch_speed(self) -> None:
        self.arcade.switch("flood_agent_speed")
        self.arcade.open_mode(self.match.mode)


class MatchScreen(Screen):
    """The field itself."""

    def __init__(self, arcade: "Arcade", match: Match) -> None:
        super().__init__(arcade)
        self.match, self.tune = match, match.tune

    def key(self, key: int) -> None:
        if key == pygame.K_p:
            self.arcade.show(Pause(self.arcade, self.match))
        elif key == pygame.K_r:
            end(self.arcade, self.match)
        else:
            super().key(key)


class Ready(MatchScreen):
    """Flood waits here until the mouse is on the marker."""

    match: FloodMatch

    def __init__(self, arcade: "Arcade", match: FloodMatch) -> None:
        super().__init__(arcade, match)
        self.frames = 0

    def click(self, point: Point) -> None:
        if self.match.grab(point):
            self.arcade.show(Play(self.arcade, self.match))

    def key(self, key: int) -> None:
        if key in ARROW_KEYS:
            self.match.grab(None)
            self.arcade.show(Play(self.arcade, self.match))
        else:
            super().key(key)

    def tick(self) -> None:
        self.frames += 1

    def draw(self, canvas: Canvas) -> None:
        self.match.draw(canvas)
        x, y = self.match.marker
        canvas.disc(x, y, GRIP + 5 + 3 * math.sin(self.frames / 8), MARKER, 3)
        box = Box(min(max(x - 130, 8), FIELD - 268), y + 36 if y < MIDDLE else y - 92, 260, 56)
        canvas.panel(box, CARD, 12)
        middle = box.centre[0]
        canvas.text(f"Click your marker to {'go on' if self.match.has_begun else 'start'}", middle, box.top + 19, 17)
        canvas.text("or press an arrow key", middle, box.top + 40, 13, PALE)


class Play(MatchScreen):
    @property
    def shows_cursor(self) -> bool:  # type: ignore[override]
        return self.match.shows_cursor

    def lose_focus(self) -> None:
        self.arcade.show(Pause(self.arcade, self.match))

    def tick(self) -> None:
        banner = self.match.tick(self.arcade.hands)
        if self.match.is_over:
            end(self.arcade, self.match)
        elif banner:
            self.arcade.show(Banner(self.arcade, self.match, banner))

    def draw(self, canvas: Canvas) -> None:
        self.match.draw_in_play(canvas)


class Pause(MatchCard):
    def __init__(self, arcade: "Arcade", match: Match) -> None:
        buttons = [
            Button("Go on", lambda: resume(arcade, match), (pygame.K_p, *CONFIRM_KEYS), "P"),
            Button("End the game", lambda: end(arcade, match), (pygame.K_r,), "R"),
            Button("Menu", arcade.open_menu, note="Esc"),
        ]
        super().__init__(arcade, match, [title("Paused")], buttons, unasked=True)


class Banner(MatchCard):
    """Between two levels."""

    def __init__(self, arcade: "Arcade", match: Match, lines: Sequence[Line]) -> None:
        buttons = [Button("Go on", lambda: resume(arcade, match), CONFIRM_KEYS, "Space, or click anywhere")]
        super().__init__(arcade, match, lines, buttons, unasked=True)

    def click(self, point: Point) -> None:
        if not self.deaf_frames:
            self.press(self.buttons[0])

    def key(self, key: int) -> None:
        if key == pygame.K_r:
            end(self.arcade, self.match)
        else:
            super().key(key)


class Result(MatchCard):
    def __init__(self, arcade: "Arcade", match: Match) -> None:
        outcome, is_record = match.outcome(), match.score > (match.old_best or 0)
        if outcome.won is None:
            headline = title("A new best!", GREEN) if is_record else title(outcome.headline)
        else:
            headline = title("You won!", GREEN) if outcome.won else title("You lost", RED)
        best = f"Your best is {max(match.old_best or 0, match.score):,}."
        if is_record:
            best = f"That beats your old best of {match.old_best:,}." if match.old_best else "That is your best so far."
        lines = [headline, *paragraph(outcome.detail), Line(best, paint=GREEN if is_record else PALE)]
        if isinstance(match, RaindropMatch):
            lines += [Line(), Line(RETURN_TO_MENU, 18, GOLD if is_record else WHITE)]
        buttons = [Button("Play again", lambda: arcade.play_again(match.mode), (pygame.K_SPACE,), "Space")]
        if isinstance(match, StoryMatch) and match.is_saved_story:
            buttons.insert(0, Button("Shop", lambda: arcade.open_shop(match.mode), (pygame.K_s,), "S"))
        buttons.append(Button("Menu", arcade.open_menu, ENTER, "Enter"))
        super().__init__(arcade, match, lines, buttons, unasked=True)
        arcade.speaker.play("win" if outcome.won or (outcome.won is None and is_record) else "lose")
