"""Plays the arcade through pygame's own event queue, with a clock that the test turns."""

from concurrent.futures import Executor, Future

import pygame
import pytest

from raingym.arcade import launch
from raingym.arcade.audio.speaker import Speaker
from raingym.arcade.play.agent_process import AgentProcess
from raingym.arcade.screens.loading import Loading
from raingym.render.canvas import Canvas
from raingym_cli import arcade_agents

AGENTS = arcade_agents.agents()


def post(kind, **attributes):
    pygame.event.post(pygame.event.Event(kind, **attributes))


class AtOnce(Executor):
    """In place of the agents' process, which is slow to start and answers when it likes."""

    def submit(self, function, *arguments):
        answer = Future()
        try:
            answer.set_result(function(*arguments))
        except Exception as problem:
            answer.set_exception(problem)
        return answer


def with_agent(agent):
    """Agents in which every name but that of the menu's catcher means this one."""
    return AGENTS._replace(
        make=lambda name, *rest, **more: AGENTS.make(name, *rest, **more) if "thrust" in more else agent
    )


class Driver:
    def __init__(self, *arguments, command=launch.play, agents=AGENTS, worker=AtOnce, **keywords):
        self.sounds, self._patch, play = [], pytest.MonkeyPatch(), Speaker.play
        self._patch.setattr(Speaker, "play", lambda *given: (self.sounds.append(given[1]), play(*given)))
        self._patch.setattr(AgentProcess, "_start", lambda agent_process: worker())
        if command is launch.play:
            keywords.setdefault("seed", 1)
        try:
            self.arcade = command(agents, *arguments, **keywords)
            self.settle()
        except BaseException:
            self.__exit__()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._patch.undo()
        if hasattr(self, "arcade"):
            self.arcade.close()

    @property
    def screen(self):
        return type(self.arcade.screen).__name__

    @property
    def series(self):
        return self.arcade.screen.series

    @property
    def match(self):
        return getattr(self.arcade.screen, "series", self.arcade.screen).match

    @property
    def presenter(self):
        return self.match.presenter

    @property
    def scene(self):
        return self.presenter.scene

    @property
    def save(self):
        return self.arcade.save_file.save

    @property
    def frame(self):
        """The frames that the match's env has played."""
        return self.match.core.standing(0).frames

    def settle(self):
        """Take the events, and wait for any loading that they begin."""
        self.arcade.take_events()
        while isinstance(self.arcade.screen, Loading) and self.arcade.is_running:
            self.arcade.screen.work.exception()
            self.wait()

    def send(self, kind, quickly=False, **attributes):
        """Unless it comes `quickly`, an event is too late to be part of a double click, or of steady tapping."""
        self.arcade.debouncer.advance(0.1 if quickly else 1.5)
        post(kind, **attributes)
        self.settle()

    def wait(self, frames=1):
        for _ in range(frames):
            self.arcade.advance(1 / 60)

    def wait_for(self, has_come, limit=20_000):
        for _ in range(limit):
            if has_come():
                return
            self.wait()
        raise AssertionError("it never came")

    def play_on(self):
        """Let time pass until play stops, and the card that follows takes input."""
        self.wait_for(lambda: self.screen != "Play")
        self.wait(30)

    def start(self):
        self.key(pygame.K_SPACE)
        if self.screen == "Ready":
            self.click(self.presenter.marker)
        self.count_down()
        assert self.screen == "Play"

    def count_down(self):
        self.wait_for(lambda: self.screen != "Countdown")

    def key(self, *keys, quickly=False):
        for key in keys:
            self.send(pygame.KEYDOWN, quickly, key=key)
            post(pygame.KEYUP, key=key)
            self.settle()

    def move(self, point):
        self.send(pygame.MOUSEMOTION, pos=self.arcade.square.to_window(point))

    def click(self, point, quickly=False):
        self.send(pygame.MOUSEBUTTONDOWN, quickly, pos=self.arcade.square.to_window(point), button=1)

    def button(self, label):
        return next(button for button in self.arcade.screen.buttons if button.label == label)

    def press(self, *labels):
        for label in labels:
            self.click(self.button(label).box.centre)

    def resize(self, size):
        pygame.display.set_mode(size, pygame.RESIZABLE)
        self.send(pygame.VIDEORESIZE, size=size, w=size[0], h=size[1])

    def pixels(self):
        self.arcade.draw()
        return pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)

    def words(self):
        """Each text that is drawn, with its y and its size."""
        words, write = [], Canvas.text
        Canvas.text = lambda canvas, text, *rest: (words.append((text, *rest[1:3])), write(canvas, text, *rest))
        try:
            self.arcade.draw()
        finally:
            Canvas.text = write
        return words

    def text(self):
        return " ".join(text for text, _, _ in self.words())

    def headline(self):
        return max(self.words(), key=lambda word: word[2])[0]
