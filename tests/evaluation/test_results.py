"""`raingym.Results` gives the right figures, and never mixes runs silently."""

import json
import pickle
import re
import warnings

import numpy as np
import pytest

import raingym
from helpers.reports import CORE, published, report, results_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

FLOOD = ["Flood-v0"]


def test_the_suites_and_the_validation_seeds_are_frozen():
    assert dict(raingym.SUITES) == {
        "core": ("RaindropSurvival-v0", "RaindropStory-v0", "Flood-v0", "FloodStorm-v0", "Boomshine-v0"),
        "memory": ("RaindropNight-v0", "FloodNight-v0"),
    }
    assert range(2**52 + 2**32, 2**52 + 2**32 + 10_000) == raingym.VALIDATION_SEEDS


def test_the_published_baselines_cover_every_id_and_have_rliables_figures():
    assert published().names == ["random", "greedy", "expert", "planner", "ppo", "ppo-long"]
    assert list(published().summary(raingym.IDS)) == published().names
    summary = published().summary("core")
    assert (summary["ppo"]["iqm"], summary["ppo-long"]["iqm"]) == pytest.approx((0.450, 0.888), abs=5e-4)
    assert summary["ppo-long"]["iqm_interval"] == pytest.approx((0.874, 0.902), abs=2e-3)
    assert (summary["expert"]["iqm"], summary["expert"]["iqm_interval"]) == (1, None)
    assert pickle.loads(pickle.dumps(summary)) == summary
    assert json.loads(json.dumps(summary))["ppo"]["runs"] == 25


def test_the_matrix_has_runs_by_seed_and_ids_in_the_suites_order():
    backwards = raingym.Results.from_runs(reversed(results_of().runs))
    expected = np.add.outer([0.2, 0.5, 0.9], np.arange(5) / 100)
    np.testing.assert_allclose(backwards.matrix("mine", suite="core"), expected)
    np.testing.assert_allclose(backwards.matrix("mine", ["raingym:Boomshine-v0", "Flood-v0"]), expected[:, [4, 2]])


def test_a_script_needs_one_run_for_an_interval_and_a_learner_needs_more():
    results = results_of(scores=(0.2, 0.5, 1.1)) + results_of("once", scores=[0.3]) + published()
    estimate, low, high = results.probability_of_improvement("mine", "expert", "core")
    assert low < estimate == pytest.approx(1 / 3)
    assert estimate < high
    with pytest.warns(UserWarning, match="once on RaindropSurvival-v0, .*1 run is too few"):
        assert results.probability_of_improvement("mine", "once") == (pytest.approx(2 / 3), None, None)


def test_with_no_suite_it_is_core_if_the_callers_runs_cover_that_and_otherwise_their_ids():
    assert (results_of(ids=[*CORE, "Raindrop-v0"]) + published()).matrix("ppo").shape == (5, 5)
    assert (results_of(ids=FLOOD) + published()).matrix("ppo").shape == (5, 1)


def test_a_name_may_hold_joiners_and_spaces_that_do_not_break():
    assert results_of(name := "Sato\xa0👨\u200d🎨", FLOOD).names == [name]


def test_a_name_is_the_same_whether_its_accents_are_composed_or_not():
    apart, results = "Re\u0301seau", results_of("R\u00e9seau", FLOOD)
    results.add(apart, report(normalized=0.7), seed=3)
    assert (results.names, results.matrix(apart).shape) == (["R\u00e9seau"], (4, 1))
    assert (results.summary()[apart]["runs"], results.probability_of_improvement(apart, apart)[0]) == (4, 0.5)


def test_a_missing_id_is_named():
    results = results_of(ids=CORE[1:]) + published()
    with pytest.warns(UserWarning, match="mine: .* no runs on RaindropSurvival-v0"):
        summary = results.summary("core")
    assert "mine" not in summary
    for ask in (lambda: summary["mine"], lambda: results.matrix("mine", "core")):
        with pytest.raises((KeyError, ValueError), match="no runs on RaindropSurvival-v0"):
            ask()


def test_unequal_numbers_of_runs_are_named():
    results = results_of(ids=CORE[:2])
    results.add("mine", report(CORE[0], 0.7), seed=3)
    with pytest.raises(ValueError, match="4 on RaindropSurvival-v0, 3 on RaindropStory-v0"):
        results.matrix("mine")
    with pytest.warns(UserWarning, match="unequal numbers of runs"):
        assert results.summary()["mine"]["mean"] == pytest.approx((2.3 / 4 + 1.63 / 3) / 2)


def test_a_run_never_counts_twice():
    results = results_of(ids=FLOOD)
    with pytest.raises(ValueError, match="Seed 1 of mine on Flood-v0 has been added already"):
        results.add("mine", report(), seed=1)
    with pytest.warns(UserWarning, match="mine on Flood-v0: a run that was given twice counts once"):
        assert len(results + results) == 3
    with pytest.raises(ValueError, match=r"Seed 0 of mine on Flood-v0 .* different reports"):
        results + results_of(ids=FLOOD, scores=[0.3])


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"on_protocol": False, "off_protocol": ["puddles=10, not 50"]}, "Off-protocol: puddles=10, not 50 (seed 3)"),
        ({"split": "held_out"}, "the split held_out"),
        ({"palette": "train"}, "the palette train, which its observations do not show (seed 3)"),
        ({"anchors": (0, 50)}, "other anchors, with random at 0 and the expert at 50 (seed 3)"),
        ({"anchors_source": "defaults"}, "the anchors of the default settings"),
        ({"obs_type": "tokens"}, "its runs saw different observations"),
        ({"continuous": True}, "others had continuous ones"),
        ({"normalized": 0.5}, "seeds 1, 3 have the same score in every episode"),
    ],
)
def test_a_run_unlike_the_others_is_named_wherever_it_counts(changes, told):
    results = results_of(ids=FLOOD) + published()
    results.add("mine", report(**{"normalized": 0.6, **changes}), seed=3)
    for ask in (lambda: results.matrix("mine"), lambda: results.probability_of_improvement("ppo", "mine")):
        with pytest.warns(UserWarning, match=re.escape(told)):
            ask()
    with pytest.warns(UserWarning, match=re.escape(told)):
        assert told in " ".join(results.summary()["mine"]["notes"])
    assert results.matrix("ppo").shape == (5, 1)


def test_runs_on_an_id_that_was_registered_with_other_defaults_are_named():
    results = raingym.Results()
    for name, puddles in (("a", 10), ("b", 40)):
        results.add(name, report(settings={"puddles": puddles, "frameskip": 4}) | {"id": "Few-v0"}, steps=0)
    with pytest.warns(UserWarning, match="on Few-v0: it played puddles=[14]0, and other runs of this id did not"):
        results.summary()


def test_suites_and_ids_can_be_joined():
    assert published().matrix("greedy", ["core", "memory", "Raindrop-v0"]).shape == (1, 8)


def test_an_id_without_anchors_has_no_aggregates_and_is_named():
    results = results_of(ids=FLOOD)
    results.add("mine", report() | {"id": "Unregistered-v0", "normalized": None, "normalized_interval": None})
    assert results.matrix("mine").shape == (3, 1)
    with pytest.raises(ValueError, match="without anchors on Unregistered-v0"):
        results.matrix("mine", ["Flood-v0", "Unregistered-v0"])


def test_a_variant_with_given_anchors_enters_results_and_other_anchors_on_it_are_named(tmp_path):
    raingym.register("Few-v0", base="BoomshineClassic-v0", frameskip=2)
    reports = [raingym.evaluate(lambda _, cell=cell: cell, "Few-v0", anchors=(2, 12)) for cell in (100, 120, 137)]
    results = raingym.Results()
    for seed, each in enumerate(reports):
        results.add("mine", each, seed)
    results.save(tmp_path / "few.json")
    results = raingym.Results.load(tmp_path)
    assert results.matrix("mine").ravel().tolist() == [(each.mean_return - 2) / 10 for each in reports]
    results.add("theirs", raingym.evaluate(lambda _: 137, "Few-v0", anchors=(0, 12)))
    with pytest.warns(UserWarning, match="mine on Few-v0: normalised by other anchors, with random at 2"):
        results.matrix("mine")


def test_runs_under_a_baselines_name_never_join_the_baseline():
    theirs = raingym.Results.from_runs({**run, "seed": 10 + run["seed"]} for run in results_of("ppo").runs)
    for results in (theirs + published(), published() + theirs):
        with pytest.warns(UserWarning, match=r"ppo \(own\): these runs are kept apart from the published"):
            summary = results.summary()
        assert (summary["ppo"]["runs"], summary["ppo (own)"]["runs"]) == (25, 15)


def as_swept(*names):
    """The published runs as a sweep of raingym 0.1.0 stored them."""
    runs = (run for run in published().runs if run["name"] in names and run["id"] in CORE)
    return [{key: value for key, value in run.items() if key not in ("name", "published")} for run in runs]


def test_a_sweeps_masked_story_runs_complete_its_long_ppo():
    results = raingym.Results.from_runs(as_swept("ppo-long"))
    assert results.summary()["ppo-long"]["iqm"] == published().summary()["ppo-long"]["iqm"]
    story = [run for run in as_swept("ppo-long") if run["algo"] == "ppo-masked"]
    unmasked = raingym.Results.from_runs({**run, "algo": "ppo"} for run in story)
    assert (results + unmasked).names == ["ppo-long", "ppo-masked-long"]


def test_sweeps_that_repeat_each_other_or_our_baselines_are_joined():
    old, new = as_swept("greedy"), as_swept("greedy")
    old[0]["report"] = report(old[0]["id"], 0.1)
    old, new = map(raingym.Results.from_runs, (old, new))
    assert (new + published()).names == published().names
    assert (old + published()).names == [*published().names, "greedy (sweep)"]
    with warnings.catch_warnings(action="ignore"):
        assert (new + old).names == ["greedy", "greedy (2)"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": " "}, "name must be 1 to 100 characters"),
        ({"name": "a\nb"}, "name must be a line of text"),
        ({"report": 61.5}, "what raingym.evaluate returns"),
        ({"report": {key: value for key, value in report().items() if key != "lengths"}}, "has no 'lengths'"),
        ({"seed": 0.5}, "seed must be a whole number"),
        ({"curve": [1.0, 2.0]}, r"must be \(steps, score\)"),
        ({"curve": {1000: 2.0}}, r"a list of \(steps, score\)"),
        ({"curve": [(1000, np.nan)]}, "The score at 1,000 steps must be a number"),
        ({"curve": [(50, 1000), (40, 2000)]}, "steps goes back from 50 to 40"),
        ({"curve": [{"steps": 1, "mean_return": 2, "cpu_second": 3}]}, "Did you mean 'cpu_seconds'"),
    ],
)
def test_a_bad_run_is_refused(arguments, message):
    results = raingym.Results()
    with pytest.raises((ValueError, TypeError), match=message):
        results.add(**{"name": "mine", "report": report(), **arguments})
    assert not results


@pytest.mark.parametrize(
    ("name", "suite", "message"),
    [
        ("ppo-lng", "core", "Did you mean 'ppo-long'"),
        ("ppo", "Core", "Did you mean 'core'"),
        ("ppo", ["Flod-v0"], "Did you mean 'Flood-v0'"),
        ("ppo", FLOOD * 2, "Flood-v0 twice"),
        ("ppo", [], "a list of ids"),
    ],
)
def test_a_wrong_name_or_suite_is_refused(name, suite, message):
    with pytest.raises(ValueError, match=message):
        published().matrix(name, suite)
