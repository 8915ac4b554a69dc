import csv
import importlib.util
import json
import re
import shutil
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
import raingym_agents
from helpers.training import OFF_POLICY, SHORT, TINY, command, flags, wait_for
from raingym.files import InUseError, write_atomically
from raingym.policies.sb3.files import load
from raingym_agents.training.recipes import planning
from raingym_agents.training.runs import advice, build, checkpoints, lock, run_files, trainer

pytestmark = pytest.mark.needs("train")

RAINDROP = "Raindrop-v0"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def started(algo="ppo", seed=0, **params):
    tiny = TINY if algo.startswith("ppo") else OFF_POLICY
    return run_files.start_run(planning.plan(RAINDROP, algo, seed, params={**tiny, **params}, settings=SHORT))


def weights(folder):
    return torch.cat([each.flatten() for each in load(folder / "model.zip")[0].state_dict().values()])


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
    result = trainer.train(run_files.start_run(planning.plan(RAINDROP, params=params)))
    assert result["report"]["on_protocol"]
    assert result["report"]["normalized"] > 0.4
    assert result["curve"][-1]["mean_return"] > 2 * result["curve"][0]["mean_return"]
    assert advice.after_training(result) is None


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


@pytest.mark.parametrize(
    ("assignment", "recorded"),
    [
        ("randomize={thrust=[0.25,1]}", {"randomize": {"thrust": [0.25, 1]}}),
        ("split=train", {"split": "train"}),
        ("palette=held_out", {"palette": "held_out"}),
    ],
)
def test_a_run_stores_resumes_and_is_scored_with_what_varies_between_episodes(assignment, recorded):
    assert "trained and scored with" in command("train", RAINDROP, "--out", "run", "--set", assignment, *flags())[1]
    assert "only --steps may change" in command("train", "--resume", "run", "--set", "randomize={thrust=[0.5,1]}")[1]
    assert command("train", "--resume", "run", "--set", assignment, "--steps", 576)[0] == 0
    result = run_files.read_result(Path("run"))
    assert (result["steps"], result["recipe"]["env"]) == (576, {**recorded, **SHORT})
    assert raingym.evaluate("run", RAINDROP, **recorded, **SHORT).returns == result["report"]["returns"]


def test_a_run_of_format_version_1_that_stacked_frames_scores_the_same_and_resumes():
    folder = Path(shutil.copytree(Path(__file__).parents[1] / "samples" / "run-v1-stacked", "run"))
    stored = run_files.read_result(folder)
    assert raingym.evaluate(folder, RAINDROP, **stored["recipe"]["env"]).returns == stored["report"]["returns"]
    (folder / "result.json").unlink()
    assert trainer.train(folder)["report"]["returns"] == stored["report"]["returns"]
    assert trainer.train(folder, steps=576)["steps"] == 576


def test_a_seed_repeats_a_run_and_its_neighbour_shares_no_episode():
    first, again, other = started(), started(), started(seed=1)
    for folder in (first, again):
        trainer.train(folder)
    assert torch.equal(weights(first), weights(again))
    episodes = []
    for folder in (first, other):
        env = build.make_model(run_files.read_plan(folder)).env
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


@pytest.mark.parametrize(
    ("algo", "number"),
    [
        ("ppo", signal.SIGINT),
        *((algo, signal.SIGTERM) for algo in ("ppo", "dqn", "sac", "ppo-masked", "ppo-lstm-tokens")),
    ],
)
def test_a_signal_saves_a_checkpoint_and_resume_carries_on_from_it(algo, number):
    folder, seen = started(algo), []
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job begins with it ignored
    try:
        with pytest.raises(trainer.Stopped):
            trainer.train(folder, stop_at(256, lambda: [signal.raise_signal(number) for _ in range(2)]))
    finally:
        signal.signal(signal.SIGINT, before)
    stopped = weights(folder)
    result = trainer.train(folder, lambda progress: seen.append(progress.steps))
    assert (seen[0], result["steps"]) == (256, 512)
    assert [point["steps"] for point in result["curve"]] == [0, 256, 512]
    assert not torch.equal(stopped, weights(folder))
    assert raingym.evaluate(folder, RAINDROP, **SHORT).returns == result["report"]["returns"]


def test_a_checkpoint_that_a_reader_holds_is_skipped_and_the_last_is_waited_for(monkeypatch):
    folder, refusals = started(checkpoint_seconds=0), iter(range(9))  # the eight on the way, and the last one once

    def held_at_first(path, data):
        if next(refusals, None) is not None:
            raise InUseError(13, "Another program has this file open", str(path))
        write_atomically(path, data)

    monkeypatch.setattr(checkpoints, "write_atomically", held_at_first)
    with pytest.warns(UserWarning, match="Waiting to save"):
        trainer.train(folder)
    assert checkpoints.read_progress(folder / "model.zip").steps == 512


@pytest.mark.parametrize("seed_range", [None, [0, 50], [2**52 - 5, 2**52]])
def test_validation_plays_neither_the_runs_own_episodes_nor_the_test_episodes(monkeypatch, seed_range):
    played, evaluate = [], raingym.evaluate
    monkeypatch.setattr(raingym, "evaluate", lambda *a, **k: played.append(evaluate(*a, **k)) or played[-1])
    status, printed = command("train", RAINDROP, *flags(settings={**SHORT, "seed_range": seed_range}))
    validated = {seed for report in played[:3] for seed in report.seeds}
    assert status == 0
    assert len(validated) == TINY["evaluation_episodes"]
    assert not any(seed in range(*seed_range or [2**52]) or seed in raingym.TEST_SEEDS for seed in validated)
    assert (f"seed_range={seed_range} applied only to training" in printed) == bool(seed_range)


def test_the_command_says_what_a_score_is_of_and_that_a_run_learned_nothing():
    idle, settings = {**TINY, "learning_rate": 0}, {**SHORT, "max_episode_steps": 7}
    _, printed = command("train", RAINDROP, "--out", "run", *flags(idle, settings))
    random = raingym.evaluate(raingym_agents.make("random", RAINDROP), RAINDROP, **SHORT).mean_return
    assert "off-protocol: duration=200" in printed
    assert "max_episode_steps=7 applied only to training" in printed
    assert f"stayed at or near random's level ({random:.1f}). Our recipe for ppo has " in printed
    assert "learning_rate=0.008" in printed
    assert re.search(r"--agent run --set .?duration=200.? --set .?goal=1.?$", printed, re.MULTILINE)


def test_a_checkpoint_restores_the_weights_the_optimiser_and_the_replay_buffer():
    plan = run_files.read_plan(folder := started("dqn"))
    model = build.make_model(plan).learn(256)
    checkpoints.save(folder / "model.zip", model, plan, checkpoints.Progress(), with_buffer=True)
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
    assert run_files.read_result(folder)["steps"] == 640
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
    with filelock.FileLock(folder / lock.LOCK):
        assert "Another process" in command("train", "--resume", folder)[1]
    (folder / "model.zip").write_bytes(b"PK")
    assert "model.zip is damaged" in command("train", "--resume", folder)[1]


def test_the_latest_run_is_found_by_what_it_is():
    started().rename("runs/renamed")
    started("ppo-lstm")
    assert run_files.latest_run(RAINDROP, "ppo", 0) == Path("runs/renamed")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--param", "gama=0.9"], "Did you mean 'gamma'"),
        (["--param", "lstm_size=8"], "Unknown ppo recipe key 'lstm_size'"),
        (["--set", "num_envs=4"], "Use --param n_envs"),
        (["--set", "game=Flood-v0"], "Give the id as an argument"),
        (["--steps", "500.000"], "may mean 500 or 500000"),
        (["--param", "n_envs=2.000"], "may mean 2 or 2000"),
        (["--set", "duration=3.000"], "may mean 3 or 3000"),
        (["--algo", "ppo-pixels", "--set", "pixel_size=36", "--set", "frame_stack=40"], "wrong axis"),
        (["--param", "env={ duration = 3.000 }"], "may mean 3 or 3000"),
    ],
)
def test_bad_input_makes_no_folder(arguments, message):
    assert message in command("train", RAINDROP, *arguments)[1]
    assert not Path("runs").exists()


@pytest.mark.parametrize("name", ["train", "benchmark"])
def test_without_the_extra_the_command_says_how_to_install_it(monkeypatch, name):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda each: None if each == "stable_baselines3" else find(each))
    status, printed = command(name, RAINDROP)
    assert status == 1
    assert 'pip install ".[train]"' in printed
