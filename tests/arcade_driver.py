"""Plays the arcade through pygame's own event queue, with a clock that the test turns."""

import functools

import pygame

import raingym_agents
from raingym.arcade.app import Arcade
from raingym.arcade.menu import Loading
from raingym.render.canvas import Canvas

make_catcher = functools.partial(raingym_agents.make, "kinematic")


def post(kind, **attributes):
    pygame.event.post(pygame.event.Event(kind, **attributes))


class Driver:
    def __init__(self, *arguments, seed=1, **keywords):
        self.arcade = Arcade(make_catcher, *arguments, seed=seed, **keywords)
        self.sounds = []
        play = self.arcade.speaker.play
        self.arcade.speaker.play = lambda effect, volume=1.0: (self.sounds.append(effect), play(effect, volume))
        self.settle()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.arcade.close()

    @property
    def screen(self):
        return type(self.arcade.screen).__name__

    @property
    def scene(self):
        return self.arcade.match.scene

    @property
    def frame(self):
        """The frames that the match's env has played."""
        return self.arcade.match.core.batch.games["frame"].item()

    def settle(self):
        """Take the events, and wait for any loading that they begin."""
        self.arcade.take_events()
        while isinstance(self.arcade.screen, Loading):
            self.arcade.screen.work.result()
            self.wait()

    def send(self, kind, **attributes):
        post(kind, **attributes)
        self.settle()

    def wait(self, frames=1):
        for _ in range(frames):
            self.arcade.advance(1 / 60)

    def play_on(self, limit=20_000):
        """Let time pass until play stops."""
        for _ in range(limit):
            if self.screen != "Play":
                return
            self.wait()
        raise AssertionError("the game never stopped")

    def key(self, *keys):
        for key in keys:
            post(pygame.KEYDOWN, key=key)
            self.send(pygame.KEYUP, key=key)

    def move(self, point):
        self.send(pygame.MOUSEMOTION, pos=self.arcade.square.to_window(point))

    def click(self, point):
        self.send(pygame.MOUSEBUTTONDOWN, pos=self.arcade.square.to_window(point), button=1)

    def button(self, label):
        return next(button for button in self.arcade.screen.buttons if button.label == label)

    def press(self, label):
        self.click(self.button(label).box.centre)

    def resize(self, size):
        pygame.display.set_mode(size, pygame.RESIZABLE)
        self.send(pygame.VIDEORESIZE, size=size, w=size[0], h=size[1])

    def pixels(self):
        self.arcade.draw()
        return pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)

    def text(self):
        """All the words that are drawn."""
        words, write = [], Canvas.text
        Canvas.text = lambda canvas, text, *rest: (words.append(text), write(canvas, text, *rest))
        try:
            self.arcade.draw()
        finally:
            Canvas.text = write
        return " ".join(words)
