"""Watching an agent play, and taking over from it."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any

import pygame

from raingym.arcade.play.match import Match, make_env
from raingym.arcade.play.modes import Mode
from raingym.arcade.play.opponent import THINKING_FRAMES, cause_of, load_agent
from raingym.arcade.ui.screen import Bar, Host, Screen
from raingym.policies.agents import short_name
from raingym.render.canvas import Canvas
from raingym.render.hands import SHIFT_KEYS
from raingym.replay.replay import Replay

CHOICE_FRAMES, END_FRAMES = 40, 90  # how long a choice in the shop, and the end of an episode, stay in view


def open_watch(host: Host, mode: Mode, agent: str, episodes: int | None = None) -> None:
    """Show that many episodes, or one after another until the person leaves."""
    load_agent(host, mode, agent, lambda keywords: Watch(host, short_name(agent), mode.env_id, keywords, episodes))


class Watch(Screen):
    def __init__(self, host: Host, name: str, env_id: str, keywords: Mapping[str, Any], episodes: int | None) -> None:
        super().__init__(host)
        self.name, self._episodes = name, episodes
        self._env = make_env(env_id, keywords, self._keep)
        self._number = 0
        self._decision: Future[Any] | None = None  # the agent's next action
        self.is_paused = self.is_helping = False
        self._begin(host.seed)
        self.tune = self.match.presenter.tune

    @property
    def is_sudden(self) -> bool:
        return self.is_helping and self.match.presenter.awaits_choice

    def key(self, key: int) -> None:
        if key == pygame.K_p or (key == pygame.K_SPACE and not self.is_helping):
            self.is_paused = not self.is_paused
        else:
            super().key(key)

    def leave(self) -> None:
        self._env.close()

    def tick(self) -> None:
        hands, match = self.host.hands, self.match
        was_helping, self.is_helping = self.is_helping, hands.down(SHIFT_KEYS) and not self.is_paused
        if self.is_helping and not was_helping:
            match.presenter.take_control(hands)
        if match.is_over and not self.is_paused:
            self._show_ending()
        elif self.is_helping:
            self._was_helped, self._decision = True, None
            match.play(hands)
            return
        elif not self.is_paused:
            self._follow_agent()
        hands.forget()

    def bars(self) -> Sequence[Bar]:
        if self.is_paused:
            note = "Paused.   Space: play   Esc: leave"
        elif self.match.is_over:
            note = "A win, with" if self.match.presenter.is_success else "The final score is"
        elif self.is_helping:
            return [Bar("You", f"Let go of Shift, and {self.name} plays on", self.match.score)]
        elif self._waited > THINKING_FRAMES:
            note = "is thinking"
        else:
            note = "Hold Shift to take over   Space: pause   Esc: leave"
        return [Bar(self.name, note, self.match.score)]

    def draw(self, canvas: Canvas) -> None:
        self.match.draw(canvas, is_person=self.is_helping)

    def _begin(self, seed: int | None) -> None:
        self._env.reset(seed=seed)
        self.match = Match(self._env, self.host.speaker.play)
        self.host.agent_process.reset(self.match.episode_seed)
        self._decision, self._actions_sent = None, 0  # the second counts those that the agent has been told of
        self._waited = self._ending_frames = 0
        self._number, self._was_helped, self.is_helping = self._number + 1, False, False

    def _follow_agent(self) -> None:
        match = self.match
        if match.needs_action and self._decision is not None:
            self._waited += 1
            if not self._decision.done() or (match.presenter.awaits_choice and self._waited < CHOICE_FRAMES):
                return
            if problem := self._decision.exception():
                failure = ChildProcessError(f"{self.name} has stopped playing. {cause_of(problem)}")
                failure.__cause__ = problem
                self.host.report_error(failure)
                return
            match.step(self._decision.result())
            self._decision, self._waited = None, 0
        if self._decision is None and not match.has_ended:  # it thinks while this step's frames are shown
            self._decision = self.host.agent_process.decide(match.actions[self._actions_sent :])
            self._actions_sent = len(match.actions)
        match.next_frame()

    def _show_ending(self) -> None:
        if not self._ending_frames:
            is_won = self.match.presenter.is_success
            self.host.speaker.play("win" if is_won else "lose", 0.7)
            if not self.host.has_menu:  # `raingym watch` also reports on the terminal
                notes = (", a win" if is_won else "") + (", with your help" if self._was_helped else "")
                print(f"Episode {self._number}: score {self.match.score}{notes}", flush=True)
        self._ending_frames += 1
        if self._ending_frames < END_FRAMES:
            return
        if self._number == self._episodes:
            self.back()
        else:
            self._begin(None)

    def _keep(self, replay: Replay) -> None:
        self.host.replay_store.add_recent(replay, f"{self.name}, helped" if self._was_helped else self.name)
