"""The arcade's sounds, packed small. `static/speaker.js` unpacks them."""

import functools
import io
import wave

import numpy as np

from raingym.arcade.audio import synth

PEAK = 2**10  # of a stored sample. The sounds are soft and simple, so this is enough
RATES = (8_000, 11_025, 16_000, 22_050)  # samples a second
LOST_ENERGY = 0.002  # the share that may lie above what a sound's rate can hold

_ALWAYS = ("move", "select", "catch", "level", "win", "lose")
EFFECTS = {  # by the name of the presenter that plays them
    "": _ALWAYS,
    "raindrop": (*_ALWAYS, "miss", "warning", "thunder", "buy"),
    "flood": (*_ALWAYS, "treasure", "gem", "sponge", "umbrella", "splash"),
    "boomshine": (*_ALWAYS, "gem", "mine", *(f"chime{step}" for step in range(synth.CHIMES))),
}


@functools.cache
def packed(name: str) -> bytes:
    """An effect or a tune as a WAV file, whose 16-bit words are then replaced with their second differences.

    Those are small numbers for a smooth wave, so they compress well. Their low bytes come first, and then the high.
    """
    rate, samples = _at_lowest_rate(synth.sound(name))
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, rate, 0, "NONE", ""))
        writer.writeframes(np.rint(samples.clip(-1, 1) * PEAK).astype(np.int16).tobytes())
    words = np.frombuffer(file.getvalue(), "<i2")
    differences = np.diff(words, 2, prepend=np.zeros(2, np.int16)) + np.int16(128)  # so that most high bytes are 0
    return differences.astype("<i2").view(np.uint8).reshape(-1, 2).T.tobytes()


def _at_lowest_rate(samples: synth.Wave) -> tuple[int, np.ndarray]:
    spectrum = np.fft.rfft(samples)
    energy, hertz = np.abs(spectrum) ** 2, np.fft.rfftfreq(len(samples), 1 / synth.RATE)
    rate = next((each for each in RATES if energy[hertz > 0.45 * each].sum() < LOST_ENERGY * energy.sum()), RATES[-1])
    count = round(len(samples) * rate / synth.RATE)
    return rate, np.fft.irfft(spectrum, count) * count / len(samples)
