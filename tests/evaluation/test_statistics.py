import numpy as np
import pytest

from raingym.evaluation.statistics import interquartile_mean, mean_interval, performance_profile, t_multiplier


@pytest.mark.parametrize(("freedom", "tabled"), [(1, 12.706), (2, 4.303), (4, 2.776), (30, 2.042), (9999, 1.960)])
def test_t_multipliers_match_the_table(freedom, tabled):
    assert t_multiplier(freedom) == pytest.approx(tabled, abs=5e-4)


def test_the_interval_of_five_runs_covers_the_true_mean_95_times_in_100():
    intervals = np.array([mean_interval(runs) for runs in np.random.default_rng(0).normal(3, 2, (4000, 5))])
    assert np.mean((intervals[:, 0] < 3) & (intervals[:, 1] > 3)) == pytest.approx(0.95, abs=0.01)


def test_one_run_has_no_interval():
    assert mean_interval([4.0]) is None
    assert interquartile_mean([[1.0], [2.0, 3.0]])[1] is None


def test_the_interquartile_mean_drops_a_quarter_of_all_runs_at_each_end():
    estimate, (low, high) = interquartile_mean([[-100, 1, 2, 3], [4, 6, 7, 100]])
    assert estimate == 3.75
    assert low < estimate < high


def test_the_bootstrap_draws_runs_again_and_never_ids():
    assert interquartile_mean([[0, 0, 0], [1, 1, 1], [5, 5, 5]]) == (1.6, (1.6, 1.6))


def test_the_profile_weights_ids_alike_whatever_their_runs():
    share, low, high = performance_profile([[0.2, 0.6], [1.0] * 6], np.array([0, 0.4, 0.8, 1.0]))
    assert share.tolist() == [1, 0.75, 0.5, 0]
    assert (low.tolist(), high.tolist()) == ([1, 0.5, 0.5, 0], [1, 1, 0.5, 0])
