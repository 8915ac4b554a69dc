"""Measuring a human baseline: a practice game, then the protocol's test episodes in order, each of them recorded."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from raingym.arcade.play.modes import Mode
from raingym.arcade.play.series import Series
from raingym.arcade.screens.match_screens import Confirm, Intro, Pause, Result, resume
from raingym.arcade.ui.lines import Line, Row, paragraph, title
from raingym.arcade.ui.screen import Bar, Host, Screen, keyed
from raingym.checks import counted
from raingym.envs.env import Env
from raingym.evaluation.protocol import TEST_SEEDS
from raingym.render.hud import RED
from raingym.replay import folder
from raingym.replay.episode_buffer import EpisodeBuffer
from raingym.replay.participant import PERSON
from raingym.replay.replay import Replay


def unplayed_seeds(env_id: str, episodes: int, path: Path) -> list[int]:
    """The test seeds that a folder has no replay of. An unfinished episode has been seen, so it is not played again."""
    played = {(replay.id, replay.episode_seed) for replay in map(folder.peek, folder.files_in(path))}
    return [seed for seed in TEST_SEEDS[:episodes] if (env_id, seed) not in played]


class Baseline(Series):
    """It saves no best score and shows no agent's, since the participant is seldom the owner of the save.

    A test episode is written as a replay of no steps before it is shown, and again when it ends. So however the
    program stops, and whichever write fails, an episode that has been seen is not offered again.
    """

    is_timed, exit_label = True, "Quit"

    def __init__(self, host: Host, mode: Mode, records: folder.Folder, seeds: Sequence[int], episodes: int) -> None:
        """`seeds` are those that are left of the first `episodes`."""
        super().__init__(host, mode, {}, None)
        self._records, self._seeds, self._episodes, self._number = records, list(seeds), episodes, 0
        self._unsaved: Replay | None = None  # the last episode, until it has been written
        self._error: OSError | None = None  # of the last write
        self.start_match(host.replay_store.add_recent, None)

    @property
    def hides_field(self) -> bool:
        return super().hides_field or (self.is_test and not self.match.actions)

    def welcome(self) -> Screen:
        plan = f"This game does not count. After it you will play {counted(len(self._seeds), 'test episode')}."
        return Intro(self, [title(f"{self.mode.label}: practice"), Line(plan, 14)], lambda: resume(self))

    def result(self) -> Screen:
        if self.is_test and not self.match.actions:
            return self._next_card([title("Not started"), *paragraph("That episode is still to play.")])
        self.play_outcome_sound()
        return self._next_card(self.outcome_lines())

    def bars(self) -> Sequence[Bar]:
        name = f"Episode {self._number:,} of {self._episodes:,}" if self.is_test else "Practice"
        return [Bar(name, "P or Esc: pause" * self._is_open)]

    def end_early(self, end: Callable[[], None]) -> None:
        self._confirm("End this episode?", "End it", end)

    def exit(self, leave: Callable[[], None]) -> None:
        self._confirm("Quit in mid-episode?", "Quit", leave)

    def finish(self) -> None:
        if self.is_test and self._is_open and not self.match.actions:  # it has not been seen
            with contextlib.suppress(OSError):
                self._records.paths[-1].unlink()
        super().finish()

    def close(self) -> None:
        super().close()
        self._save()
        if self._unsaved and self._error:
            self._unsaved, path, spare = None, self._records.paths[-1], self.host.replay_store.last_added
            remedy = f" To mend that, copy {spare} over it." if spare else ""
            raise OSError(f"{path} could not be written ({self._error.strerror}), so it counts as unfinished.{remedy}")

    def _confirm(self, question: str, label: str, act: Callable[[], None]) -> None:
        if self.is_test and self._is_open and self.match.actions:
            loss = "It will be recorded as unfinished, and you cannot play it again."
            self.host.go_to(Confirm(Pause(self), question, loss, label, act))
        else:
            act()

    def _next_card(self, outcome: Sequence[Row]) -> Screen:
        def ask() -> None:
            loss = "The last episode is not saved." if self._unsaved else "The same command goes on from here."
            self.host.go_to(Confirm(card, "Quit?", loss, "Quit", self.host.quit))

        lines, is_done = [*outcome, Line()], not self._seeds and not self._error
        if self._error:
            lines = [title("Cannot save", RED), *paragraph(f"{self._records.path}: {self._error.strerror}.")]
            lines.append(Line("Please call whoever runs this test."))
            retry = functools.partial(self._save_again, outcome) if self._unsaved else self._test
            buttons = [keyed("Try again", retry, "Space")]
        elif not self.is_test:
            lines += paragraph("Each test episode is played once, so begin when you are ready.")
            buttons = [keyed("Practise again", self._practise, "Space"), keyed("Begin the test", self._test, "Enter")]
        elif is_done:
            lines, buttons = [*lines, Line("That was the last episode. Thank you!", 18)], []
        else:
            lines.append(Line(f"{counted(len(self._seeds), 'episode')} to go. You may quit, and go on another time."))
            buttons = [keyed("Next episode", self._test, "Space")]
        card = Result(self, lines, [*buttons, keyed("Quit", self.host.quit if is_done else ask, "Esc")])
        return card

    def _practise(self) -> None:
        self.start_match(self.host.replay_store.add_recent, None)
        resume(self)

    def _test(self) -> None:
        options, self._error = {"episode_seed": self._seeds[0]}, None
        with Env(self.mode.env_id) as env:
            env.reset(options=options)
            no_steps = EpisodeBuffer(env, options).replay()
        try:
            self._records.add(replace(no_steps, player=PERSON))
        except OSError as error:
            self._error = error
            self.host.go_to(self._next_card([]))
            return
        self.start_match(self._on_replay, None, options)
        self.is_test, self._number = True, TEST_SEEDS.index(self._seeds[0]) + 1
        resume(self)

    def _on_replay(self, replay: Replay) -> None:
        self._seeds.remove(replay.episode_seed)
        self._unsaved = replace(replay, player=PERSON)
        self.host.replay_store.add_recent(replay)
        self._save()

    def _save(self) -> None:
        if self._unsaved is None:
            return
        try:
            self._records.path.mkdir(parents=True, exist_ok=True)
            self._unsaved.save(self._records.paths[-1])
        except OSError as error:
            self._error = error
        else:
            self._unsaved = self._error = None
            self.host.replay_store.announce(self._records.paths[-1])

    def _save_again(self, outcome: Sequence[Row]) -> None:
        self._save()
        self.host.go_to(self._next_card(outcome))
