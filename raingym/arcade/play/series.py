"""Games of one mode that a person plays one after another: alone, against an agent, or for a baseline."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from raingym.arcade.games.presenter import LOST, WON
from raingym.arcade.play.match import Match, make_env
from raingym.arcade.play.modes import Mode
from raingym.arcade.ui.lines import Line, Row, paragraph, title
from raingym.arcade.ui.screen import Bar, Host, Screen
from raingym.render.hud import GOLD, GREEN, RED
from raingym.replay.replay import Replay


def best_name(mode: Mode, chosen: Mapping[str, Any], defaults: bool) -> str:
    """A game with other settings has a best score of its own."""
    return " ".join((mode.name, *["defaults"] * defaults, *(f"{key}={value}" for key, value in sorted(chosen.items()))))


class Series:
    """The screens of a match are the same in every series. This is what they ask of it."""

    is_timed = False  # a pause must give no time to think, and Esc only pauses
    is_test = False  # no single key ends the game
    exit_label = "Menu"
    best_terms = " at the benchmark's settings"  # what sets its best score apart from the mode's others
    match: Match

    def __init__(self, host: Host, mode: Mode, keywords: Mapping[str, Any], best_name: str | None) -> None:
        """Best scores are saved under `best_name`, if there is one."""
        self.host, self.mode, self.keywords, self._best_name = host, mode, keywords, best_name
        self.old_best = 0
        self._is_open = False

    @property
    def hides_field(self) -> bool:
        """Whether a game under way is hidden while time stands still. At night a flash could be made to last."""
        return self._is_open and (self.is_timed or self.match.presenter.is_night)

    def start_match(
        self, on_replay: Callable[[Replay], None], seed: int | None, options: dict[str, Any] | None = None
    ) -> None:
        """Begin a new match, whose replay goes to `on_replay`."""
        self.finish()
        env = make_env(self.mode.env_id, self.keywords, on_replay)
        env.reset(seed=seed, options=options)
        self.match, self._is_open = Match(env, self.host.speaker.play), True
        self._recall_best()

    def finish(self) -> None:
        """End the match as it stands, and keep what has been earned."""
        if self._is_open:
            self._is_open = False
            self.match.catch_up()
            self.match.env.close()
            if self.match.actions:
                self.save_progress()

    def save_progress(self) -> None:
        if self._best_name is not None:
            self._recall_best()
            self.host.save_file.save.note_score(self._best_name, self.match.score)
            self.host.save_file.store()

    def _recall_best(self) -> None:
        self.host.save_file.refresh()
        self.old_best = self.host.save_file.save.best.get(self._best_name or "", 0)

    def close(self) -> None:
        self.finish()

    def end_early(self, end: Callable[[], None]) -> None:
        """The person asks, in a pause, to `end` the game."""
        end()

    def exit(self, leave: Callable[[], None]) -> None:
        """The person asks to `leave`, for the menu or for good. A series may show them a card first."""
        leave()

    def result(self) -> Screen:
        """What follows a finished match."""
        raise NotImplementedError

    def tick(self, is_playing: bool) -> None:
        """A frame passes, on any of the match's screens."""

    def bars(self) -> Sequence[Bar]:
        return ()

    @property
    def is_new_best(self) -> bool:
        return self._best_name is not None and self.match.score > self.old_best

    def outcome_lines(self) -> list[Row]:
        """The headline says what ended the game, whatever the score."""
        headline, detail = self.match.outcome()
        paint = GREEN if headline == WON else RED if headline == LOST or self.match.presenter.is_over else GOLD
        return [title(headline, paint), *paragraph(detail)]

    def best_line(self) -> Line:
        """It names the best score that it means, since one mode has several."""
        game, old = self.mode.label + self.best_terms, self.old_best
        if changes := ", ".join(f"{key}={value}" for key, value in self.host.chosen_for(self.mode).items()):
            game += f" with {textwrap.shorten(changes, 40, placeholder=' ...')}"
        if self.is_new_best:
            return Line(f"A new best for {game}" + f", up from {old:,}" * bool(old) + "!", paint=GREEN)
        return Line(f"Your best for {game} is {old:,}." if old else f"You have no best yet for {game}.")

    def play_outcome_sound(self) -> None:
        is_won = self.match.outcome().headline == WON
        self.host.speaker.play("win" if is_won else "level" if self.is_new_best else "lose")
