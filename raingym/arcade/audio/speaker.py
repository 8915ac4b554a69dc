"""The speaker. Where there is no audio device, it is silent and nothing else changes."""

import functools

import numpy as np
import pygame

from raingym.arcade.audio import synth
from raingym.arcade.play.saves import Settings

CHANNELS = 24
BUFFER = 512  # samples; short, so that a sound comes with its picture
VOLUME = 0.8  # leaves room for sounds that overlap
FADE = 500  # ms


class Speaker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._tune: str | None = None
        try:
            pygame.mixer.init(synth.RATE, -16, 1, BUFFER, allowedchanges=0)
            pygame.mixer.set_num_channels(CHANNELS)
            pygame.mixer.set_reserved(1)
            self._music: pygame.mixer.Channel | None = pygame.mixer.Channel(0)
        except (pygame.error, NotImplementedError):  # the second comes from a pygame built without a mixer
            self._music = None

    @property
    def has_device(self) -> bool:
        return self._music is not None

    def play(self, effect: str, volume: float = 1.0) -> None:
        if self.has_device and not self._settings.muted:
            sound = pygame.mixer.Sound(buffer=_samples(effect))
            sound.set_volume(volume)
            sound.play()

    def play_tune(self, tune: str | None) -> None:
        """Keep this tune going, as far as the settings allow. Call it whenever either may have changed."""
        if self._music is None:
            return
        if self._settings.muted:
            pygame.mixer.stop()
        tune = tune if self._settings.music and not self._settings.muted else None
        if tune != self._tune:
            self._tune = tune
            self._music.stop()
            if tune is not None:
                self._music.play(pygame.mixer.Sound(buffer=_samples(tune)), loops=-1, fade_ms=FADE)

    def close(self) -> None:
        if self.has_device:
            self._music = None
            pygame.mixer.quit()


@functools.cache
def _samples(name: str) -> bytes:
    return (synth.sound(name).clip(-1, 1) * VOLUME * np.iinfo(np.int16).max).astype(np.int16).tobytes()
