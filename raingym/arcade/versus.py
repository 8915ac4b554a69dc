"""A person and an agent play the same episode side by side, at the benchmark's settings."""

import functools
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import pygame

from raingym.arcade.bench import short_name
from raingym.arcade.lines import MIDDLE, Line, Row, paragraph, title
from raingym.arcade.match import make_env, warm_up
from raingym.arcade.medals import ladder_lines, metal_of
from raingym.arcade.modes import Mode
from raingym.arcade.rival import Rival
from raingym.arcade.screen import ENTER, Bar, Button, Host, Screen
from raingym.arcade.screens import VEIL, Intro, Result, resume
from raingym.arcade.series import Series, best_name
from raingym.arcade.show import LOST, WON
from raingym.evaluation.protocol import ladder
from raingym.render.canvas import WHITE, Canvas
from raingym.render.hud import GOLD, GREEN, PALE, RED
from raingym.replay.replay import Replay

SEEDS = 100_000  # an unchosen seed is below this, so that it is easy to pass on
CAUSES = {WON: "You reached the goal", LOST: "You missed the goal"}  # here, to win is to outscore the agent
EXPERTS_OTHER_NAMES = ("planner", "kinematic")  # where the ladder has no rung of that name


def open_versus(host: Host, mode: Mode, agent: str) -> None:
    chosen = host.visit.chosen.get(mode.name, {})

    def work() -> Mapping[str, Any]:
        keywords = host.visit.bench.hire(agent, mode.env_id, chosen)
        for each in (chosen, keywords):
            warm_up(mode.env_id, each)
        return keywords

    host.load(short_name(agent), work, lambda keywords: Versus(host, mode, agent, keywords).introduction())


class Versus(Series):
    rival: Rival
    _has_failed: bool

    def __init__(self, host: Host, mode: Mode, agent: str, its_keywords: Mapping[str, Any]) -> None:
        chosen = host.visit.chosen.get(mode.name, {})
        super().__init__(host, mode, chosen, best_name(mode, chosen, defaults=True))
        self.name, self._its_keywords = short_name(agent), its_keywords
        self._rung = "expert" if agent in EXPERTS_OTHER_NAMES and agent not in ladder(mode.env_id) else agent
        self._its_replays: list[Replay] = []  # written between games, since a disk can be slow
        self._deal_both(secrets.randbelow(SEEDS) if host.visit.seed is None else host.visit.seed)

    @property
    def is_decided(self) -> bool:
        return self._has_played and self.rival.match.is_over

    @property
    def is_won(self) -> bool:
        return self.is_decided and bool(self.match.actions) and self.match.score > self.rival.match.score

    def introduction(self) -> Screen:
        terms = "the benchmark's settings" if not self.keywords else "your settings, so there is no medal"
        return Intro(
            self, [title(f"{self.mode.label} against {self.name}"), Line(f"Seed {self.seed}, at {terms}.", 14)]
        )

    def result(self) -> Screen:
        self._has_played = True
        self._settle()
        buttons = [
            Button("Same seed", functools.partial(self._play, self.seed), (pygame.K_SPACE,), "Space"),
            Button("Next seed", functools.partial(self._play, self.seed + 1), (pygame.K_n,), "N"),
            Button("Menu", self.host.open_menu, ENTER, "Enter"),
        ]
        return VersusResult(self, buttons)

    def result_lines(self) -> list[Row]:
        """There are as many before the agent has finished as after, so that no button moves."""
        yours, its = self.match.score, self.rival.match.score
        (cause, detail), so_far = self.match.outcome(), " so far" * (not self.is_decided)
        if not self.is_decided:
            verdict = title(f"{self.name} has failed" if self._has_failed else f"{self.name} is still playing")
        elif self.is_won:
            verdict = title(f"You beat {self.name}!", GREEN)
        else:
            verdict = title(f"{self.name} wins", RED) if its > yours else title("A draw")
        medal = Line(f"A new medal: {self._rung} is the strongest that you have beaten.", paint=GOLD)
        return [
            verdict,
            Line(f"{CAUSES.get(cause, cause)}. You scored {yours:,} to its {its:,}{so_far}.", 19, WHITE),
            *paragraph(detail, PALE),
            Line(f"Seed {self.seed}"),
            medal if self._has_new_medal else self.best_line()._replace(size=medal.size),
            *([] if self.keywords else ladder_lines(self.mode.env_id, yours)),
        ]

    def keep(self) -> None:
        super().keep()
        if self.host.visit.seed is not None:
            self.host.visit.seed = self.seed + 1

    def close(self) -> None:
        """To leave ends the person's game, and a win still counts if the agent has played its own to the end."""
        super().close()
        self._has_played = True
        if self.match.actions:
            self.rival.finish_if_known()
        self._settle()
        while self._its_replays:
            self.host.visit.shelf.keep(self._its_replays.pop(), self.name)

    def tick(self, is_playing: bool) -> None:
        self.rival.listen()
        if self.rival.problem and not self._has_failed:
            self._has_failed = True
            self.host.notices.warn(f"{self.name} has stopped playing: {self.rival.problem}")
        if self._has_played:
            self.rival.hurry()
            self._settle()
        elif is_playing:
            self.rival.keep_pace()

    def bars(self) -> Sequence[Bar]:
        rival = self.rival
        doing = "has finished" if rival.match.is_over else "is thinking" * rival.is_thinking
        doing = "has failed" if self._has_failed else doing
        return Bar("You", score=self.match.score), Bar(self.name, doing, rival.match.score)

    def draw_beside(self, canvas: Canvas) -> None:
        show = self.rival.match.show
        if show.is_night and not self._has_played:
            canvas.fill(VEIL)
            canvas.text("Its game would show you what the night hides.", MIDDLE, MIDDLE - 14, 18, PALE)
            canvas.text("You will see it once you have finished.", MIDDLE, MIDDLE + 14, 18, PALE)
        elif self.rival.match.is_over or self._has_failed:
            show.draw(canvas)
            canvas.fill((*VEIL, 110))
        elif self._has_played:  # at that speed, its lightning and its levels' colours would strobe
            canvas.fill(VEIL)
            canvas.text("It is finishing its game.", MIDDLE, MIDDLE, 18, PALE)
        else:
            show.draw_in_play(canvas)

    def _deal_both(self, seed: int) -> None:
        self.seed = seed
        self._has_played = self._is_settled = self._has_new_medal = self._has_failed = False
        self.deal(self.host.visit.shelf.record, seed)
        env = make_env(self.mode.env_id, self._its_keywords, self._its_replays.append)
        env.reset(options={"episode_seed": self.match.episode_seed})
        self.rival = Rival(self.host.visit.bench, env)

    def _play(self, seed: int) -> None:
        self.close()
        self._deal_both(seed)
        resume(self)

    def _settle(self) -> None:
        if self._is_settled or not self.is_decided:
            return
        self._is_settled = True
        if self.is_won and not self.keywords and metal_of(self.mode.env_id, self._rung):
            self._has_new_medal = self.host.file.save.note_win(self.mode.env_id, self._rung)
            self.host.file.store()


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
