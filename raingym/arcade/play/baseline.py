"""Measuring a human baseline: a practice game, then the protocol's test episodes in order, each of them recorded."""

from collections.abc import Sequence
from pathlib import Path

import pygame

from raingym.arcade.play.match import warm_up
from raingym.arcade.play.modes import Mode
from raingym.arcade.play.replay_store import replays_in
from raingym.arcade.play.series import Series
from raingym.arcade.screens.match_screens import Intro, Result, resume
from raingym.arcade.ui.lines import Line, paragraph, title
from raingym.arcade.ui.screen import ENTER, Bar, Button, Host, Screen
from raingym.checks import counted
from raingym.evaluation.protocol import TEST_SEEDS
from raingym.replay import folder


def unplayed_seeds(env_id: str, episodes: int, path: Path) -> list[int]:
    """The test seeds that a folder has no replay of. An unfinished episode has been seen, so it is not played again."""
    played = {(replay.id, replay.episode_seed) for replay in map(folder.peek, replays_in(path))}
    return [seed for seed in TEST_SEEDS[:episodes] if (env_id, seed) not in played]


def open_baseline(host: Host, mode: Mode, seeds: Sequence[int], episodes: int) -> None:
    host.load(mode.label, lambda: warm_up(mode.env_id, {}), lambda _: Baseline(host, mode, seeds, episodes).welcome())


class Baseline(Series):
    """It saves no best score and shows no agent's, since the participant is seldom the owner of the save."""

    is_timed, exit_label = True, "Quit"

    def __init__(self, host: Host, mode: Mode, seeds: Sequence[int], episodes: int) -> None:
        """`seeds` are those that are left of the first `episodes`."""
        super().__init__(host, mode, {}, None)
        self._seeds, self._episodes, self._number = list(seeds), episodes, 0
        self.start_match(host.replay_store.add_recent, None)

    def welcome(self) -> Screen:
        plan = f"This game does not count. After it you will play {counted(len(self._seeds), 'test episode')}."
        return Intro(self, [title(f"{self.mode.label}: practice"), Line(plan, 14)])

    def result(self) -> Screen:
        lines, stop = [*self.outcome_lines(), Line()], Button("Quit", self.host.quit, note="Esc")
        self.play_outcome_sound()
        if not self.is_test:
            lines += paragraph("Each test episode is played once, so begin when you are ready.")
            again = Button("Practise again", self._practise, (pygame.K_SPACE,), "Space")
            return Result(self, lines, [again, Button("Begin the test", self._test, ENTER, "Enter"), stop])
        if not self._seeds:
            return Result(self, [*lines, Line("That was the last episode. Thank you!", 18)], [stop])
        lines.append(Line(f"{counted(len(self._seeds), 'episode')} to go. You may quit, and go on another time."))
        return Result(self, lines, [Button("Next episode", self._test, (pygame.K_SPACE,), "Space"), stop])

    def bars(self) -> Sequence[Bar]:
        return [Bar(f"Episode {self._number:,} of {self._episodes:,}" if self.is_test else "Practice", "P: pause")]

    def save_progress(self) -> None:
        if self.is_test:
            self._seeds.remove(self.match.episode_seed)

    def _practise(self) -> None:
        self.start_match(self.host.replay_store.add_recent, None)
        resume(self)

    def _test(self) -> None:
        self.is_test, self._number = True, TEST_SEEDS.index(self._seeds[0]) + 1
        self.start_match(self.host.replay_store.record, None, {"episode_seed": self._seeds[0]})
        resume(self)
