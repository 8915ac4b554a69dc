import csv
import importlib.util
import json
import signal
import subprocess
import sys
from pathlib import Path

import filelock
import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import raingym
from raingym.benchmark.models import load_policy
from raingym_agents.training import build, checkpoints, recipes, records, trainer
from training_tools import OFF_POLICY, SHORT, TINY, command, flags, wait_for

pytestmark = pytest.mark.needs("train")

RAINDROP = "Raindrop-v0"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def started(algo="ppo", seed=0, **params):
    tiny = TINY if algo == "ppo" else OFF_POLICY
    return records.start_run(recipes.plan(RAINDROP, algo, seed, params={**tiny, **params}, settings=SHORT))


def weights(folder):
    return torch.cat([each.flatten() for each in load_policy(folder / "model.zip").state_dict().values()])


def logged_steps(folder):
    with open(folder / "progress.csv", newline="") as file:
        return [int(row["steps"]) for row in csv.DictReader(file)]


def stop_at(steps, how):
    def watcher(progress):
        if progress.steps >= steps:
            how()

    return watcher


def crash():
    raise MemoryError


def test_a_short_run_learns_to_catch():
    params = {"steps": 200_000, "n_envs": 256, "n_steps": 16, "batch_size": 1024, "evaluations": 1}
    result = trainer.train(records.start_run(recipes.plan(RAINDROP, params=params)))
    assert result["report"]["on_protocol"]
    assert result["report"]["normalized"] > 0.4
    assert result["curve"][-1]["mean_return"] > 2 * result["curve"][0]["mean_return"]


def test_the_command_leaves_a_model_logs_and_a_record():
    status, printed = command("train", RAINDROP, "--seed", 3, "--out", "mon essai é", *flags())
    folder = Path("mon essai é")
    run, result = (json.loads((folder / name).read_text()) for name in ("run.json", "result.json"))
    assert status == 0
    assert "512/512" in printed
    assert (run["seed"], run["recipe"]["env"], run["versions"]["torch"]) == (3, SHORT, torch.__version__)
    assert raingym.evaluate(folder, RAINDROP, **SHORT).returns == result["report"]["returns"]
    assert logged_steps(folder)[-1] == 512
    board = EventAccumulator(str(folder / "tensorboard")).Reload()
    assert [event.step for event in board.Scalars("validation/mean_return")] == [0, 256, 512]


def test_a_seed_repeats_a_run_and_its_neighbour_shares_no_episode():
    first, again, other = started(), started(), started(seed=1)
    for folder in (first, again):
        trainer.train(folder)
    assert torch.equal(weights(first), weights(again))
    episodes = []
    for folder in (first, other):
        env = build.make_model(records.read_plan(folder)).env
        env.reset()
        episodes.append({info["episode_seed"] for info in env.unwrapped.reset_infos})
    assert len(episodes[0] | episodes[1]) == 2 * TINY["n_envs"]


def test_the_native_env_and_dummy_vec_env_train_the_same_policy():
    native, dummy = started(), started(vec_env="dummy")
    for folder in (native, dummy):
        trainer.train(folder)
    assert torch.equal(weights(native), weights(dummy))


def test_a_run_never_overwrites_another():
    assert [started().name, started().name] == [f"{RAINDROP}-ppo-seed0", f"{RAINDROP}-ppo-seed0-2"]
    status, printed = command("train", RAINDROP, "--out", f"runs/{RAINDROP}-ppo-seed0", *flags())
    assert status == 1
    assert "--resume" in printed


@pytest.mark.parametrize("algo", ["ppo", "dqn", "sac"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_a_checkpoint_and_resume_carries_on_from_it(algo, number):
    folder, seen = started(algo), []
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job begins with it ignored
    try:
        with pytest.raises(trainer.Stopped):
            trainer.train(folder, stop_at(256, lambda: signal.raise_signal(number)))
    finally:
        signal.signal(signal.SIGINT, before)
    stopped = weights(folder)
    result = trainer.train(folder, lambda progress: seen.append(progress.steps))
    assert (seen[0], result["steps"]) == (256, 512)
    assert [point["steps"] for point in result["curve"]] == [0, 256, 512]
    assert not torch.equal(stopped, weights(folder))


def test_a_checkpoint_restores_the_weights_the_optimiser_and_the_replay_buffer():
    plan = records.read_plan(folder := started("dqn"))
    model = build.make_model(plan).learn(256)
    checkpoints.save(folder / "model.zip", model, checkpoints.Progress(), with_buffer=True)
    restored = build.make_model(plan, folder / "model.zip")
    checkpoints.restore_buffer(folder / "model.zip", restored)
    torch.testing.assert_close(restored.policy.state_dict(), model.policy.state_dict())
    torch.testing.assert_close(*(each.policy.optimizer.state_dict()["state"] for each in (restored, model)))
    assert restored.replay_buffer.pos == model.replay_buffer.pos == 16
    np.testing.assert_array_equal(restored.replay_buffer.observations, model.replay_buffer.observations)


def test_a_kill_loses_only_the_last_interval_and_leaves_no_doubled_log_rows():
    arguments = ["train", RAINDROP, "--out", "run", *flags({**TINY, "steps": 10**9, "checkpoint_seconds": 0.2})]
    process = subprocess.Popen([sys.executable, "-c", "from raingym_cli import main; main()", *arguments])
    try:
        wait_for(lambda: Path("run/model.zip").exists() and checkpoints.read_progress(Path("run/model.zip")).steps)
    finally:
        process.kill()
        process.wait()
    saved = checkpoints.read_progress(Path("run/model.zip")).steps
    status, printed = command("train", "--resume", "run", "--steps", saved + 128)
    assert status == 0, printed
    assert logged_steps(Path("run")) == [0, saved + 64, saved + 128]


def test_a_crash_before_any_checkpoint_resumes_from_the_start():
    folder = started()
    with pytest.raises(MemoryError):
        trainer.train(folder, stop_at(256, crash))
    assert command("train", RAINDROP, "--algo", "ppo", "--resume", *flags())[0] == 0
    assert logged_steps(folder) == list(range(0, 513, 64))


def test_a_finished_run_is_left_alone_unless_more_steps_are_asked_for():
    trainer.train(folder := started())
    model = (folder / "model.zip").read_bytes()
    assert command("train", RAINDROP, "--resume", folder)[0] == 0
    assert (folder / "model.zip").read_bytes() == model
    assert command("train", "--resume", "--steps", 640)[0] == 0
    assert records.read_result(folder)["steps"] == 640
    assert (folder / "result-512.json").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--param", "gamma=0.5"], "only --steps may change"),
        (["--seed", 4], "seed=0, not 4"),
        (["--algo", "dqn"], "algo=ppo, not dqn"),
    ],
)
def test_resume_refuses_other_settings(arguments, message):
    status, printed = command("train", "--resume", started(), *arguments)
    assert status == 1
    assert message in printed


def test_resume_names_what_is_wrong_with_a_folder():
    assert "no such run" in command("train", RAINDROP, "--resume")[1]
    assert "not the folder of a run" in command("train", "--resume", "nowhere")[1]
    folder = started()
    with filelock.FileLock(folder / trainer.LOCK):
        assert "Another process" in command("train", "--resume", folder)[1]
    (folder / "model.zip").write_bytes(b"PK")
    assert "model.zip is damaged" in command("train", "--resume", folder)[1]


def test_bad_input_makes_no_folder():
    assert "Did you mean 'gamma'" in command("train", RAINDROP, "--param", "gama=0.9")[1]
    assert not Path("runs").exists()


@pytest.mark.parametrize("name", ["train", "benchmark"])
def test_without_the_extra_the_command_says_how_to_install_it(monkeypatch, name):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda each: None if each == "stable_baselines3" else find(each))
    status, printed = command(name, RAINDROP)
    assert status == 1
    assert 'pip install ".[train]"' in printed
