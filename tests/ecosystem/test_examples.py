"""What ships in examples/ runs, against the real libraries."""

import json
import runpy
import sys

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers.envs import ROOT
from raingym.tracks.verify import verify

EXAMPLES = ROOT / "examples"


@pytest.mark.needs("train", "data", "nbclient")
@pytest.mark.slow
def test_the_notebook_runs_with_no_display_and_its_learners_double_random(tmp_path, monkeypatch):
    import nbclient
    import nbformat

    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    for name in (
        "IPYTHONDIR",
        "JUPYTER_DATA_DIR",
        "JUPYTER_RUNTIME_DIR",
    ):  # so the kernel is this Python, not the user's
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbformat.read(EXAMPLES / "from_random_to_dqn.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell("import json; print(json.dumps(scores))"))
    nbclient.execute(notebook, cwd=tmp_path, timeout=500)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("data:image/gif" in output.get("data", {}).get("text/html", "") for output in outputs) == 4
    scores = json.loads(outputs[-1].text)
    assert min(scores[name] for name in ("kinematic", "Q-table", "DQN")) > 2 * scores["random"]


@pytest.mark.needs("train")
def test_the_single_file_ppo_learns_through_truncations():
    example = runpy.run_path(str(EXAMPLES / "ppo.py"))
    envs = gym.make_vec("Raindrop-v0", 96, autoreset_mode="SameStep", max_episode_steps=300)
    actor = example["train"](envs, 120_000, 0, lambda steps, actor: None)
    trained = raingym.evaluate(example["policy_of"](actor), "Raindrop-v0", episodes=20, batched=True)
    assert trained.normalized > 0.3


@pytest.mark.needs("train")
def test_the_single_file_ppo_saves_its_run_for_a_report(tmp_path, monkeypatch):
    monkeypatch.setattr("torch.set_num_threads", lambda _: None)
    monkeypatch.setattr(sys, "argv", ["ppo.py", "--env", "RaindropSurvival-v0", "--steps", "1", "--out", str(tmp_path)])
    runpy.run_path(str(EXAMPLES / "ppo.py"), run_name="__main__")
    (run,) = raingym.Results.load(tmp_path).runs
    assert (run["name"], run["report"]["on_protocol"], run["curve"][0]["steps"]) == ("my-ppo", True, 256 * 64)


@pytest.mark.needs("train")
def test_the_single_file_ppo_enters_a_track(tmp_path, monkeypatch):
    monkeypatch.setattr("torch.set_num_threads", lambda _: None)
    monkeypatch.setattr(raingym, "TRACKS", {"small": raingym.Track("small", "Flood-v0", 20_000, seeds=[4])})
    monkeypatch.setattr(sys, "argv", ["ppo.py", "--track", "small", "--out", str(tmp_path)])
    runpy.run_path(str(EXAMPLES / "ppo.py"), run_name="__main__")
    (verdict,) = verify([tmp_path])
    assert (verdict.problems, verdict.runs[0].steps, len(verdict.runs[0].curve)) == ([], 256 * 64, 1)


@pytest.mark.needs("rl_zoo3")
def test_rl_zoo3_trains_every_id_from_our_file(env_id, tmp_path, monkeypatch, zoo_train):
    line = f"train --algo ppo --gym-packages raingym --env {env_id} -n 16 --seed 0 --eval-freq -1 --verbose 0"
    smaller = ["--hyperparams", "n_envs:2", "n_steps:8", "batch_size:16"]
    paths = ["--conf-file", str(EXAMPLES / "zoo_ppo.yml"), "--log-folder", str(tmp_path)]
    monkeypatch.setattr(sys, "argv", line.split() + smaller + paths)
    zoo_train()
    report = raingym.evaluate(
        tmp_path / "ppo" / f"{env_id}_1" / f"{env_id}.zip", env_id, max_episode_steps=3, episodes=2
    )
    assert np.isfinite(report.returns).all()
    assert max(report.lengths) <= 3
