import csv
import json
import multiprocessing
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

from raingym_agents.sweeps import plots, report
from raingym_agents.training import checkpoints, records
from training_tools import TINY, command, flags, wait_for

pytestmark = pytest.mark.needs("train")

RAINDROP = "Raindrop-v0"
SAMPLES = Path(__file__).parents[1] / "samples"
PLOTS = {"curves_steps.png", "curves_cpu.png", "curves_wall.png", "profile.png"}


def sweep(out, *arguments, params=TINY):
    return command("benchmark", RAINDROP, "--out", out, "--workers", 2, *arguments, *flags(params))


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr(plots, "draw", lambda *_: None)


def test_a_sweep_writes_raw_results_a_table_and_plots(tmp_path):
    status, printed = sweep(tmp_path, "--algo", "random,ppo", "--seeds", 2)
    runs = report.read(tmp_path / "results.json")
    assert status == 0, printed
    assert [(run["algo"], run["seed"]) for run in runs] == [("ppo", 0), ("ppo", 1), ("random", 0)]
    mean = np.mean([run["report"]["mean_return"] for run in runs[:2]])
    assert f"| ppo \\*    | 2    | {mean:.1f} [" in (tmp_path / "table.md").read_text()
    assert "Off-protocol: duration=200" in printed
    with open(tmp_path / "results.csv", newline="") as file:
        assert [row["algo"] for row in csv.DictReader(file)] == ["random", "ppo", "ppo"]
    assert {path.name for path in tmp_path.glob("*.png")} == PLOTS


@pytest.mark.usefixtures("no_plots")
def test_a_failed_run_loses_no_other_and_a_rerun_does_only_that_one(tmp_path):
    blocked = tmp_path / "runs" / f"{RAINDROP}-ppo-seed0"
    blocked.mkdir(parents=True)
    (blocked / "notes.txt").write_text("mine")
    status, printed = sweep(tmp_path, "--algo", "ppo", "--seeds", 2)
    assert status == 1
    assert "seed0: FAILED" in printed
    (survivor,) = report.read(tmp_path / "results.json")
    (blocked / "notes.txt").unlink()
    status, printed = sweep(tmp_path, "--algo", "ppo", "--seeds", 2)
    assert status == 0
    assert "1 finished, 1 to do" in printed
    assert report.read(tmp_path / "results.json")[1] == survivor
    status, printed = sweep(tmp_path, "--algo", "ppo", params={**TINY, "steps": 1024})
    assert status == 1
    assert "steps=512, not 1024" in printed


@pytest.mark.usefixtures("no_plots")
def test_a_killed_worker_is_replaced_and_carries_on_from_its_checkpoint(tmp_path):
    model, killed = tmp_path / "runs" / f"{RAINDROP}-ppo-seed0" / "model.zip", []

    def kill_the_worker():
        wait_for(lambda: model.exists() and checkpoints.read_progress(model).steps)
        (worker,) = multiprocessing.active_children()
        worker.kill()
        killed.append(checkpoints.read_progress(model))

    killer = threading.Thread(target=kill_the_worker)
    killer.start()
    status, printed = sweep(
        tmp_path, "--algo", "ppo", "--seeds", 1, params={**TINY, "steps": 2048, "checkpoint_seconds": 0}
    )
    killer.join()
    result = records.read_result(model.parent)
    assert status == 0, printed
    assert killed[0].steps < result["steps"] == 2048
    assert result["curve"][0] == killed[0].curve[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--algo", "ppo,dqm"], "Did you mean 'dqn'"),
        (["Flod-v0"], "Did you mean 'Flood-v0'"),
        (["--seeds", 0], "--seeds must be"),
        (["--seeds", 9999], "at most 10,000 runs"),
        (["RaindropStory-v0", "--algo", "sac"], "discrete ones only"),
        (["--from", __file__], "not JSON"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_is_written(tmp_path, arguments, message):
    status, printed = command("benchmark", "--out", tmp_path / "sweep", *arguments)
    assert status == 1
    assert message in printed
    assert not (tmp_path / "sweep").exists()


def test_curves_are_averaged_on_a_common_axis():
    runs = [{"curve": [{"steps": 0, "mean_return": 0}, {"steps": end, "mean_return": 10}]} for end in (100, 199)]
    places, mean, low, high = plots.mean_curve(runs, "steps")
    assert (places[100], mean[100], mean[-1]) == pytest.approx((100, (10 + 1000 / 199) / 2, 10))
    assert high[100] - low[100] == pytest.approx(12.706 * (10 - 1000 / 199), abs=0.01)


@pytest.mark.usefixtures("no_plots")
def test_files_of_format_version_1_still_open(tmp_path):
    status, printed = command("benchmark", "--from", SAMPLES / "results-v1.json", "--out", tmp_path)
    (run,) = json.loads((SAMPLES / "results-v1.json").read_text())["runs"]
    assert status == 0
    assert f"{run['report']['mean_return']:.1f} [" in printed
    folder = shutil.copytree(SAMPLES / "run-v1", tmp_path / "run")
    assert records.read_result(folder)["steps"] == 512
    assert command("train", "--resume", folder, "--steps", 576)[0] == 0
    assert [point["steps"] for point in records.read_result(folder)["curve"]] == [0, 256, 512, 576]


@pytest.mark.parametrize(("change", "message"), [({"version": 2}, "Upgrade raingym"), ({"runs": [{}]}, "is damaged")])
def test_results_that_cannot_be_read_say_why(tmp_path, change, message):
    path = tmp_path / "results.json"
    path.write_text(json.dumps({**json.loads((SAMPLES / "results-v1.json").read_text()), **change}))
    assert message in command("benchmark", "--from", path, "--out", tmp_path / "out")[1]
