"""A person and an agent play the same episode side by side, at the benchmark's settings."""

import functools
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import pygame

from raingym.arcade.games.presenter import LOST, WON
from raingym.arcade.play.agent_process import short_name
from raingym.arcade.play.match import make_env
from raingym.arcade.play.modes import Mode
from raingym.arcade.play.opponent import Opponent, load_agent
from raingym.arcade.play.series import Series, best_name
from raingym.arcade.screens.match_screens import COVER, Intro, Result, resume
from raingym.arcade.ui.lines import MIDDLE, Line, Row, paragraph, title
from raingym.arcade.ui.medals import ladder_lines, medal_colour_of
from raingym.arcade.ui.screen import ENTER, Bar, Button, Host, Screen
from raingym.evaluation.protocol import ladder
from raingym.render.canvas import WHITE, Canvas
from raingym.render.hud import GOLD, GREEN, PALE, RED
from raingym.replay.replay import Replay

SEEDS = 100_000  # an unchosen seed is below this, so that it is easy to pass on
CAUSES = {WON: "You reached the goal", LOST: "You missed the goal"}  # here, to win is to outscore the agent
EXPERTS_OTHER_NAMES = ("planner", "kinematic")  # where the ladder has no agent of that name


def open_versus(host: Host, mode: Mode, agent: str) -> None:
    load_agent(host, mode, agent, lambda keywords: Versus(host, mode, agent, keywords).introduction())


class Versus(Series):
    opponent: Opponent
    _has_failed: bool

    def __init__(self, host: Host, mode: Mode, agent: str, agent_keywords: Mapping[str, Any]) -> None:
        chosen = host.chosen_for(mode)
        super().__init__(host, mode, chosen, best_name(mode, chosen, defaults=True))
        self.name, self._agent_keywords = short_name(agent), agent_keywords
        self._ladder_name = "expert" if agent in EXPERTS_OTHER_NAMES and agent not in ladder(mode.env_id) else agent
        self._agent_replays: list[Replay] = []  # written between games, since a disk can be slow
        self._start_both(secrets.randbelow(SEEDS) if host.seed is None else host.seed)

    @property
    def is_decided(self) -> bool:
        return self._person_has_finished and self.opponent.match.is_over

    @property
    def is_won(self) -> bool:
        return self.is_decided and bool(self.match.actions) and self.match.score > self.opponent.match.score

    def introduction(self) -> Screen:
        terms = "the benchmark's settings" if not self.keywords else "your settings, so there is no medal"
        return Intro(
            self, [title(f"{self.mode.label} against {self.name}"), Line(f"Seed {self.seed}, at {terms}.", 14)]
        )

    def result(self) -> Screen:
        self._person_has_finished = True
        self._award_medal()
        buttons = [
            Button("Same seed", functools.partial(self._play, self.seed), (pygame.K_SPACE,), "Space"),
            Button("Next seed", functools.partial(self._play, self.seed + 1), (pygame.K_n,), "N"),
            Button("Menu", self.host.open_menu, ENTER, "Enter"),
        ]
        return VersusResult(self, buttons)

    def result_lines(self) -> list[Row]:
        """There are as many before the agent has finished as after, so that no button moves."""
        yours, its = self.match.score, self.opponent.match.score
        (cause, detail), so_far = self.match.outcome(), " so far" * (not self.is_decided)
        if not self.is_decided:
            verdict = title(f"{self.name} has failed" if self._has_failed else f"{self.name} is still playing")
        elif self.is_won:
            verdict = title(f"You beat {self.name}!", GREEN)
        else:
            verdict = title(f"{self.name} wins", RED) if its > yours else title("A draw")
        medal = Line(f"A new medal: {self._ladder_name} is the strongest that you have beaten.", paint=GOLD)
        return [
            verdict,
            Line(f"{CAUSES.get(cause, cause)}. You scored {yours:,} to its {its:,}{so_far}.", 19, WHITE),
            *paragraph(detail, PALE),
            Line(f"Seed {self.seed}"),
            medal if self._has_new_medal else self.best_line()._replace(size=medal.size),
            *([] if self.keywords else ladder_lines(self.mode.env_id, yours)),
        ]

    def save_progress(self) -> None:
        super().save_progress()
        if self.host.seed is not None:
            self.host.seed = self.seed + 1

    def close(self) -> None:
        """To leave ends the person's game, and a win still counts if the agent has played its own to the end."""
        super().close()
        self._person_has_finished = True
        if self.match.actions:
            self.opponent.finish_if_known()
        self._award_medal()
        while self._agent_replays:
            self.host.replay_store.add_recent(self._agent_replays.pop(), self.name)

    def tick(self, is_playing: bool) -> None:
        self.opponent.poll()
        if self.opponent.error and not self._has_failed:
            self._has_failed = True
            self.host.notices.warn(f"{self.name} has stopped playing: {self.opponent.error}")
        if self._person_has_finished:
            self.opponent.fast_forward()
            self._award_medal()
        elif is_playing:
            self.opponent.keep_pace()

    def bars(self) -> Sequence[Bar]:
        opponent = self.opponent
        doing = "has finished" if opponent.match.is_over else "is thinking" * opponent.is_thinking
        doing = "has failed" if self._has_failed else doing
        return Bar("You", score=self.match.score), Bar(self.name, doing, opponent.match.score)

    def draw_second_field(self, canvas: Canvas) -> None:
        presenter = self.opponent.match.presenter
        if presenter.is_night and not self._person_has_finished:
            canvas.fill(COVER)
            canvas.text("Its game would show you what the night hides.", MIDDLE, MIDDLE - 14, 18, PALE)
            canvas.text("You will see it once you have finished.", MIDDLE, MIDDLE + 14, 18, PALE)
        elif self.opponent.match.is_over or self._has_failed:
            presenter.draw(canvas)
            canvas.fill((*COVER, 110))
        elif self._person_has_finished:  # at that speed, its lightning and its levels' colours would strobe
            canvas.fill(COVER)
            canvas.text("It is finishing its game.", MIDDLE, MIDDLE, 18, PALE)
        else:
            presenter.draw_in_play(canvas)

    def _start_both(self, seed: int) -> None:
        self.seed = seed
        self._person_has_finished = self._is_settled = self._has_new_medal = self._has_failed = False
        self.start_match(self.host.replay_store.record, seed)
        env = make_env(self.mode.env_id, self._agent_keywords, self._agent_replays.append)
        env.reset(options={"episode_seed": self.match.episode_seed})
        self.opponent = Opponent(self.host.agent_process, env)

    def _play(self, seed: int) -> None:
        self.close()
        self._start_both(seed)
        resume(self)

    def _award_medal(self) -> None:
        if self._is_settled or not self.is_decided:
            return
        self._is_settled = True
        if self.is_won and not self.keywords and medal_colour_of(self.mode.env_id, self._ladder_name):
            self._has_new_medal = self.host.save_file.save.note_win(self.mode.env_id, self._ladder_name)
            self.host.save_file.store()


class VersusResult(Result):
    """It is there at once, and its verdict comes when the agent has finished too."""

    series: Versus

    def __init__(self, series: Versus, buttons: Sequence[Button]) -> None:
        super().__init__(series, series.result_lines(), buttons)
        self._has_sounded = False

    def tick(self) -> None:
        super().tick()
        self.lines = self.series.result_lines()
        if self.series.is_decided and not self._has_sounded:
            self._has_sounded = True
            self.host.speaker.play("win" if self.series.is_won else "lose")
