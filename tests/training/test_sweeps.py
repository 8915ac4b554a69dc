"""Sweeps, with the fake learner."""

import csv
import json
import multiprocessing
import os
import shutil
import signal
import threading
from multiprocessing.connection import wait
from pathlib import Path

import pytest

import raingym
from helpers.fake_learner import HANGS
from helpers.training import FAKE, SHORT, TINY, command, fake_command, flags, plan_for, wait_for
from raingym.runs import file
from raingym.tracks.track import TRACKS
from raingym_agents.sweeps import sweep, transfer, workers
from raingym_agents.training.recipes import planning
from raingym_agents.training.runs import checkpoints, run_files, trainer

pytestmark = pytest.mark.usefixtures("fake", "no_plots")

RAINDROP = "Raindrop-v0"
SAMPLES = Path(__file__).parents[1] / "samples"
OUT = Path("sweeps/main")
FIRST = OUT / "runs" / f"{RAINDROP}-{FAKE}-seed0"


def benchmark(*arguments, **params):
    return command("benchmark", RAINDROP, "--workers", 2, *arguments, *flags(params))


def stored(out=OUT):
    return file.read(out / "results.json")


def test_a_sweep_writes_raw_results_and_a_table():
    status, printed = benchmark("--algo", f"random,{FAKE}", "--seeds", 2)
    assert status == 0, printed
    assert [(run.name, run.seed, run.is_scripted) for run in stored()] == [
        (FAKE, 0, False),
        (FAKE, 1, False),
        ("random", 0, True),
    ]
    assert f"{stored()[0].report.mean_return:.1f} [" in (OUT / "table.md").read_text("utf-8")
    with open(OUT / "results.csv", newline="", encoding="utf-8-sig") as table:
        assert [row["algo"] for row in csv.DictReader(table)] == ["random", FAKE, FAKE]


def test_a_failed_run_loses_no_other_and_a_rerun_does_only_that_one():
    FIRST.mkdir(parents=True)
    (FIRST / "notes.txt").write_text("mine")
    status, printed = benchmark("--algo", FAKE, "--seeds", 2)
    assert (status, "seed0: FAILED" in printed, [path.name for path in FIRST.iterdir()]) == (1, True, ["notes.txt"])
    (survivor,) = stored()
    (FIRST / "notes.txt").unlink()
    status, printed = benchmark("--algo", FAKE, "--seeds", 2)
    assert (status, "1 finished, 1 to do" in printed, stored()[1]) == (0, True, survivor)
    status, printed = benchmark("--algo", FAKE, steps=1024)
    assert (status, "steps=512, not 1024" in printed) == (1, True)


@pytest.fixture
def sweep_of_one():
    """A sweep's folder that holds the sample run under a name of its own, and the options that ask for that run."""
    shutil.copytree(SAMPLES / "run-v1", OUT / "runs" / "renamed")
    return ["benchmark", RAINDROP, "--algo", "ppo", "--seeds", 1, *flags({**TINY, "net_arch": [8]})]


@pytest.mark.needs("train")
def test_a_run_counts_once_whatever_its_folders_are_called(sweep_of_one):
    shutil.copytree(SAMPLES / "run-v1", OUT / "runs" / "renamed copy")
    status, printed = command(*sweep_of_one)
    assert (status, len(stored()), "1 finished, 0 to do" in printed) == (0, 1, True)


@pytest.mark.needs("train")
def test_new_seeds_with_another_recipe_are_refused(sweep_of_one):
    status, printed = command(*sweep_of_one, "--first-seed", 1, "--param", "learning_rate=0")
    assert status == 1
    assert "renamed was run with learning_rate=0.008, not 0.0. Choose another --out" in printed


def test_a_results_file_that_is_not_the_sweeps_own_is_left_alone():
    OUT.mkdir(parents=True)
    shutil.copy(SAMPLES / "results-v1.json", OUT / "results.json")
    assert "holds other results" in benchmark("--algo", "random")[1]
    assert (OUT / "results.json").read_bytes() == (SAMPLES / "results-v1.json").read_bytes()


def test_scripted_agents_keep_their_own_observations_and_take_every_other_keyword():
    Path("mine.toml").write_text("env = { thrust = 2 }")
    sources = [Path("mine.toml"), {"env": SHORT}, {"obs_type": "pixels", "max_episode_steps": 7}]
    (plan,), _ = sweep.plans([RAINDROP], ["expert"], [0], planning.Request(*sources))
    report = trainer.perform(plan, Path("run")).report
    assert (report.obs_type, set(report.lengths)) == ("vector", {7})
    assert (report.settings["thrust"], report.settings["duration"]) == (2, 200)


def test_on_a_track_a_run_keeps_to_its_budget_and_stores_its_test_actions():
    arguments = ["benchmark", "RaindropSurvival-v0", "--track", "core-1M", "--algo", FAKE, "--first-seed", 9]
    status, printed = command(*arguments, "--param", "n_envs=60000", "--param", "n_steps=1", "--param", "evaluations=1")
    assert status == 0, printed
    (run,) = stored(Path("sweeps/core-1M"))
    assert (run.name, run.seed, run.track.name, run.steps, run.budget) == (FAKE, 9, "core-1M", 960_000, 1_000_000)
    assert (bool(run.actions), run.config["n_envs"], run.declared_steps) == (True, 60_000, 0)
    (folder,) = Path("sweeps/core-1M/runs").iterdir()
    assert "its steps cannot change" in command("train", "--resume", folder, "--steps", "2M")[1]
    (folder / "result.json").unlink()
    assert trainer.train(folder).steps == 960_000, "the steps of an earlier sitting count"


def test_a_track_has_its_own_ids_seeds_and_recipes_and_no_training_frameskip():
    track = TRACKS["core-1M"]
    wanted, _ = sweep.plans(track.ids, [], range(2), planning.Request(track=track))
    assert [(plan.id, plan.seed) for plan in wanted] == [(each, seed) for seed in (0, 1) for each in track.ids]
    assert {(plan.algo, plan.recipe["steps"]) for plan in wanted} == {("ppo", 10**6)}
    assert plan_for("Flood-v0", track=track).recipe["n_epochs"] == 4
    assert "training_frameskip" not in plan_for("Boomshine-v0", budget="long", track=track).recipe


def test_also_scores_each_run_under_other_conditions_once():
    status, printed = benchmark("--algo", FAKE, "--seeds", 1, "--also", "split=held_out", "--also", "thrust=2")
    (run,) = stored()
    assert (status, list(run.also)) == (0, ["split=held_out", "thrust=2"])
    assert run.also["thrust=2"].returns == raingym.evaluate(lambda _: 2, RAINDROP, thrust=2, **SHORT).returns
    assert "| thrust=2" in printed
    (FIRST / "model.policy").unlink()
    assert benchmark("--algo", FAKE, "--seeds", 1, "--also", "thrust=2")[0] == 0


def test_a_score_that_another_command_adds_meanwhile_is_kept(monkeypatch):
    job, score = sweep.Job(planning.Request(settings=SHORT).scripted(RAINDROP, "random"), Path("run")), trainer.score
    trainer.perform(*job)

    def overtaken(*arguments):
        monkeypatch.setattr(trainer, "score", score)
        transfer.score(job, [{"thrust": 2}])
        return score(*arguments)

    monkeypatch.setattr(trainer, "score", overtaken)
    transfer.score(job, [{"thrust": 1}])
    assert list(run_files.read_result(job.folder).also) == ["thrust=2", "thrust=1"]


def test_a_run_whose_game_has_been_edited_is_set_aside_and_trained_again():
    trainer.perform(plan_for(RAINDROP, FAKE, settings=SHORT), FIRST)
    edited = json.dumps({**json.loads((FIRST / "run.json").read_bytes()), "rules": "0" * 16})
    (FIRST / "run.json").write_text(edited)
    status, printed = benchmark("--algo", FAKE, "--seeds", 1)
    assert (status, len(stored()), "has been edited" in printed, "1 to do" in printed) == (0, 1, True, True)
    assert (OUT / ".outdated" / FIRST.name / "run.json").read_text() == edited


ENDLESS = ["benchmark", RAINDROP, "--algo", FAKE, "--seeds", 1, *flags({"steps": 10**9, "checkpoint_seconds": 86_400})]


@pytest.mark.needs("posix")
def test_sigterm_to_the_whole_group_saves_a_checkpoint_before_the_sweep_ends():
    process = fake_command(*ENDLESS, start_new_session=True)
    try:
        wait_for(lambda: (FIRST / "progress.csv").exists() or process.poll() is not None)
        process.terminate()  # as `timeout` does: to the process, then to its group
        os.killpg(process.pid, signal.SIGTERM)
        assert process.wait(60) == 130
    finally:
        process.kill()
    assert checkpoints.read_progress(FIRST, run_files.read_plan(FIRST)).steps > 0


def test_a_spawned_worker_saves_a_checkpoint_when_the_sweep_is_interrupted(monkeypatch):
    def interrupted(*_):
        monkeypatch.setattr(workers, "wait", wait)
        wait_for((FIRST / "progress.csv").exists)
        raise KeyboardInterrupt

    monkeypatch.setattr(workers, "START_METHOD", "spawn")
    monkeypatch.setattr(workers, "wait", interrupted)
    assert command(*ENDLESS)[0] == 130
    assert checkpoints.read_progress(FIRST, run_files.read_plan(FIRST)).steps > 0


def test_a_killed_worker_is_replaced_and_carries_on_from_its_checkpoint():
    killed = []

    def kill_the_worker():
        wait_for((FIRST / "checkpoint.zip").exists)
        (worker,) = multiprocessing.active_children()
        worker.kill()
        killed.append(checkpoints.read_progress(FIRST, run_files.read_plan(FIRST)))

    killer = threading.Thread(target=kill_the_worker)
    killer.start()
    status, printed = benchmark("--algo", FAKE, "--seeds", 1, gamma=HANGS, checkpoint_seconds=0)
    killer.join()
    run = run_files.read_result(FIRST)
    assert status == 0, printed
    assert (killed[0].steps, run.steps) == (64, 512)
    assert run.curve[0] == killed[0].curve[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--algo", "ppo,dqm"], "Did you mean 'dqn'"),
        (["Flod-v0"], "Did you mean 'Flood-v0'"),
        (["--seeds", 0], "--seeds must be"),
        (["--seeds", 9999], "at most 10,000 runs"),
        (["RaindropStory-v0", "--algo", "sac"], "discrete ones only"),
        (["--from", __file__], "not JSON"),
        (["--algo", "gone.py"], "no agent's file at 'gone.py'"),
        (["--algo", "random", "--time-limit", 0], "--time-limit must be"),
        (["--algo", "random", "--time-limit", 5, "--ray", "auto"], "not for --ray"),
        (["--track", "core-2M"], "Unknown track"),
        (["--track", "core-1M", "--steps", "2M"], "steps cannot be given"),
        (["--track", "core-1M", "--seeds", 11], "10 is not among them"),
        (["--track", "core-1M", "RaindropNight-v0"], "Unknown id of core-1M"),
        (["--track", "core-1M", "--set", "frameskip=2"], "frameskip"),
        (["--track", "core-1M", "--param", "frame_stack=2"], "frame_stack"),
        (["--track", "core-1M", "--param", "training_frameskip=8"], "frameskip"),
        (["--track", "core-1M", "--param", "n_envs=40000"], "more than the track allows"),
        (["--track", "core-1M", "--episode-seeds", "5:9"], "takes no --episode-seeds"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_is_written(arguments, message):
    status, printed = command("benchmark", *arguments)
    assert (status, list(Path().iterdir())) == (1, [])
    assert message in printed


def test_from_reports_on_a_file_of_format_version_1():
    status, printed = command("benchmark", "--from", SAMPLES / "results-v1.json")
    (run,) = json.loads((SAMPLES / "results-v1.json").read_text())["runs"]
    assert (status, f"{run['report']['mean_return']:.1f} [" in printed) == (0, True)
