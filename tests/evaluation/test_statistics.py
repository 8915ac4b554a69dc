import numpy as np
import pytest

from raingym.evaluation.statistics import (
    aggregates,
    headline,
    mean_interval,
    performance_profile,
    probability_of_improvement,
    t_multiplier,
)


@pytest.mark.parametrize(("freedom", "tabled"), [(1, 12.706), (2, 4.303), (4, 2.776), (30, 2.042), (9999, 1.960)])
def test_t_multipliers_match_the_table(freedom, tabled):
    assert t_multiplier(freedom) == pytest.approx(tabled, abs=5e-4)


def test_the_interval_of_five_runs_covers_the_true_mean_95_times_in_100():
    intervals = np.array([mean_interval(runs) for runs in np.random.default_rng(0).normal(3, 2, (4000, 5))])
    assert np.mean((intervals[:, 0] < 3) & (intervals[:, 1] > 3)) == pytest.approx(0.95, abs=0.01)


def test_one_run_has_no_interval():
    assert mean_interval([4.0]) is None


def by_id(*ids):
    return [np.array(runs, float) for runs in ids]


def test_the_headline_is_a_geometric_mean_of_the_ids_means_floored_at_random_play():
    assert headline(by_id([2, 4], [-1, 0.5], [1, 1, 1]))[0] == 1  # the cube root of 4 x 1 x 2, less 1


def test_the_headlines_interval_has_the_freedom_of_the_id_with_fewest_runs_and_stops_at_0():
    """The logarithms' standard errors are 0.06 / 2 and 0.08 / 2, so their mean's is 0.025. And t is 12.706."""
    scores = by_id([0.94, 1.06], 1 + 0.08 * 3**0.5 * np.array([-1, -1, 1, 1]))
    assert headline(scores) == pytest.approx([1, 2 / 1.37390 - 1, 2 * 1.37390 - 1], abs=1e-4)
    assert headline(by_id([0, 0.2]))[1] == 0


@pytest.mark.parametrize("runs", [3, 5, 10])
@pytest.mark.parametrize(
    ("means", "spreads"),
    [([1.37, 2.21, 0.66, 0.64, 0.4], [0.04, 0.16, 0.005, 0.02, 0.013]), ([0, 0.02, -0.02], [0.05] * 3), ([0.5], [0.1])],
    ids=["long PPO", "near random play", "one id"],
)
def test_the_headlines_interval_covers_the_truth_at_least_93_times_in_100(means, spreads, runs):
    truth = np.prod(1 + np.maximum(means, 0)) ** (1 / len(means)) - 1
    samples = np.random.default_rng(runs).normal(means, spreads, (1000, runs, len(means)))
    _, low, high = np.transpose([headline(sample.T) for sample in samples])
    assert np.mean((low <= truth) & (truth <= high)) >= 0.93


def test_the_interquartile_mean_drops_a_quarter_of_all_runs_at_each_end_rounded_down():
    estimate, low, high = aggregates(by_id([-100, 1, 2, 3], [4, 6, 7, 100]))["iqm"]
    assert estimate == 3.75
    assert low < estimate < high
    assert aggregates(by_id([-100, 1, 2, 3, 4, 10, 100]))["iqm"][0] == 4


def test_the_median_is_of_the_ids_means_and_the_gap_gives_no_credit_above_the_expert():
    found = {name: values[0] for name, values in aggregates(by_id([0, 0.2], [0, 0.8], [0.5, 4.5])).items()}
    assert found == pytest.approx({"iqm": 0.375, "median": 0.4, "mean": 1, "optimality_gap": 3.5 / 6})


def test_the_bootstrap_draws_runs_again_and_never_ids():
    assert aggregates(by_id([0, 0, 0], [1, 1, 1], [5, 5, 5]))["iqm"].tolist() == [1.6] * 3


def test_an_id_with_more_runs_has_no_more_weight():
    found = aggregates(by_id([0] * 2, [1] * 14))
    assert [values[0] for values in found.values()] == [0.5] * 4


def test_the_probability_of_improvement_counts_ties_as_half_and_resamples_both_sides():
    assert probability_of_improvement(by_id([1, 2], [5]), by_id([2, 3], [0, 1, 2]))[0] == (0.125 + 1) / 2
    assert probability_of_improvement(by_id([1]), by_id([0, 2])).tolist() == [0.5, 0, 1]
    assert probability_of_improvement(by_id([0, 2]), by_id([1])).tolist() == [0.5, 0, 1]


def test_the_profile_weights_ids_alike_whatever_their_runs():
    share, low, high = performance_profile(by_id([0.2, 0.6], [1.0] * 6), np.array([0, 0.4, 0.8, 1.0]))
    assert share.tolist() == [1, 0.75, 0.5, 0]
    assert (low.tolist(), high.tolist()) == ([1, 0.5, 0.5, 0], [1, 1, 0.5, 0])
