import csv
import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from helpers.training import TINY, command, flags, wait_for
from raingym.reports import plots
from raingym_agents.sweeps import local, report
from raingym_agents.training.runs import checkpoints, run_files

pytestmark = pytest.mark.needs("train")

RAINDROP = "Raindrop-v0"
SAMPLES = Path(__file__).parents[1] / "samples"
PLOTS = {"curves_steps.png", "curves_cpu.png", "curves_wall.png", "profile.png", "summary.png", "improvement.png"}


def sweep(out, *arguments, params=TINY):
    return command("benchmark", RAINDROP, "--out", out, "--workers", 2, *arguments, *flags(params))


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr(plots, "draw", lambda *_: [])


def test_a_sweep_writes_raw_results_a_table_and_plots(tmp_path):
    status, printed = sweep(tmp_path, "--algo", "random,ppo", "--seeds", 2)
    runs = report.read(tmp_path / "results.json")
    assert status == 0, printed
    assert [(run["algo"], run["seed"]) for run in runs] == [("ppo", 0), ("ppo", 1), ("random", 0)]
    for library in ("torch", "stable-baselines3"):  # a scripted agent must run where they are not installed
        assert [library in run["versions"] for run in runs] == [True, True, False]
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


@pytest.fixture
def sweep_of_one(tmp_path, no_plots):
    """A sweep's folder that holds the sample run under a name of its own, and the options that ask for that run."""
    shutil.copytree(SAMPLES / "run-v1", tmp_path / "runs" / "renamed")
    return ["benchmark", RAINDROP, "--algo", "ppo", "--seeds", 1, "--out", tmp_path, *flags({**TINY, "net_arch": [8]})]


def test_a_run_counts_once_whatever_its_folders_are_called(tmp_path, sweep_of_one):
    shutil.copytree(SAMPLES / "run-v1", tmp_path / "runs" / "renamed copy")
    status, printed = command(*sweep_of_one)
    assert (status, len(report.read(tmp_path / "results.json"))) == (0, 1)
    assert "1 finished, 0 to do" in printed


def test_new_seeds_with_another_recipe_are_refused(sweep_of_one):
    status, printed = command(*sweep_of_one, "--first-seed", 1, "--param", "learning_rate=0")
    assert status == 1
    assert "renamed was run with learning_rate=0.008, not 0.0. Choose another --out" in printed


@pytest.mark.usefixtures("no_plots")
def test_the_whole_ladder_is_scored_and_scripted_agents_keep_their_own_observations(tmp_path):
    arguments = ["--algo", "random,greedy,expert,planner", "--set", "obs_type=pixels", "--set", "max_episode_steps=1"]
    status, printed = sweep(tmp_path, *arguments)
    runs = {run["algo"]: run["report"] for run in report.read(tmp_path / "results.json")}
    assert status == 0, printed
    assert (
        min(runs[name]["mean_return"] for name in ("greedy", "expert", "planner")) > 2 * runs["random"]["mean_return"]
    )


def endless(out):
    """The options of a sweep that takes no checkpoint by itself, and a test of whether it is under way."""
    log = out / "runs" / f"{RAINDROP}-ppo-seed0" / "progress.csv"
    params = {**TINY, "steps": 10**9, "checkpoint_seconds": 86_400}
    return ["benchmark", RAINDROP, "--algo", "ppo", "--seeds", "1", "--out", str(out), *flags(params)], log


@pytest.mark.needs("posix")
def test_sigterm_to_the_whole_group_saves_a_checkpoint_before_the_sweep_ends(tmp_path):
    arguments, log = endless(tmp_path)
    process = subprocess.Popen([sys.executable, "-m", "raingym_cli", *arguments], start_new_session=True)
    try:
        wait_for(lambda: log.exists() or process.poll() is not None)
        process.terminate()  # as `timeout` does: to the process, then to its group
        os.killpg(process.pid, signal.SIGTERM)
        assert process.wait(60) == 130
    finally:
        process.kill()
    checkpoints.read_progress(log.with_name("model.zip"))


def test_a_spawned_worker_saves_a_checkpoint_when_the_sweep_is_interrupted(tmp_path, monkeypatch):
    arguments, log = endless(tmp_path)

    def interrupted(_):
        wait_for(log.exists)
        raise KeyboardInterrupt

    monkeypatch.setattr(local, "START_METHOD", "spawn")
    monkeypatch.setattr(local, "wait", interrupted)
    assert command(*arguments)[0] == 130
    checkpoints.read_progress(log.with_name("model.zip"))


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
    result = run_files.read_result(model.parent)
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


@pytest.mark.usefixtures("no_plots")
def test_files_of_format_version_1_still_open(tmp_path):
    status, printed = command("benchmark", "--from", SAMPLES / "results-v1.json", "--out", tmp_path)
    (run,) = json.loads((SAMPLES / "results-v1.json").read_text())["runs"]
    assert status == 0
    assert f"{run['report']['mean_return']:.1f} [" in printed
    folder = shutil.copytree(SAMPLES / "run-v1", tmp_path / "run")
    assert run_files.read_result(folder)["steps"] == 512
    assert command("train", "--resume", folder, "--steps", 576)[0] == 0
    assert [point["steps"] for point in run_files.read_result(folder)["curve"]] == [0, 256, 512, 576]
