"""Callers' seeds, checked and turned into the words that start random streams."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np

from raingym.checks import brief, is_sequence, tensor_as_list, whole_number
from raingym.engine.entry import NO_INTS
from raingym.engine.seeds import FROM_STREAM, MAX_EPISODE_SEED, TRAINING_SEEDS


def words(seed: Any, count: int) -> np.ndarray:
    """The words for `seed`, `seed + 1` and so on."""
    first = whole_number("seed", seed, 0)
    if first + count < 2**63:
        return np.arange(first, first + count, dtype=np.int64)
    return np.array([word(first + offset) for offset in range(count)], np.int64)


def numbers(given: Any, parse: Callable[[Any], int]) -> np.ndarray:
    """`parse` of one seed or of each. It must leave 0 to 2^63 - 1 as they are, since an array of those skips it."""
    if hasattr(given, "__array__") and (given := np.atleast_1d(given)).dtype.kind in "iu" and given.ndim == 1:
        whole = np.ascontiguousarray(given, np.int64)
        if whole.min(initial=0) >= 0:
            return whole
    return np.array([parse(each) for each in (given if is_sequence(given) else [given])], np.int64)


def for_slots(seed: Any, indices: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Of these slots, those that `reset`'s seed, or list of seeds, reseeds; and their words."""
    if seed is None:
        return NO_INTS, NO_INTS
    seeds = _of_slots("seed", seed, indices, size)
    if not is_sequence(seeds):
        return indices, words(seed, size)[indices]
    if not isinstance(seeds, np.ndarray) or seeds.dtype == object:
        indices, seeds = indices[[each is not None for each in seeds]], [each for each in seeds if each is not None]
    return indices, numbers(seeds, word)


def _of_slots(name: str, given: Any, indices: np.ndarray, size: int) -> Any:
    """These slots' seeds, from a list with one for each of them or for each slot of the batch. One for all stays so."""
    given = tensor_as_list(given)
    if not is_sequence(given) or len(given) == len(indices):
        return given
    if len(given) != size:
        reset = f" or of the {len(indices):,} that are reset" if len(indices) != size else ""
        each = f"one for each of the {size:,} slots{reset}"
        raise ValueError(f"{name} must be one seed, or a list with {each}, not a list of {len(given):,}")
    return given[indices] if isinstance(given, np.ndarray) else [given[index] for index in indices.tolist()]


def word(seed: Any) -> int:
    """The word for one seed of any size."""
    number = whole_number("seed", seed, 0)
    if number < 2**63:
        return number
    return int.from_bytes(hashlib.sha256(hex(number).encode()).digest()[:8], "little", signed=True)


def episode_seeds(given: Any, indices: np.ndarray, size: int) -> np.ndarray:
    """The option `episode_seed` for these slots: None, one for all, or a list."""
    seeds = None if given is None else _of_slots("episode_seed", given, indices, size)
    if seeds is None or not is_sequence(seeds):
        return np.full(len(indices), _episode_seed(seeds), np.int64)
    return numbers(seeds, _episode_seed)


def seed_range(given: Any) -> tuple[int, int]:
    """The keyword `seed_range`, as its start and stop."""
    if given is None:
        return TRAINING_SEEDS
    if isinstance(given, range) and given.step == 1:
        given = (given.start, given.stop)
    if isinstance(given, range) or not is_sequence(given) or len(given) != 2:
        raise ValueError(f"seed_range must be None or (start, stop), not {brief(given)}")
    start = whole_number("The start of seed_range", given[0], 0, TRAINING_SEEDS[1] - 1)
    return start, whole_number("The stop of seed_range", given[1], start + 1, TRAINING_SEEDS[1])


def _episode_seed(given: Any) -> int:
    return FROM_STREAM if given is None else whole_number("episode_seed", given, 0, MAX_EPISODE_SEED)
