"""Random numbers: SplitMix64, with its state in the game's record."""

import numpy as np

from raingym.engine.compiler import f32, rule, signed, unsigned
from raingym.engine.episode import Episode

_STEP = 0x9E3779B97F4A7C15 - 2**64  # words are signed, since Numba turns a mix of uint64 and int64 into a float
_MIX_1, _MIX_2 = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_STICKY_SALT = 0x5851F42D4C957F2D
POSITIVE = 2**63 - 1  # the mask that clears a word's sign
MOST_FAILURES = 2**29
_FRACTION_BITS = 24  # what a float32 holds
_FRACTION_MASK = 2**_FRACTION_BITS - 1
_FRACTION_UNIT = f32(2.0**-_FRACTION_BITS)


@rule
def mix(word: int) -> int:
    """Scramble 64 bits, one to one."""
    bits = np.uint64(word)
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    return int(np.int64(bits ^ (bits >> np.uint64(31))))


@rule
def advance(word: int, steps: int) -> int:
    """A stream's state after so many draws. It wraps around, which Numba only promises for unsigned numbers."""
    return int(np.int64(np.uint64(word) + np.uint64(steps) * np.uint64(_STEP)))


@rule
def seed_streams(game: Episode, seed: int) -> None:
    game.rng = mix(seed)
    game.sticky_rng = mix(seed ^ _STICKY_SALT)


@rule
def _fraction(word: int) -> float:
    return f32(mix(word) & _FRACTION_MASK) * _FRACTION_UNIT


@rule
def random(game: Episode) -> float:
    """A random number in [0, 1), from the episode's own stream."""
    game.rng = advance(game.rng, 1)
    return _fraction(game.rng)


@rule
def uniform(game: Episode, low: float, high: float) -> float:
    """A random number from `low` up to `high`."""
    return f32(low) + (f32(high) - f32(low)) * random(game)


@rule
def integer(game: Episode, low: int, high: int) -> int:
    """A random whole number from `low` to `high`, both included."""
    game.rng = advance(game.rng, 1)
    bits, count = unsigned(mix(game.rng)), unsigned(high - low) + unsigned(1)
    if high - low >= 2**32:  # the product below would overflow
        return low + signed(bits % count)
    return low + signed((bits & unsigned(2**32 - 1)) * count >> unsigned(32))


@rule
def failures_before(game: Episode, chance: float) -> int:
    """How many tries fail before the first succeeds, up to MOST_FAILURES. Its binary digits are independent."""
    failures, digit, all_fail = 0, 1, 1 - np.float64(chance)  # `all_fail`: the chance that `digit` tries all fail
    while digit < MOST_FAILURES and all_fail >= _FRACTION_UNIT:
        failures += digit * int(random(game) * (1 + all_fail) < all_fail)
        digit, all_fail = 2 * digit, all_fail * all_fail
    return MOST_FAILURES if digit == MOST_FAILURES and random(game) < all_fail else failures


@rule
def sticks(game: Episode) -> bool:
    """Whether the previous action stays in force for this frame."""
    chance = game.settings.repeat_action_probability
    if not chance > 0:  # one test, where `== 0` takes two
        return False
    game.sticky_rng = advance(game.sticky_rng, 1)
    return _fraction(game.sticky_rng) < chance
