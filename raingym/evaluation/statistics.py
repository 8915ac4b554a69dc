"""Means, interquartile means and performance profiles, each with its 95% interval.

`scores` is always one array for each id, with one normalised score for each training run.
"""

import functools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

CONFIDENCE = 0.95
RESAMPLES = 10_000
_TAILS = ((1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2)

Interval = tuple[float, float]


def mean_interval(values: ArrayLike) -> Interval | None:
    """Student's t interval for the mean. One value has none."""
    sample = np.asarray(values, np.float64)
    if len(sample) < 2:
        return None
    margin = t_multiplier(len(sample) - 1) * sample.std(ddof=1) / math.sqrt(len(sample))
    return float(sample.mean() - margin), float(sample.mean() + margin)


@functools.cache
def t_multiplier(freedom: int) -> float:
    """The half-width of the interval, in standard errors. (SciPy has it, but would double the size of the install.)"""
    # With t = sqrt(freedom) tan(angle), the density of the angle is proportional to cos(angle) ** (freedom - 1).
    angles = np.linspace(0, math.pi / 2, 2**15)
    density = np.cos(angles) ** (freedom - 1)
    area = np.concatenate([[0], np.cumsum(density[1:] + density[:-1])])
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE, area / area[-1], angles))


def interquartile_mean(scores: Sequence[ArrayLike]) -> tuple[float, Interval | None]:
    """The mean of the middle half of all runs, and its bootstrap interval."""
    estimate = float(_middle_half(_pooled(scores)).mean())
    if not _can_resample(scores):
        return estimate, None
    low, high = np.quantile(_middle_half(np.hstack(_resampled(scores))).mean(axis=1), _TAILS)
    return estimate, (float(low), float(high))


def performance_profile(scores: Sequence[ArrayLike], thresholds: np.ndarray) -> np.ndarray:
    """Three rows: the share of runs above each threshold, with every id weighted alike, and its interval's ends."""

    def share_above(runs: Sequence[np.ndarray]) -> np.ndarray:
        return np.mean([(each[..., np.newaxis] > thresholds).mean(axis=-2) for each in runs], axis=0)

    low, high = np.quantile(share_above(_resampled(scores, RESAMPLES // 5)), _TAILS, axis=0)
    return np.array([share_above([np.asarray(each) for each in scores]), low, high])


def _pooled(scores: Sequence[ArrayLike]) -> np.ndarray:
    return np.concatenate([np.asarray(each, np.float64) for each in scores])


def _can_resample(scores: Sequence[ArrayLike]) -> bool:
    return all(np.size(each) > 1 for each in scores)


def _middle_half(pooled: np.ndarray) -> np.ndarray:
    count = pooled.shape[-1]
    return np.sort(pooled)[..., count // 4 : count - count // 4]


def _resampled(scores: Sequence[ArrayLike], count: int = RESAMPLES) -> list[np.ndarray]:
    """A stratified bootstrap: runs are drawn again within each id. Its seed is fixed, so tables are repeatable."""
    rng = np.random.default_rng(0)
    return [rng.choice(np.asarray(each, np.float64), (count, np.size(each))) for each in scores]
