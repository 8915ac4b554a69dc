"""`raingym.Results` gives the right figures, and never mixes runs silently."""

import itertools
import json
import pickle
import re
import warnings

import numpy as np
import pytest

import raingym
from helpers.reports import CORE, FLOOD, on_track, published, report, results_of, runs_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def test_the_suites_and_the_validation_seeds_are_frozen():
    assert dict(raingym.SUITES) == {
        "core": ("RaindropSurvival-v0", "RaindropStory-v0", "Flood-v0", "FloodStorm-v0", "Boomshine-v0"),
        "memory": ("RaindropNight-v0", "FloodNight-v0"),
    }
    assert range(2**52 + 2**32, 2**52 + 2**32 + 10_000) == raingym.VALIDATION_SEEDS


def test_the_published_baselines_cover_every_id_and_have_rliables_figures():
    assert published().names == ["random", "greedy", "expert", "planner", "ppo", "ppo-long"]
    assert {(run.name, run.id) for run in published().records if not run.track} == set(
        itertools.product(published().names, raingym.IDS)
    )
    summary = published().summary("core")
    assert (summary["ppo"]["iqm"], summary["ppo-long"]["iqm"]) == pytest.approx((0.450, 0.888), abs=5e-4)
    assert summary["ppo-long"]["iqm_interval"] == pytest.approx((0.874, 0.902), abs=2e-3)
    scores = [summary[name]["score"] for name in published().names]
    assert scores == pytest.approx([0, 0.60, 1, 1.56, 0.48, 0.96], abs=5e-3)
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
        ({"keywords": {"frame_stack": 4}}, "different observations: the default and frame_stack=4"),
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
    runs = (run.to_dict() for run in published().records if run.name in names and run.id in CORE and not run.track)
    return [{key: run[key] for key in run if key not in ("name", "published", "origin", "scripted")} for run in runs]


def test_a_sweeps_masked_story_runs_complete_its_long_ppo():
    results = raingym.Results.from_runs(as_swept("ppo-long"))
    assert results.summary()["ppo-long"]["iqm"] == published().summary()["ppo-long"]["iqm"]
    story = [run for run in as_swept("ppo-long") if run["algo"] == "ppo-masked"]
    unmasked = raingym.Results.from_runs({**run, "algo": "ppo"} for run in story)
    assert (results + unmasked).names == ["ppo-long", "ppo-masked-long"]
    assert raingym.Results.from_runs(story).names == ["ppo-masked-long"]


def test_sweeps_that_repeat_each_other_or_our_baselines_are_joined():
    old, new = as_swept("greedy"), as_swept("greedy")
    old[0]["report"] = report(old[0]["id"], 0.1)
    old, new = map(raingym.Results.from_runs, (old, new))
    assert (new + published()).names == published().names
    assert (old + published()).names == [*published().names, "greedy (sweep)"]
    with warnings.catch_warnings(action="ignore"):
        assert (new + old).names == ["greedy", "greedy (2)"]


def notes(results, name="mine", suite=None):
    with warnings.catch_warnings(action="ignore"):
        return results.summary(suite)[name]["notes"]


def test_runs_under_other_rules_are_kept_apart_and_the_published_rules_are_the_right_ones():
    edited = runs_of(ids=FLOOD, scores=[0.1, 0.3, 0.4, 0.6, 0.7, 0.8])
    for run in edited[3:]:
        run["report"]["rules"] = "edited"
    edited[0]["report"]["rules"] = None  # from an earlier release, whose built-in ids played the same
    results = raingym.Results.from_runs(edited) + published()
    with pytest.warns(UserWarning, match="rules|kept apart"):
        assert results.matrix("mine (2)").ravel().tolist() == [0.6, 0.7, 0.8]
    assert "mine (2) on Flood-v0: it played the rules edited, which are not this id's released rules." in notes(
        results, "mine (2)"
    )
    assert "mine (2) on Flood-v0: it was scored under other rules." in notes(results, "mine (2)")
    assert "were made differently, and are kept apart" in notes(results)[0]
    assert not any("played" in note for name in ("mine", "ppo") for note in notes(results, name))


def test_edited_rules_of_a_built_in_id_are_named_with_no_baseline_beside_them():
    runs = runs_of(ids=FLOOD)
    for run, rules in zip(runs, (None, "edited", None), strict=True):
        run["report"]["rules"] = rules
    told = "mine on Flood-v0: it played the rules edited, which are not this id's released rules (seed 1)."
    assert notes(raingym.Results.from_runs(runs)) == [told]


def test_runs_of_ones_own_game_under_two_sets_of_rules_are_both_named():
    runs = [run | {"id": "Own-v0", "report": run["report"] | {"id": "Own-v0"}} for run in runs_of(ids=FLOOD)]
    runs[2]["report"]["rules"] = "edited"
    for name in ("mine", "mine (2)"):
        assert "and other runs of this id did not" in " ".join(notes(raingym.Results.from_runs(runs), name))


def test_a_run_that_the_learning_curves_leave_out_is_named():
    runs = runs_of(ids=FLOOD, curve=[{"steps": 1, "mean_return": 2}])
    del runs[1]["curve"]
    told = "mine on Flood-v0: a run has no curve, so the learning curves leave it out (seed 1)."
    assert notes(raingym.Results.from_runs(runs)) == [told]


def test_a_report_of_ones_own_game_that_is_too_old_to_have_rules_is_named():
    runs = [run | {"id": "Own-v0", "report": run["report"] | {"id": "Own-v0"}} for run in runs_of(ids=FLOOD)]
    del runs[1]["report"]["rules"]
    assert any(note.endswith("same rules as the others (seed 1).") for note in notes(raingym.Results.from_runs(runs)))


def test_an_agent_that_saw_more_than_the_others_is_named():
    runs = runs_of(ids=FLOOD)
    for run in runs:
        run["report"]["keywords"] = {"frame_stack": 24}
    alone = raingym.Results.from_runs(runs)
    assert alone.summary()["mine"]["notes"] == ["mine on Flood-v0: it was scored with frame_stack=24."]
    with pytest.warns(UserWarning, match="frame_stack=24"):
        (alone + published()).matrix("mine")


@pytest.mark.parametrize(("steps", "is_short"), [(949, True), (950, False)])
@pytest.mark.parametrize("witness", ["steps", "curve"])
def test_a_seed_that_stopped_short_is_named(steps, is_short, witness):
    runs = runs_of(ids=FLOOD)
    for run, taken in zip(runs, (1000, steps, 1000), strict=True):
        run[witness] = taken if witness == "steps" else [{"steps": taken, "mean_return": 1}]
    told = "mine on Flood-v0: a run stopped short, after 949 steps and not 1,000 (seed 1)."
    assert notes(raingym.Results.from_runs(runs)) == ([told] if is_short else [])


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"steps": 500, "budget": 2000}, "it took 500 steps of a budget of 2k"),
        ({"steps": 2000, "declared_steps": 1500}, "1.5k of its steps were declared, and not counted"),
        (on_track() | {"steps": 1001}, "it took 1,001 steps, and its track allows 1,000"),
        (on_track(seeds=range(4)), "it has 3 of the track's 4 seeds"),
        ({"notes": ["trained at night"]}, "trained at night"),
    ],
)
def test_what_a_run_says_of_its_budget_is_in_the_notes(keys, told):
    assert notes(results_of(ids=FLOOD, **keys)) == [f"mine on Flood-v0: {told}."]


def test_unlike_budgets_on_one_id_are_named_and_like_ones_are_not():
    ids = CORE[:2]
    mine = results_of(ids=ids[:1], steps=1_000_000) + results_of(ids=ids[1:], steps=250_000)
    same = results_of("same", ids[:1], steps=1_003_520) + results_of("same", ids[1:], steps=250_000)
    assert (mine + same).summary()["mine"]["notes"] == []
    with pytest.warns(UserWarning, match="they are: long 4M, mine 250k to 1M"):
        (mine + results_of("long", ids, steps=4_000_000)).probability_of_improvement("mine", "long")


def test_configs_that_differ_in_more_than_the_seed_are_named():
    results = raingym.Results()
    for seed, rate in enumerate(np.array([0.5, 0.5, 0.25])):
        results.add("mine", report(normalized=seed), seed, config={"seed": seed, "rate": rate, "sizes": (8, 8)})
    assert results.runs[2]["config"] == {"seed": 2, "rate": 0.25, "sizes": [8, 8]}
    assert notes(results) == ["mine on Flood-v0: its runs' configs differ in rate."]


def test_a_run_is_scripted_because_it_says_so():
    assert notes(results_of(ids=FLOOD, scores=[0.5], steps=0)) == []
    assert "1 run is too few" in notes(results_of(ids=FLOOD, scores=[0.5], steps=0, scripted=False))[0]


def test_published_runs_of_different_tracks_are_never_in_one_report():
    ours = results_of("ppo", FLOOD, published=True) + results_of("big", FLOOD, published=True, **on_track("big"))
    ours += results_of("pqn", FLOOD, published=True, **on_track())
    assert ours.names == ["ppo"]
    assert ours.on_track("big").names == ["big"]
    assert (ours + results_of(ids=FLOOD)).names == ["ppo", "mine"]
    assert list((ours + results_of(ids=FLOOD, **on_track())).summary()) == ["mine", "pqn"]
    with pytest.raises(ValueError, match="Did you mean 'tiny'"):
        ours.on_track("Tiny")


def test_a_track_gives_the_suite_and_ones_own_runs_of_two_tracks_get_rows_of_their_own():
    half = results_of(ids=FLOOD, **on_track(ids=CORE[2:4]))
    with pytest.raises(ValueError, match="no score on tiny: it has no runs on FloodStorm-v0"):
        half.matrix("mine")
    assert (half + results_of(ids=FLOOD, **on_track("big"))).names == ["mine (big)", "mine (tiny)"]
    with pytest.raises(ValueError, match="define the track tiny in different ways"):
        (half + results_of("other", FLOOD, **on_track())).on_track("tiny")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": " "}, "name must be 1 to 100 characters"),
        ({"name": "a\nb"}, "name must be a line of text"),
        ({"report": 61.5}, "what raingym.evaluate returns"),
        ({"report": {key: value for key, value in report().items() if key != "lengths"}}, "has no 'lengths'"),
        ({"report": report(seeds=list(range(100)))}, "not the first 100 of TEST_SEEDS"),
        ({"report": report(events={"boxes": [1]})}, "there are 1 counts of 'boxes'"),
        ({"report": report(by_setting={"a": 1})}, "'a' must be a JSON object"),
        ({"report": report(settings={"gravity": np.nan})}, "settings .* holds NaN"),
        ({"report": report() | {"mean_return": 1}}, "the mean of the returns is 45.9"),
        ({"report": report() | {"normalized": 0.6}}, "gives 0.5"),
        ({"report": report(off_protocol=["why"])}, "on_protocol is True"),
        ({"config": {"activation": print}}, "config must hold only .* <built-in function print>"),
        ({"seed": 0.5}, "seed must be a whole number"),
        ({"curve": [1.0, 2.0]}, r"must be \(steps, score\)"),
        ({"curve": {1000: 2.0}}, r"a list of \(steps, score\)"),
        ({"curve": [(1000, np.nan)]}, "The score at 1,000 steps must be a number"),
        (
            {"curve": [(1, raingym.Report(**report(CORE[0])))]},
            "a report of RaindropSurvival-v0, and the run is of Flood",
        ),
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
