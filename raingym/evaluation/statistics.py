"""Estimates with 95% intervals: the mean of a sample, a suite's headline, and Agarwal et al.'s (2021) aggregates.

`scores` is always one array for each id, with one normalised score for each training run. Each id counts equally,
however many runs it has. The aggregates are written as functions of the runs' weights, so that the bootstrap is the
same function with other weights.
"""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

CONFIDENCE = 0.95
RESAMPLES, BATCH = 10_000, 500
_TAILS = ((1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2)
_MAX_LOGARITHM = 100  # keeps the end of a hopelessly wide interval finite

Interval = tuple[float, float]
Scores = Sequence[np.ndarray]
Weights = Sequence[np.ndarray]  # for each id, resamples x runs, in rows that add up to 1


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


def aggregates(scores: Scores) -> dict[str, np.ndarray]:
    """The interquartile mean, the median, the mean and the optimality gap, each as (estimate, low, high)."""

    def all_four(weights: Weights) -> np.ndarray:
        means = np.array([weight @ runs for weight, runs in zip(weights, scores, strict=True)])
        capped = np.array([weight @ np.minimum(runs, 1) for weight, runs in zip(weights, scores, strict=True)])
        iqm = _interquartile_mean(scores, weights)
        return np.column_stack([iqm, np.median(means, axis=0), means.mean(axis=0), 1 - capped.mean(axis=0)])

    return dict(zip(("iqm", "median", "mean", "optimality_gap"), _bootstrap(all_four, scores).T, strict=True))


def headline(scores: Scores) -> np.ndarray:
    """The geometric mean over ids of 1 + s, less 1, where s is an id's mean, floored at 0. As (estimate, low, high).

    The interval is Student's t on the mean of the logarithms, with the freedom of the id that has the fewest runs. A
    percentile bootstrap would cover about 80% with three runs. With one run, the interval has no width.
    """
    levels = np.array([1 + max(runs.mean(), 0) for runs in scores])
    fewest, margin = min(map(len, scores)), 0.0
    if fewest > 1:
        errors = np.array([runs.std(ddof=1) / math.sqrt(len(runs)) for runs in scores]) / levels
        margin = t_multiplier(fewest - 1) * math.hypot(*errors) / len(scores)
    logarithms = np.log(levels).mean() + np.array([0, -margin, margin])
    return np.expm1(logarithms.clip(0, _MAX_LOGARITHM)).round(12)


def probability_of_improvement(scores: Scores, others: Scores) -> np.ndarray:
    """The chance that a run beats one of the others on an id drawn at random, where a tie counts as half.

    It is (estimate, low, high). The two sides are resampled independently.
    """
    wins = [(np.sign(ours[:, np.newaxis] - theirs) + 1) / 2 for ours, theirs in zip(scores, others, strict=True)]

    def chance(weights: Weights) -> np.ndarray:
        by_id = zip(weights[: len(wins)], wins, weights[len(wins) :], strict=True)
        return np.mean([(ours @ won * theirs).sum(axis=1) for ours, won, theirs in by_id], axis=0)

    return _bootstrap(chance, [*scores, *others]).clip(0, 1)


def performance_profile(scores: Scores, thresholds: np.ndarray) -> np.ndarray:
    """Three rows: the share of runs above each threshold, and the ends of its interval."""
    above = [runs[:, np.newaxis] > thresholds for runs in scores]
    return _bootstrap(lambda weights: np.mean(list(map(np.matmul, weights, above)), axis=0), scores)


def _interquartile_mean(scores: Scores, weights: Weights) -> np.ndarray:
    """It drops a quarter of the runs at each end, rounded down to whole runs as SciPy's `trim_mean` does."""
    pooled, shares = np.concatenate(scores), np.hstack(weights) / len(scores)
    order, cut = np.argsort(pooled), len(pooled) // 4 / len(pooled)
    kept = np.diff(np.cumsum(shares[:, order], axis=1).clip(cut, 1 - cut), axis=1, prepend=cut)
    return kept @ pooled[order] / (1 - 2 * cut)


def _bootstrap(statistic: Callable[[Weights], np.ndarray], scores: Scores) -> np.ndarray:
    """The estimate and its percentile interval, with runs drawn again within each id.

    The seed is fixed, so tables are repeatable.
    """
    rng, even = np.random.default_rng(0), [np.full((1, len(runs)), 1 / len(runs)) for runs in scores]

    def resampled() -> Weights:
        return [rng.multinomial(each.size, each[0], BATCH) / each.size for each in even]

    batches = RESAMPLES // BATCH if max(map(len, scores)) > 1 else 1  # single runs are drawn alike every time
    ends = np.quantile(np.concatenate([statistic(resampled()) for _ in range(batches)]), _TAILS, axis=0)
    rounded = np.concatenate([statistic(even), ends]).round(12)
    return rounded + 0.0  # so rounding errors leave no estimate outside its interval, and no negative zero
