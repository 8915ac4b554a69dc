"""Every sound and tune, computed from sines and noise. Pitches are MIDI note numbers, and times are seconds."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

RATE = 44_100  # samples a second
Wave = np.ndarray  # float32, from -1 to 1

PENTATONIC = (0, 2, 4, 7, 9)  # any of these notes sound well together, so a chain can play them in any rhythm
CHIMES = 16  # steps that a chain can climb
BELL, PLUCK, SOFT = (1, 0.3, 0, 0.12), (1, 0.45, 0.2, 0.08), (1, 0.12)  # the strength of each overtone
ATTACK, RELEASE = 0.004, 0.02  # an edge any sharper is heard as a click


def _times(seconds: float) -> Wave:
    return np.arange(round(seconds * RATE), dtype=np.float32) / RATE


def _envelope(times: Wave, attack: float = ATTACK, decay: float = 5) -> Wave:
    """A rise, and then a fall by `decay` powers of e that ends in silence."""
    end = times[-1]
    return np.minimum(times / attack, 1) * np.exp(-decay * times / end) * np.minimum((end - times) / RELEASE, 1)


@functools.cache
def note(pitch: float, seconds: float, overtones: Sequence[float], attack: float = ATTACK, decay: float = 5) -> Wave:
    times = _times(seconds)
    phase = times * np.float32(2 * np.pi * 440 * 2 ** ((pitch - 69) / 12))
    wave = sum(strength * np.sin(phase * n) for n, strength in enumerate(overtones, 1) if strength)
    return wave / sum(overtones) * _envelope(times, attack, decay)


def glide(start: float, stop: float, seconds: float) -> Wave:
    """A sine that slides between two frequencies."""
    times = _times(seconds)
    return np.sin(2 * np.pi * np.cumsum(np.geomspace(start, stop, len(times))) / RATE) * _envelope(times)


def noise(seconds: float, cutoff: float, attack: float = ATTACK, decay: float = 5) -> Wave:
    """Noise with little left above `cutoff` hertz."""
    times = _times(seconds)
    spectrum = np.fft.rfft(np.random.default_rng(round(cutoff)).standard_normal(len(times)))
    wave = np.fft.irfft(spectrum / (1 + (np.fft.rfftfreq(len(times), 1 / RATE) / cutoff) ** 2), len(times))
    return wave / np.abs(wave).max() * _envelope(times, attack, decay)


def mix(*parts: tuple[float, float, Wave]) -> Wave:
    """Waves mixed, each from its start time and at its loudness."""
    mixed = np.zeros(max(round(start * RATE) + len(wave) for start, _, wave in parts), np.float32)
    for start, loudness, wave in parts:
        mixed[round(start * RATE) :][: len(wave)] += loudness * wave
    return mixed


def arpeggio(pitches: Sequence[int], gap: float, seconds: float = 0.4, overtones: Sequence[float] = BELL) -> Wave:
    return mix(*((gap * n, 0.3, note(pitch, seconds, overtones)) for n, pitch in enumerate(pitches)))


def degree(step: int, root: int) -> int:
    """The pitch that is `step` notes up the scale."""
    octave, place = divmod(step, len(PENTATONIC))
    return root + 12 * octave + PENTATONIC[place]


def chime(step: int) -> Wave:
    return 0.28 * note(degree(step, 60), 1.0, BELL)


EFFECTS: dict[str, Callable[[], Wave]] = {
    "move": lambda: 0.12 * note(81, 0.05, SOFT),
    "select": lambda: 0.7 * arpeggio((76, 84), 0.05, 0.15),
    "refuse": lambda: arpeggio((50, 49), 0.08, 0.12, PLUCK),
    "catch": lambda: 0.4 * glide(520, 1500, 0.11),
    "miss": lambda: mix((0, 0.35, glide(230, 90, 0.2)), (0, 0.2, noise(0.16, 1800))),
    "warning": lambda: 0.5 * noise(0.6, 130, attack=0.4, decay=1),
    "thunder": lambda: mix((0, 0.45, noise(0.3, 2600)), (0.03, 0.75, noise(2.4, 150, attack=0.05, decay=4))),
    "treasure": lambda: arpeggio((83, 88), 0.06, 0.25),
    "gem": lambda: arpeggio((84, 88, 91, 96), 0.055),
    "sponge": lambda: mix((0, 0.35, glide(700, 160, 0.35)), (0, 0.12, noise(0.3, 900))),
    "umbrella": lambda: mix((0, 0.3, glide(200, 700, 0.16)), (0.1, 0.8, arpeggio((79,), 0))),
    "splash": lambda: mix((0, 0.55, noise(0.6, 2200, attack=0.02)), (0, 0.3, glide(320, 70, 0.4))),
    "level": lambda: arpeggio((67, 72, 76), 0.08, overtones=PLUCK),
    "mine": lambda: mix((0, 0.5, noise(0.4, 420)), (0, 0.45, glide(130, 45, 0.35))),
    "buy": lambda: arpeggio((79, 84, 88, 91), 0.045, 0.3),
    "win": lambda: arpeggio((72, 76, 79, 84, 79, 84, 88), 0.11, 0.7),
    "lose": lambda: arpeggio((67, 64, 60, 57), 0.17, 0.7, PLUCK),
    **{f"chime{step}": functools.partial(chime, step) for step in range(CHIMES)},
}


class Tune(NamedTuple):
    beat: float  # the length of one character of the melody
    chords: Sequence[Sequence[int]]  # one for each bar, bass note first
    melody: str  # bars of steps up the scale from middle C, with dots for rests
    voice: Sequence[float]
    ring: float  # how long a note of the melody lasts


_AM, _F, _C, _G = (45, 57, 60, 64), (41, 57, 60, 65), (48, 55, 60, 64), (43, 55, 59, 62)
_RAIN = "4.57.6.5 4..5.4.. 2.35.3.2 1..3.... 4.57.8.7 9..7.5.. 7.65.3.5 6...3..."
_FLOOD = "5.35.57. 4.24.45. 4.54.20. 1.3.6.3. 5.35.78. 9.87.54. 4.57.54. 3.6.5..."
_BUBBLES = "2...3... 4....... 2...0... 1....... 3...5... 4....... 2...4... 3......."
TUNES = {
    "rain": Tune(0.33, (_AM, _F, _C, _G) * 2, _RAIN, BELL, 1.1),
    "flood": Tune(0.2, (_C, _AM, _F, _G) * 2, _FLOOD, PLUCK, 0.35),
    "bubbles": Tune(0.42, (_C, _F, _AM, _G) * 2, _BUBBLES, SOFT, 2.4),
}


def music(name: str) -> Wave:
    """A tune that loops without a seam: what rings on past its end is added to its start."""
    tune = TUNES[name]
    bars = tune.melody.split()
    bar = tune.beat * len(bars[0])
    parts = []
    for number, ((bass, *chord), melody) in enumerate(zip(tune.chords, bars, strict=True)):
        start = number * bar
        parts += [(start + half * bar / 2, 0.11, note(bass, bar * 0.7, PLUCK, 0.01, 4)) for half in (0, 1)]
        parts += [(start, 0.04, note(pitch, bar * 1.2, SOFT, bar / 3, 2)) for pitch in chord]
        for place, step in enumerate(melody):
            if step != ".":
                tone = note(degree(int(step), 60), tune.ring, tune.voice)
                parts += [(start + (place + delay) * tune.beat, loud, tone) for delay, loud in ((0, 0.1), (3, 0.025))]
    wave, length = mix(*parts), round(bar * len(bars) * RATE)
    wave[: len(wave) - length] += wave[length:]
    return wave[:length]


def sound(name: str) -> Wave:
    """An effect or a tune."""
    return EFFECTS[name]() if name in EFFECTS else music(name)
