import numpy as np
import pytest

from raingym.evaluation.statistics import (
    aggregates,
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
