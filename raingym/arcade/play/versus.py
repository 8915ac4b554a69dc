"""A person and an agent play the same episode side by side, at the benchmark's settings."""

import functools
import secrets
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any

from raingym.arcade.games.presenter import LOST, WON
from raingym.arcade.play.modes import Mode, describe
from raingym.arcade.play.opponent import Opponent, cause_of, load_agent
from raingym.arcade.play.series import Series, best_name
from raingym.arcade.screens.match_screens import COVER, Intro, Result, end, first_screen, resume
from raingym.arcade.screens.playback import open_replay
from raingym.arcade.ui.card import draw_panel, place
from raingym.arcade.ui.lines import Line, Row, paragraph, title
from raingym.arcade.ui.medals import MedalLine, ladder_lines, medal_colour_of
from raingym.arcade.ui.screen import Bar, Host, Screen, keyed
from raingym.evaluation.protocol import ladder
from raingym.policies.agents import short_name
from raingym.render.canvas import WHITE, Canvas
from raingym.render.hud import GREEN, RED

SEEDS = 100_000  # an unchosen seed is below this, so that it is easy to pass on
CAUSES = {WON: "You reached the goal", LOST: "You missed the goal"}  # here, to win is to outscore the agent
EXPERTS_OTHER_NAMES = ("planner", "kinematic")  # where the ladder has no agent of that name


def open_versus(host: Host, mode: Mode, agent: str) -> None:
    load_agent(host, mode, agent, lambda keywords: Versus(host, mode, agent, keywords).introduction())


class Versus(Series):
    opponent: Opponent
    _has_stored_replay: bool

    def __init__(self, host: Host, mode: Mode, agent: str, agent_keywords: Mapping[str, Any]) -> None:
        chosen = host.chosen_for(mode)
        super().__init__(host, mode, chosen, best_name(mode, chosen, defaults=True))
        self._agent, self.name, self._agent_keywords = agent, short_name(agent), agent_keywords
        self._ladder_name = "expert" if agent in EXPERTS_OTHER_NAMES and agent not in ladder(mode.env_id) else agent
        self._medal = None if chosen else medal_colour_of(mode.env_id, self._ladder_name)
        self._start_both(secrets.randbelow(SEEDS) if host.seed is None else host.seed)

    @property
    def is_decided(self) -> bool:
        return not self._is_open and self.opponent.match.is_over

    @property
    def is_won(self) -> bool:
        return self.is_decided and bool(self.match.actions) and self.match.score > self.opponent.match.score

    def introduction(self) -> Screen:
        terms = "the benchmark's settings" if not self.keywords else "your settings, so there is no medal"
        heading = title(f"{self.mode.label} against {self.name}")
        return Intro(self, [heading, Line(f"Seed {self.seed}, at {terms}.", 14)], self._begin)

    def result(self) -> Screen:
        self._settle()
        buttons = [
            keyed("Same seed", functools.partial(self._play, self.seed), "Space"),
            keyed("Next seed", functools.partial(self._play, self.seed + 1), "N"),
            keyed("View its game", lambda: self._view_agent_replay(card), "V"),
            keyed("Menu", self.host.open_menu, "Enter"),
        ]
        card = VersusResult(self, self.result_lines(), buttons)
        return card

    def result_lines(self) -> list[Row]:
        """Few, so that the card can keep clear of where the game ended, and always as high, so that no button moves."""
        yours, its = self.match.score, self.opponent.match.score
        cause, so_far = self.match.outcome().headline, " so far" * (not self.is_decided)
        if not self.is_decided:
            verdict = title(f"{self.name} has failed" if self.opponent.error else f"{self.name} is still playing")
        elif self.is_won:
            verdict = title(f"You beat {self.name}!", GREEN)
        else:
            verdict = title(f"{self.name} wins", RED) if its > yours else title("A draw")
        score = Line(f"{CAUSES.get(cause, cause)}. You scored {yours:,} to its {its:,}{so_far}.", 19, WHITE)
        last: Row = Line(f"Seed {self.seed}")
        if self._medal and self._has_new_medal:
            words = f"A new medal, for beating {self._ladder_name} on seed {self.seed}."
            last = MedalLine(words, self._medal, last.height)
        return [verdict, score, self.best_line(), last]

    def save_progress(self) -> None:
        super().save_progress()
        if self.host.seed is not None:
            self.host.seed = self.seed + 1

    def exit(self, leave: Callable[[], None]) -> None:
        """To leave ends the person's game. If that wins a medal, the result shows it first."""
        was_playing = self._is_open
        self.finish()
        if was_playing and self.match.actions:
            self._settle()
        if was_playing and self._has_new_medal:
            end(self)
        else:
            leave()

    def close(self) -> None:
        """The agent's replay is written between games, since a disk can be slow."""
        super().close()
        if self.opponent.replay and not self._has_stored_replay:
            self._has_stored_replay = True
            self.host.replay_store.add_recent(self.opponent.replay, self.name)

    def tick(self, is_playing: bool) -> None:
        self.opponent.poll()
        if not self._is_open:
            self.opponent.fast_forward()
            self._settle()
        elif is_playing:
            self.opponent.keep_pace()

    def bars(self) -> Sequence[Bar]:
        status = self.opponent.status or (describe(self._agent) if self._is_open and not self.match.actions else "")
        its = Bar(self.name, status, self.opponent.match.score, self._draw_opponent)
        return Bar("You", score=self.match.score), its

    def _draw_opponent(self, canvas: Canvas) -> None:
        match, error = self.opponent.match, self.opponent.error
        if self.is_decided:
            match.presenter.draw(canvas)
            if lines := [] if self.keywords else ladder_lines(self.mode.env_id, self.match.score):
                draw_panel(canvas, place(lines, match.presenter.point_to_keep_visible()), lines)
        elif error:
            lines = [title(f"{self.name} has stopped"), *paragraph(cause_of(error))]
            _draw_message(canvas, [*lines, Line("It will be started again for your next game.")])
        elif match.presenter.is_night and self._is_open:
            lines = [Line("Its game would show you what the night hides.", 18)]
            _draw_message(canvas, [*lines, Line("You can view it once you have finished.", 18)])
        elif not self._is_open:  # at that speed, its lightning and its levels' colours would strobe
            _draw_message(canvas, [Line("It is finishing its game.", 18)])
        else:
            match.draw(canvas, is_person=False)
            if match.is_over:
                canvas.fill((*COVER, 110))

    def _start_both(self, seed: int) -> None:
        self.seed = seed
        self._is_settled = self._has_new_medal = self._has_stored_replay = False
        self.start_match(self.host.replay_store.record, seed)
        self.opponent = Opponent(self.host, self.name, self.mode.env_id, self._agent_keywords, self.match.episode_seed)

    def _play(self, seed: int) -> None:
        self.close()
        self._start_both(seed)
        self._begin()

    def _begin(self) -> None:
        """Start the game, after loading the agent again if its process is gone."""

        def restart(_: object) -> Screen:
            self._start_both(self.seed)
            return first_screen(self, counts_down=True)

        self.opponent.poll()
        if isinstance(self.opponent.error, BrokenExecutor):
            load_agent(self.host, self.mode, self._agent, restart)
        else:
            resume(self)

    def _view_agent_replay(self, card: Screen) -> None:
        if replay := self.opponent.replay:
            open_replay(self.host, lambda: replay, 0, lambda: self.host.go_to(card))
        else:
            self.host.notices.note(f"{self.name} has not finished its game")

    def _settle(self) -> None:
        """Decide the match as soon as the agent's game is known. Only the result, or the way to it, calls this."""
        self.opponent.finish_if_known()
        if self._is_settled or not self.is_decided:
            return
        self._is_settled = True
        self.opponent.match.show_by_day()
        if self.is_won and self._medal:
            self._has_new_medal = self.host.save_file.save.note_win(self.mode.env_id, self._ladder_name)
            self.host.save_file.store()


class VersusResult(Result):
    """It is there at once, and its verdict comes when the agent has finished too."""

    series: Versus
    _has_sounded = False

    def tick(self) -> None:
        super().tick()
        self.lines = self.series.result_lines()
        if self.series.is_decided and not self._has_sounded:
            self._has_sounded = True
            self.host.speaker.play("win" if self.series.is_won else "lose")


def _draw_message(canvas: Canvas, lines: Sequence[Row]) -> None:
    canvas.fill(COVER)
    draw_panel(canvas, place(lines), lines)
