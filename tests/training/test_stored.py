"""Stored runs and results are checked like any other input."""

import json
import shutil
from pathlib import Path

import pytest

from helpers.training import command
from raingym_agents.sweeps import sweep

pytestmark = pytest.mark.needs("train")

SAMPLES = Path(__file__).parents[1] / "samples"
GONE = object()


@pytest.fixture(autouse=True)
def samples():
    shutil.copytree(SAMPLES / "run-v1", "run")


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
    ("recipe", [], "recipe must be a"),
    ("seed", "=1+1", "seed must be a whole number"),
    ("algo", "<b>", "Unknown algorithm"),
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
    ("id", "Flood-v0", "The report is of 'Raindrop-v0'"),
    ("report.split", "$x$", "split must be one of"),
    ("report.seeds", GONE, "has no 'seeds'"),
]


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        *PLAN_FAULTS,
        ("id", "os:system", "an id that is not registered"),
        ("version", "1", "version must be a whole number"),
        ("version", 2, "Upgrade raingym"),
    ],
)
def test_an_edited_run_is_refused(place, value, message):
    edit("run/run.json", place, value)
    status, printed = command("train", "--resume", "run", "--dry-run")
    assert status == 1
    assert "run.json" in printed
    assert message in printed


@pytest.mark.parametrize(("place", "value", "message"), PLAN_FAULTS + RESULT_FAULTS)
def test_an_edited_result_is_refused(place, value, message):
    edit("run/result.json", place, value)
    status, printed = command("train", "--resume", "run")
    assert (status, "result.json" in printed) == (1, True)
    assert message in printed


def test_a_run_cannot_claim_a_recipe_that_its_model_or_result_did_not_have():
    edit("run/run.json", "recipe.gamma", 0.5)
    assert "result.json is not of the run in its run.json: it has gamma=0.96" in command("train", "--resume", "run")[1]
    Path("run/result.json").unlink()
    assert "it was trained with gamma=0.96, not 0.5" in command("train", "--resume", "run")[1]


def test_a_sweep_gives_a_run_of_an_earlier_release_the_notes_that_its_table_had():
    shutil.copytree("run", "sweep/runs/old")
    edit("sweep/runs/old/result.json", "random", {"mean_return": 0.07, "return_interval": [0.0, 0.14]})
    (run,) = sweep.collect(Path("sweep")).runs
    assert run["notes"][0].startswith("it stayed at or near random's level")
