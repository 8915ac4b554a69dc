"""All that every learner's run shares, with the fake learner."""

import csv
import importlib.util
import itertools
import json
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import filelock
import numpy as np
import pytest

import raingym
import raingym_agents
from helpers.training import FAKE, SHORT, command, fake_command, flags, plan_for, wait_for
from raingym.files import InUseError, write_atomically
from raingym_agents.training.runs import checkpoints, keeper, lock, run_files, trainer
from raingym_agents.training.train import train

pytestmark = pytest.mark.usefixtures("fake")

RAINDROP = "Raindrop-v0"


def started(seed=0, **params):
    return run_files.start_run(plan_for(RAINDROP, FAKE, seed, params=params, settings=SHORT))


def train_command(*arguments, params=None, settings=SHORT):
    return command("train", RAINDROP, "--algo", FAKE, *arguments, *flags(params or {}, settings))


def logged(folder, column="steps"):
    with open(Path(folder, "progress.csv"), newline="") as file:
        return [float(row[column]) for row in csv.DictReader(file) if row[column]]


def saved_steps(folder):
    return checkpoints.read_progress(folder, run_files.read_plan(folder)).steps


def always(action, **keywords):
    return raingym.evaluate(lambda _: action, RAINDROP, **SHORT, **keywords).returns


def stopped_at(steps, folder, number=signal.SIGTERM):
    def watcher(progress):
        for _ in range(2 * (progress.steps >= steps)):  # to the process, and then to its group
            signal.raise_signal(number)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job begins with it ignored
    try:
        with pytest.raises(keeper.Stopped):
            trainer.train(folder, watcher)
    finally:
        signal.signal(signal.SIGINT, before)
    return folder


def test_the_command_leaves_the_final_policy_logs_and_a_record():
    status, printed = train_command("--seed", 3, "--out", "mon essai é")
    run = run_files.read_result(Path("mon essai é"))
    assert (status, "512/512" in printed) == (0, True)
    assert (run.name, run.seed, run.steps, run.budget, run.recipe["env"]) == (FAKE, 3, 512, 512, SHORT)
    assert run.report.returns == always(8 % 3) == raingym.evaluate("mon essai é", RAINDROP, **SHORT).returns
    assert ([point.steps for point in run.curve], run.curve_episodes) == ([0, 256, 512], 2)
    assert logged("mon essai é") == list(range(0, 513, 64))
    assert logged("mon essai é", "train/updates") == list(range(1, 9))


def test_a_learner_that_stops_short_of_its_steps_has_its_last_point_and_row_once():
    run = trainer.train(folder := started(steps=500))
    assert (run.steps, run.budget, [point.steps for point in run.curve]) == (448, 500, [0, 256, 448])
    assert logged(folder) == list(range(0, 449, 64))
    assert len(logged(folder, "validation/mean_return")) == 3


@pytest.mark.needs("train")
def test_tensorboard_forgets_what_was_logged_after_the_checkpoint_that_a_run_resumes_from():
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    folder = stopped_at(128, started())
    early = (folder / "checkpoint.zip").read_bytes()
    stopped_at(384, folder)
    (folder / "checkpoint.zip").write_bytes(early)  # as if that sitting had been killed
    trainer.train(folder)
    board = EventAccumulator(str(folder / "tensorboard")).Reload()
    assert [event.step for event in board.Scalars("validation/mean_return")] == [0, 256, 512]


def test_a_run_and_its_policy_need_nothing_from_the_train_extra():
    script = (
        "import runpy, sys; sys.path.insert(0, sys.argv.pop(1)); "
        "sys.modules.update(dict.fromkeys(['torch', 'stable_baselines3', 'tensorboard', 'matplotlib', 'yaml'])); "
        "runpy.run_module('helpers.fake_learner', run_name='__main__')"
    )
    words = [Path(__file__).parents[1], "benchmark", RAINDROP, "--algo", FAKE, "--seeds", "1", *flags({})]
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert FAKE in Path("sweeps/main/table.md").read_text("utf-8")


def test_train_returns_the_agent_and_keeps_the_run_only_if_asked():
    with pytest.warns(UserWarning, match="random's level"):
        agent = train(RAINDROP, FAKE, steps=256, seed=1, frame_stack=2, **SHORT | {"goal": np.int64(1)})
    assert (list(Path().iterdir()), agent.env_keywords["frame_stack"]) == ([], 2)
    assert raingym.evaluate(agent, RAINDROP, **SHORT).returns == always(4 % 3)
    for _ in range(2):  # as when a notebook's cell is run again
        with pytest.warns(UserWarning, match="random's level"):
            train(RAINDROP, FAKE, out="kept", params={"gamma": 0.25}, **SHORT)
    assert run_files.read_result(Path("kept")).recipe["gamma"] == 0.25
    with pytest.raises(ValueError, match="holds a run with seed=0, not 1"):
        train(RAINDROP, FAKE, out="kept", seed=1, params={"gamma": 0.25}, **SHORT)


@pytest.mark.parametrize(
    ("assignment", "recorded"),
    [("randomize={thrust=[0.25,1]}", {"randomize": {"thrust": [0.25, 1]}}), ("split=train", {"split": "train"})],
)
def test_a_run_stores_resumes_and_is_scored_with_what_varies_between_episodes(assignment, recorded):
    assert "trained and scored with" in train_command("--out", "run", "--set", assignment)[1]
    assert "only --steps may change" in command("train", "--resume", "run", "--set", "randomize={thrust=[0.5,1]}")[1]
    assert command("train", "--resume", "run", "--set", assignment, "--steps", 576)[0] == 0
    run = run_files.read_result(Path("run"))
    assert (run.steps, run.recipe["env"]) == (576, {**recorded, **SHORT})
    assert run.report.returns == always(9 % 3, **recorded)


def test_neighbouring_seeds_and_sittings_share_no_stream_of_episodes():
    firsts = sorted(plan_for(RAINDROP, FAKE, seed).seeds(done).envs for seed in (0, 1) for done in (0, 1))
    assert min(after - before for before, after in itertools.pairwise(firsts)) > 2**16


def test_a_run_never_overwrites_another():
    assert [started().name, started().name] == [f"{RAINDROP}-{FAKE}-seed0", f"{RAINDROP}-{FAKE}-seed0-2"]
    status, printed = train_command("--out", f"runs/{RAINDROP}-{FAKE}-seed0")
    assert (status, "--resume" in printed) == (1, True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_a_checkpoint_and_resume_carries_on_from_it(number):
    folder, seen = stopped_at(256, started(), number), []
    assert raingym.evaluate(folder, RAINDROP, **SHORT).returns == always(4 % 3)
    run = trainer.train(folder, lambda progress: seen.append(progress.steps))
    assert (seen[0], [point.steps for point in run.curve]) == (256, [0, 256, 512])
    assert logged(folder, "train/updates") == list(range(1, 9))


def test_the_time_between_checkpoints_is_counted_from_the_end_of_a_save(monkeypatch):
    clock, saves, save = SimpleNamespace(now=0), [], checkpoints.save

    def slow_save(folder, learner, progress):
        saves.append(progress.steps)
        clock.now += 100
        save(folder, learner, progress)

    def one_second_an_update(_):
        clock.now += 1

    monkeypatch.setattr(keeper, "time", SimpleNamespace(**vars(time) | {"monotonic": lambda: clock.now}))
    monkeypatch.setattr(checkpoints, "save", slow_save)
    trainer.train(started(checkpoint_seconds=3), one_second_an_update)
    assert saves == [3 * 64, 6 * 64, 512]


def test_a_checkpoint_that_a_reader_holds_is_skipped_and_the_last_is_waited_for(monkeypatch):
    folder, refusals = started(checkpoint_seconds=0), iter(range(9))  # the eight on the way, and the last one once

    def held_at_first(path, data):
        if next(refusals, None) is not None:
            raise InUseError(13, "Another program has this file open", str(path))
        write_atomically(path, data)

    monkeypatch.setattr(checkpoints, "write_atomically", held_at_first)
    with pytest.warns(UserWarning, match="Waiting to save"):
        trainer.train(folder)
    assert saved_steps(folder) == 512


@pytest.mark.parametrize("seed_range", [None, [0, 50], [2**52 - 5, 2**52]])
def test_validation_plays_neither_the_runs_own_episodes_nor_the_test_episodes(monkeypatch, seed_range):
    played, evaluate = [], raingym.evaluate
    monkeypatch.setattr(raingym, "evaluate", lambda *a, **k: played.append(evaluate(*a, **k)) or played[-1])
    status, printed = train_command(settings={**SHORT, "seed_range": seed_range})
    validated = {seed for report in played[:3] for seed in report.seeds}
    assert (status, len(validated)) == (0, 2)
    assert not any(seed in range(*seed_range or [2**52]) or seed in raingym.TEST_SEEDS for seed in validated)
    assert (f"seed_range={seed_range} applied only to training" in printed) == bool(seed_range)


def test_the_command_says_what_a_score_is_of_and_that_a_run_learned_nothing():
    _, printed = train_command("--out", "run", params={"gamma": 0}, settings={**SHORT, "max_episode_steps": 7})
    random = raingym.evaluate(raingym_agents.make("random", RAINDROP), RAINDROP, **SHORT).mean_return
    assert "off-protocol: duration=200" in printed
    assert "max_episode_steps=7 applied only to training" in printed
    assert f"stayed at or near random's level ({random:.1f}). Our recipe for {FAKE} has gamma=0.5" in printed
    assert re.search(r"--agent run --set .?duration=200.? --set .?goal=1.?$", printed, re.MULTILINE)
    assert "random's level" in run_files.read_result(Path("run")).notes[-1]


def test_a_kill_loses_only_the_last_interval_and_leaves_no_doubled_log_rows():
    params, folder = {"steps": 10**9, "checkpoint_seconds": 0.05}, Path("run")
    process = fake_command("train", RAINDROP, "--algo", FAKE, "--out", folder, *flags(params))
    try:
        wait_for(lambda: (folder / "checkpoint.zip").exists() or process.poll() is not None)
    finally:
        process.kill()
        process.wait()
    saved = saved_steps(folder)
    status, printed = command("train", "--resume", folder, "--steps", saved + 128)
    assert (status, "is less than the 1,000,000,000" in printed) == (0, True)
    assert logged(folder) in ([0, saved + 128], [0, saved + 64, saved + 128])  # a row is due at each hundredth


def test_a_crash_before_any_checkpoint_resumes_from_the_start():
    def crash(progress):
        if progress.steps == 256:
            raise MemoryError

    with pytest.raises(MemoryError):
        trainer.train(folder := started(), crash)
    assert train_command("--resume")[0] == 0
    assert logged(folder) == list(range(0, 513, 64))


def test_a_finished_run_is_left_alone_and_extending_it_keeps_its_model_and_result():
    trainer.train(folder := started())
    before = {name: (folder / name).read_bytes() for name in ("model.policy", "checkpoint.zip", "result.json")}
    assert command("train", RAINDROP, "--resume", folder)[0] == 0
    assert {name: (folder / name).read_bytes() for name in before} == before
    assert command("train", "--resume", "--steps", 640)[0] == 0
    assert run_files.read_result(folder).report.returns == always(10 % 3)
    assert {name: (folder / name.replace(".", "-512.")).read_bytes() for name in before} == before
    (folder / "checkpoint.zip").unlink()
    assert "cannot be extended" in command("train", "--resume", "--steps", 1024)[1]


@pytest.mark.parametrize(("is_finished", "steps", "total"), [(False, 100, 356), (False, 256, 512), (True, 450, 898)])
def test_steps_that_a_run_has_already_taken_are_refused_and_change_nothing(is_finished, steps, total):
    folder = started(steps=500)
    trainer.train(folder) if is_finished else stopped_at(256, folder)
    before = {path: path.read_bytes() for path in folder.glob("*.*")}
    status, printed = command("train", "--resume", folder, "--steps", steps)
    assert (status, f"For {steps} more, give --steps {total}" in printed) == (1, True)
    assert {path: path.read_bytes() for path in folder.glob("*.*")} == before


def test_a_run_is_not_carried_on_in_a_game_that_has_been_edited():
    folder = stopped_at(256, started())
    run = json.loads((folder / "run.json").read_bytes())
    (folder / "run.json").write_text(json.dumps({**run, "rules": "0" * 16}))
    assert "has been edited since" in command("train", "--resume", folder)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--param", "gamma=0.9"], "only --steps may change"),
        (["--seed", 4], "seed=0, not 4"),
        (["--algo", "dqn"], f"algo={FAKE}, not dqn"),
    ],
)
def test_resume_refuses_other_settings(arguments, message):
    status, printed = command("train", "--resume", started(), *arguments)
    assert (status, message in printed) == (1, True)


def test_resume_takes_the_command_that_began_the_run_and_refuses_a_file_that_has_changed():
    Path("mine.toml").write_text("env = { thrust = 2 }")
    began = ["--out", "run", "--recipe", "mine.toml", "--set", "frame_stack=2"]
    assert [train_command(*began)[0], train_command(*began, "--resume")[0]] == [0, 0]
    Path("mine.toml").write_text("env = { thrust = 1 }")
    assert "only --steps may change" in train_command(*began, "--resume")[1]


def test_resume_names_what_is_wrong_with_a_folder():
    assert "no such run" in command("train", RAINDROP, "--resume")[1]
    assert "not the folder of a run" in command("train", "--resume", "nowhere")[1]
    folder = started()
    with filelock.FileLock(folder / lock.LOCK):
        assert "Another process" in command("train", "--resume", folder)[1]
    (folder / "checkpoint.zip").write_bytes(b"PK")
    assert "checkpoint.zip is damaged" in command("train", "--resume", folder)[1]


@pytest.mark.filterwarnings("ignore:This file system has no locks")
@pytest.mark.parametrize("has_locks", [True, False])
def test_a_patient_process_gets_a_folder_only_once_the_other_has_let_go(monkeypatch, has_locks):
    monkeypatch.setattr(lock, "_has_locks", lambda _: has_locks)
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.01)
    events = []

    def take_turn(patience):
        with lock.only_process(Path(), patience):
            events.append("taken")

    with ThreadPoolExecutor() as pool:
        with lock.only_process(Path()):
            patient = pool.submit(take_turn, 240)
            with pytest.raises(OSError, match="Another process"):
                pool.submit(take_turn, 0.05).result()
            events.append("let go")
        patient.result()
    assert events == ["let go", "taken"]


def test_a_run_cannot_claim_a_recipe_that_its_checkpoint_did_not_have():
    folder = stopped_at(256, started())
    (folder / "run.json").write_text((folder / "run.json").read_text().replace('"gamma": 0.5', '"gamma": 0.75'))
    assert "it was trained with gamma=0.5, not 0.75" in command("train", "--resume", folder)[1]


def test_the_latest_run_is_found_by_what_it_is():
    started().rename("runs/renamed")
    started(seed=1)
    assert run_files.latest_run(RAINDROP, FAKE, 0) == Path("runs/renamed")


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
        (["--algo", FAKE, "--set", "obs_type=pixels"], "obs_type cannot be 'pixels'. Use ppo-pixels"),
        (["--algo", FAKE, "--set", "continuous=true"], "For these actions, use ppo"),
        *(
            (["--algo", algo, *flags({"n_envs": 5, "n_steps": 13, "batch_size": 64}, {})], "minibatch of one")
            for algo in ("ppo-masked", "ppo-lstm")
        ),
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
    assert (status, list(Path().iterdir())) == (1, [])
    assert 'pip install ".[train]"' in printed
