"""Stored runs and results are checked like any other input."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from helpers.training import command
from raingym.reports import plots
from raingym_agents.sweeps import report
from raingym_agents.training.runs import build, checkpoints, run_files

pytestmark = pytest.mark.needs("train")

SAMPLES = Path(__file__).parents[1] / "samples"
GONE = object()


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plots, "draw", lambda *_: [])
    shutil.copytree(SAMPLES / "run-v1", "run")
    shutil.copy(SAMPLES / "results-v1.json", "results.json")


def edit(path, place, value):
    document = inner = json.loads(Path(path).read_bytes())
    *outer, last = (int(key) if key.isdigit() else key for key in place.split("."))
    for key in outer:
        inner = inner[key]
    inner[last] = value
    if value is GONE:
        del inner[last]
    Path(path).write_text(json.dumps(document), "utf-8")


PLAN_FAULTS = [
    ("recipe.gamma", 99, "gamma must be a number from 0 to 1"),
    ("recipe.reward_scale", "n/a", "reward_scale must be a number"),
    ("recipe.n_envs", GONE, "has no 'n_envs'"),
    ("recipe.gama", 0.9, "Did you mean 'gamma'"),
    ("recipe.env.thrust", -1, "thrust must be a number"),
    ("recipe.env.obs_type", "pixels", "obs_type cannot be 'pixels'"),
    ("recipe.policy", "cnn", "needs obs_type=pixels"),
    ("recipe", [], "recipe must be a table"),
    ("seed", "=1+1", "seed must be a whole number"),
    ("algo", "<b>", "Unknown algorithm"),
    ("id", "os:system", "an id that is not registered"),
    ("id", GONE, "has no 'id'"),
]
RESULT_FAULTS = [
    ("steps", "=1+1", "steps must be a whole number"),
    ("cpu_seconds", float("nan"), "cpu_seconds must be a number"),
    ("curve.1.mean_return", "1", "mean_return must be a number"),
    ("curve", None, "curve must be a list"),
    ("report.success_rate", "@x", "success_rate must be a number"),
    ("report.mean_return", 150, "the mean of the returns is 0.07"),
    ("report.normalized", 1.2, "normalized is 1.2"),
    ("report.on_protocol", True, "on_protocol is True"),
    ("report.return_interval", [1], "two numbers"),
    ("report.off_protocol", ["a\n| b |"], "a line of text"),
    ("report.id", "Flood-v0", "The report is of 'Flood-v0'"),
    ("report.split", "$x$", "split must be one of"),
    ("report.seeds", GONE, "has no 'seeds'"),
]


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [*PLAN_FAULTS, ("version", "1", "version must be a whole number"), ("version", 2, "Upgrade raingym")],
)
def test_an_edited_run_is_refused(place, value, message):
    edit("run/run.json", place, value)
    status, printed = command("train", "--resume", "run", "--dry-run")
    assert status == 1
    assert "run.json" in printed
    assert message in printed


@pytest.mark.parametrize(("place", "value", "message"), PLAN_FAULTS + RESULT_FAULTS)
def test_edited_results_are_refused_before_anything_is_written(place, value, message):
    edit("results.json", f"runs.0.{place}", value)
    edit("run/result.json", place, value)
    assert message in command("benchmark", "--from", "results.json", "--out", "out")[1]
    assert message in command("train", "--resume", "run")[1]
    assert not Path("out").exists()


@pytest.mark.parametrize(("runs", "message"), [([], "no list of runs"), ([{}], "has no 'id'"), ([3], "JSON object")])
def test_results_without_runs_are_refused(runs, message):
    edit("results.json", "runs", runs)
    assert message in command("benchmark", "--from", "results.json", "--out", "out")[1]


@pytest.mark.parametrize("saved_anew", [False, True])
def test_a_run_cannot_claim_a_recipe_that_its_model_or_result_did_not_have(saved_anew):
    if saved_anew:
        plan = run_files.read_plan(Path("run"))
        checkpoints.save(Path("run/model.zip"), build.make_model(plan), plan, checkpoints.Progress(), with_buffer=False)
    edit("run/run.json", "recipe.gamma", 0.5)
    assert "result.json is not of the run in its run.json: it has gamma=0.96" in command("train", "--resume", "run")[1]
    Path("run/result.json").unlink()
    assert "it was trained with gamma=0.96, not 0.5" in command("train", "--resume", "run")[1]


def test_stored_text_stays_text_in_the_table():
    edit("results.json", "runs.0.report.off_protocol", ["<b>x</b> | *y* _z_ [a](b) min_gap=[1, 2]"])
    assert command("benchmark", "--from", "results.json", "--out", "out")[0] == 0
    expected = r"&lt;b&gt;x&lt;/b&gt; \| \*y\* \_z\_ [a\](b) min_gap=[1, 2]"
    assert expected in Path("out/table.md").read_text("utf-8")


def test_stored_runs_share_a_row_only_if_they_share_a_recipe_and_each_counts_once():
    (run,) = report.read(Path("results.json"))
    other = {**run, "seed": 2, "recipe": {**run["recipe"], "gamma": 0.5}}
    edit("results.json", "runs", [run, run, {**run, "seed": 1}, other])
    _, printed = command("benchmark", "--from", "results.json", "--out", "out")
    with open("out/results.csv", newline="", encoding="utf-8") as file:
        rows = [(row["algo"], row["seed"]) for row in csv.DictReader(file)]
    assert rows == [("ppo", "0"), ("ppo", "1"), ("ppo (2)", "2")]
    assert "ppo (2) on Raindrop-v0: its recipe has gamma=0.5, not 0.96." in printed
