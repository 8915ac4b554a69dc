"""The results file in each of its versions, and folders of such files."""

import contextlib
import dataclasses
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import raingym
from helpers.reports import FLOOD, on_track, published, report, results_of, runs_of
from helpers.training import command
from raingym.evaluation.rules import fingerprint
from raingym.runs import file
from raingym.runs.run import Origin

SAMPLES = Path(__file__).parents[1] / "samples"
SAMPLE = (SAMPLES / "results-v2.json").read_text("utf-8")


def holds(new, old):
    """Whether every value of `old` is in `new`, at the same place."""
    return all(key in new and holds(new[key], old[key]) for key in old) if isinstance(old, dict) else new == old


@pytest.mark.filterwarnings("ignore:A file was skipped")
@pytest.mark.parametrize("name", ["results-v1.json", "results-v2.json", "results-v3.json", "run-v1/result.json"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_any_version_opens_whole_however_it_was_saved(name, encoding):
    text = (SAMPLES / name).read_text("utf-8")
    Path("mine.json").write_text(text, encoding, newline="\r\n")
    results, stored = raingym.Results.load("mine.json"), json.loads(text)
    del stored["format"], stored["version"]
    assert all(holds(*pair) for pair in zip(results.runs, stored.get("runs", [stored]), strict=True))
    results.save("again/mine.json")
    assert raingym.Results.load("again").records == results.records


def test_a_file_of_version_3_gives_typed_runs():
    own, trial = file.read(SAMPLES / "results-v3.json")
    assert (own.origin, own.config, own.curve_episodes, own.track) == (Origin.OWN, {"rate": 0.001}, 4, None)
    assert (trial.track.name, trial.track.seeds, trial.budget, trial.declared_steps) == ("tiny", (0,), 100, 30)
    assert (len(trial.report.endings), bool(trial.actions), trial.is_scripted) == (100, True, False)
    with pytest.raises(dataclasses.FrozenInstanceError):
        own.name = "other"


@pytest.mark.filterwarnings("ignore:A file was skipped")
def test_a_file_of_version_3_says_what_it_lacks_and_is_saved_as_it_was_read():
    _, (failed,), skipped = file.read_contents(SAMPLES / "results-v3.json")
    assert (failed, skipped) == (("my-ppo", "BoomshineClassic-v0", 0, "tiny", "KeyError: 'x'"), ["cut.json is empty"])
    raingym.Results.load(SAMPLES / "results-v3.json").save("again.json")
    assert json.loads(Path("again.json").read_bytes()) == json.loads((SAMPLES / "results-v3.json").read_bytes())


def test_an_old_result_gains_what_its_recipe_and_its_id_tell():
    run = file.read_result(SAMPLES / "run-v1-stacked" / "result.json")
    assert (run.name, run.origin, run.is_scripted, run.budget) == ("ppo", Origin.SWEEP, False, 512)
    assert (run.report.keywords, run.report.rules, run.report.anchors) == ({"frame_stack": 2}, None, (22.7, 132.03))
    assert run.curve_episodes is None
    later = json.loads((SAMPLES / "run-v1" / "result.json").read_bytes())
    later["report"]["version"] = "0.2.0"
    assert raingym.Results.from_runs([later]).records[0].curve_episodes == 2


def test_an_old_recipes_keywords_count_only_where_they_are_not_the_defaults():
    old = json.loads((SAMPLES / "run-v1" / "result.json").read_bytes())
    old["recipe"]["env"] = {"pixel_size": 84, "shared_spaces": False, "grayscale": True}
    assert raingym.Results.from_runs([old]).records[0].report.keywords == {"grayscale": True}


def test_a_result_of_version_2_is_written_as_it_was_read():
    file.write_result(Path("result.json"), file.read_result(SAMPLES / "result-v2.json"))
    assert holds(json.loads(Path("result.json").read_bytes()), json.loads((SAMPLES / "result-v2.json").read_bytes()))


def test_the_published_runs_have_the_rules_that_each_id_plays_by():
    assert {(run.id, run.report.rules) for run in published().records} == {(i, fingerprint(i)) for i in raingym.IDS}


@pytest.mark.parametrize(
    "keys",
    [
        {"gpu": ["a100"], "machine": "node7", "track": "B", "budget": "small", "random": 0.5},
        {"budget": 2.5, "random": {"torch": 7}, "scripted": "partly"},
        {"declared_steps": "1M", "curve_episodes": [5, 10], "curve_first_seed": None},
        {"curve": [{"steps": 1, "mean_return": 2.0, "loss": 3}]},
    ],
)
def test_keys_of_ones_own_are_kept_even_under_names_that_raingym_uses(keys):
    results_of(ids=FLOOD, origin="my lab", **keys).save("mine.json")
    assert holds(raingym.Results.load("mine.json").runs[0], keys | {"own_origin": "my lab"})


def test_a_sweeps_damaged_score_of_random_play_is_not_taken_for_a_key_of_ones_own():
    with pytest.raises(ValueError, match="random has no 'return_interval'"):
        results_of(ids=FLOOD, origin="sweep", random={"mean_return": 1})


def test_the_dicts_of_runs_are_copies():
    results = results_of(ids=FLOOD, config={"sizes": [8]})
    results.runs[0]["config"]["sizes"].clear()
    results.runs[0]["report"]["returns"].clear()
    assert (results.runs[0]["config"], len(results.runs[0]["report"]["returns"])) == ({"sizes": [8]}, 100)


def test_an_interval_that_is_not_of_the_returns_is_worked_out_again():
    """The returns are 40 and 60 in turn, so the standard error is 1.00504, and t is 1.98422."""
    wrong = report(anchors=(0, 100), returns=[40, 60] * 50, return_interval=[2, 1], normalized_interval=[5, 6])
    (run,) = results_of(ids=FLOOD, scores=[0], report=wrong).records
    assert run.report.return_interval == pytest.approx((48.0058, 51.9942), abs=1e-4)
    assert run.report.normalized_interval == pytest.approx((0.480058, 0.519942), abs=1e-6)


@pytest.mark.parametrize(("stored", "kept"), [([0.4, 0.6], (0.4, 0.6)), ([0.6, 0.7], None)])
def test_without_anchors_an_interval_is_kept_only_if_it_holds_its_estimate(stored, kept):
    old = report(normalized_interval=stored) | {"id": "Own-v0", "anchors": None}
    assert results_of(ids=FLOOD, id="Own-v0", report=old).records[0].report.normalized_interval == kept


@pytest.mark.parametrize(
    ("first", "second", "episodes"), [(slice(2), slice(2), 2), (slice(2), slice(3), None), (slice(1, 3),) * 2 + (None,)]
)
def test_a_curve_of_reports_records_its_episodes_if_they_are_the_first_validation_seeds(first, second, episodes):
    checks = (raingym.Report(**report(seeds=list(raingym.VALIDATION_SEEDS[part]))) for part in (first, second))
    results = raingym.Results()
    results.add("mine", report(), curve=enumerate(checks))
    (run,) = results.records
    assert (run.curve_episodes, run.curve[1].mean_return) == (episodes, report()["mean_return"])


@pytest.mark.parametrize(
    ("changes", "episodes"),
    [({"keywords": {"frame_stack": 4}}, 2), ({"keywords": {"puddles": 10}}, None), ({"split": "train"}, None)],
)
def test_a_curves_episodes_are_those_of_the_validation_seeds_only_at_the_default_settings(changes, episodes):
    check, results = raingym.Report(**report(seeds=list(raingym.VALIDATION_SEEDS[:2]), **changes)), raingym.Results()
    results.add("mine", report(), curve=[(1, check)])
    assert results.records[0].curve_episodes == episodes


@pytest.mark.needs("train")
def test_scalars_of_numpy_and_torch_are_stored_as_numbers():
    import torch

    results, score = raingym.Results(), torch.tensor(2.5, requires_grad=True)
    results.add("a", report(), np.int64(0), zip(np.linspace(0, 10, 4), [np.float32(0.5), 1, score, score], strict=True))
    results.add("a", raingym.Report(**report()), torch.tensor(1), np.array([[1e6, 3]]), cpu_seconds=np.float32(2))
    results.save("a.json")
    curves = [[tuple(point.values()) for point in run["curve"]] for run in raingym.Results.load("a.json").runs]
    assert curves == [[(0, 0.5), (3, 1), (7, 2.5), (10, 2.5)], [(1_000_000, 3)]]


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_folder_gives_each_run_once_whatever_else_it_holds():
    for run in results_of(ids=FLOOD).runs:
        raingym.Results.from_runs([run]).save(f"all/job {run['seed']}/result.json")
    shutil.copytree(SAMPLES / "run-v1", "all/sweep/runs/first")
    shutil.copy(SAMPLES / "results-v1.json", "all/sweep/results.json")
    shutil.copy(SAMPLES / "run-v1-stacked" / "result.json", "all/sweep/runs/first/result-256.json")
    shutil.copytree("all/job 0", "all/.ipynb_checkpoints")
    for name, text in {"config.json": '{"format": [1]}', "list.json": "[]", "log.txt": "{", "._x.json": "\0"}.items():
        Path("all", name).write_text(text)
    results = raingym.Results.load("all")
    assert (len(results), results.names) == (4, ["ppo", "mine"])
    Path("all/empty.json").touch()
    with pytest.warns(UserWarning, match="skipped: empty.json is empty"):
        assert len(raingym.Results.load("all")) == 4
    Path("all/cut.json").write_text(SAMPLE[:500])
    with pytest.raises(raingym.FormatError, match=r"cut\.json is damaged"):
        raingym.Results.load("all")


@pytest.mark.parametrize(("old", "new"), [('"format"', '"formau"'), ("raingym results", "raingym resultr")])
def test_a_file_of_runs_whose_format_is_damaged_is_never_passed_over(old, new):
    results_of(ids=FLOOD).save("whole.json")
    Path("flipped.json").write_text(SAMPLE.replace(old, new, 1), "utf-8")
    with pytest.raises(raingym.FormatError, match=r"flipped\.json is damaged: it holds runs"):
        raingym.Results.load(".")


def test_a_file_that_cannot_be_opened_is_named_and_the_rest_are_read():
    results_of(ids=FLOOD).save("mine.json")
    with contextlib.suppress(OSError):
        Path("loop.json").symlink_to("loop.json")
    if not Path("loop.json").is_symlink():  # Wine raises nothing
        pytest.skip("This account cannot make links")
    with pytest.warns(UserWarning, match="skipped: loop.json could not be read"):
        assert len(raingym.Results.load(".")) == 3


def test_a_result_that_was_copied_out_of_its_folder_counts():
    shutil.copy(SAMPLES / "run-v1" / "result.json", "ppo-seed0.json")
    assert len(raingym.Results.load(".")) == 1
    shutil.copy(SAMPLES / "run-v1" / "run.json", "run.json")  # now it is the earlier result of a run that goes on
    assert len(raingym.Results.load(".")) == 0


def test_two_files_that_disagree_about_a_run_are_both_named():
    for name, score in (("a", 0.1), ("b", 0.2)):
        results_of(ids=FLOOD, scores=[score]).save(f"{name}.json")
    with pytest.raises(ValueError, match=r"in a\.json and in b\.json"):
        raingym.Results.load("a.json", "b.json")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("[]", "not a raingym results file"),
        (SAMPLE.replace('"version": 2', '"version": 4'), "Upgrade raingym"),
        (SAMPLE.replace('"seed": 1', '"seed": "1"'), "Run 2 in bad.json cannot be used: seed must be"),
        (SAMPLE.replace('"name"', '"nome"'), "has no 'name'"),
        (SAMPLE.replace('"normalized": ', '"normalized": 1e3, "x": ', 1), "Unknown report key 'x'"),
        (SAMPLE.replace('"returns": [', '"returns": [1, '), "there are 101 returns"),
        (SAMPLE.replace('"runs"', '"unfinished": [{"name": "a"}], "runs"'), "Each of unfinished has no 'id'"),
        (SAMPLE.replace('"runs"', '"skipped": "a", "runs"'), "skipped must be a list"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named_and_nothing_is_written(text, message):
    Path("bad.json").write_text(text, "utf-8")
    status, printed = command("report", "bad.json")
    assert (status, "bad.json" in printed, Path("report").exists()) == (1, True, False)
    assert message in printed


def test_the_command_needs_something_to_report():
    assert "or --baselines" in command("report")[1]
    assert "holds no results files" in command("report", ".")[1]
    assert "no runs on RaindropNight-v0" in command("report", SAMPLES / "results-v2.json", "--suite", "memory")[1]


@pytest.mark.parametrize("text", ['{"learning_rate": 0.001}', "my notes", SAMPLE[:500]], ids=range(3))
def test_saving_replaces_a_file_that_holds_anything_else_only_if_told_to(text):
    Path("taken.json").write_text(text, "utf-8")
    with pytest.raises(FileExistsError, match="not a results file"):
        results_of(ids=FLOOD).save("taken.json")
    assert Path("taken.json").read_text("utf-8") == text
    results_of(ids=FLOOD).save("taken.json", overwrite=True)
    assert len(raingym.Results.load("taken.json")) == 3


@pytest.mark.parametrize(
    "change",
    [{"seed": 7}, {"name": "b"}, {"report": report()}, {"curve": []}, {"config": 2}, {"actions": "other"}],
    ids=lambda change: next(iter(change)),
)
def test_saving_never_loses_a_stored_run_or_a_part_of_one(change):
    first, second, _ = runs_of(ids=FLOOD, config=1, curve=[{"steps": 1, "mean_return": 2}], actions="a", **on_track())
    Path("mine.json").touch()
    raingym.Results.from_runs([first]).save("mine.json")
    with pytest.raises(FileExistsError, match="would lose 1 stored run, such as seed 0 of mine on Flood-v0"):
        raingym.Results.from_runs([first | change]).save("mine.json")
    raingym.Results.from_runs([first | {"cpu_seconds": 2, "notes": ["again"], "also": {"x": report()}}, second]).save(
        "mine.json"
    )
    assert len(raingym.Results.load("mine.json")) == 2


def test_of_two_jobs_that_save_under_one_new_name_the_second_is_told(monkeypatch):
    write = file.write_atomically

    def after_the_other_job(path, data, replace):
        path.write_text(SAMPLE, "utf-8")
        write(path, data, replace=replace)

    monkeypatch.setattr(file, "write_atomically", after_the_other_job)
    with pytest.raises(FileExistsError):
        results_of(ids=FLOOD).save("mine.json")
    assert Path("mine.json").read_text("utf-8") == SAMPLE


@pytest.mark.parametrize("name", ["Flood-v0-0", "job.results", ".job.json"])
def test_saving_under_a_name_that_a_folders_report_leaves_out_is_warned_of(name):
    with pytest.warns(UserWarning, match="a report of its folder will leave it out"):
        results_of(ids=FLOOD).save(name)
    assert len(raingym.Results.load(name)) == 3


def test_the_report_of_replays_can_be_added():
    raingym.record(lambda _: 137, "BoomshineClassic-v0", seeds=[1])[0].save("one.replay")
    results = raingym.Results()
    results.add("me", json.loads(command("replay", "one.replay", "--report", "--json")[1]))
    assert results.runs[0]["report"]["seeds"] == [1]


def test_the_report_of_each_participant_of_a_study_can_be_added():
    sample = json.loads((SAMPLES / "participant-v1.json").read_bytes())
    for name in ("ann", "bob"):
        Path(f"{name}.json").write_text(json.dumps(sample | {"participant": name, "episodes": sample["episodes"][2:]}))
    *lines, _ = map(json.loads, command("replay", "ann.json", "bob.json", "--report", "--json")[1].splitlines())
    results = raingym.Results()
    for line in lines:
        results.add(line["participant"], line)
    assert results.names == ["ann", "bob"]
