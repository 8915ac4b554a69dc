import numpy as np
import pygame
import pytest

from helpers.arcade_driver import Driver
from raingym.arcade.audio import synth


@pytest.mark.parametrize("name", synth.EFFECTS)
def test_an_effect_is_audible_unclipped_and_ends_without_a_click(name):
    wave = synth.EFFECTS[name]()
    assert 0.05 < np.abs(wave).max() <= 1
    assert abs(wave[0]) < 0.01
    assert abs(wave[-1]) < 0.01


@pytest.mark.parametrize("name", synth.TUNES)
def test_a_tune_loops_without_a_seam(name):
    wave = synth.music(name)
    assert 0.1 < np.abs(wave).max() < 0.6
    assert abs(wave[0] - wave[-1]) <= np.abs(np.diff(wave)).max()


def test_each_chime_is_higher_than_the_last():
    pitches = [np.abs(np.fft.rfft(synth.chime(step))).argmax() for step in range(synth.CHIMES)]
    assert (np.diff(pitches) > 0).all()


def test_m_mutes_music_and_effects_and_is_remembered():
    with Driver() as driver:
        assert pygame.mixer.get_busy()
        driver.key(pygame.K_m, pygame.K_DOWN)
        assert not pygame.mixer.get_busy()
    with Driver() as driver:
        assert not pygame.mixer.get_busy()
        driver.key(pygame.K_m)
        assert pygame.mixer.get_busy()


def test_with_no_audio_device_it_plays_on(monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "none-such")
    with Driver("RaindropSurvival-v0") as driver:
        assert pygame.mixer.get_init() is None
        driver.key(pygame.K_m, pygame.K_m, pygame.K_SPACE)
        driver.play_on()
        assert driver.screen == "Result"
        assert "miss" in driver.sounds
