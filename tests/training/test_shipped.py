"""The shipped policies. models/ID.pth is each one's source: `unzip -p RUN/model.zip policy.pth`."""

import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch

import raingym
import raingym_agents
from helpers.training import plan_for, sb3_model
from raingym.envs.core import Core
from raingym.evaluation.protocol import ladder
from raingym_agents import shipped
from raingym_agents.training.runs import run_files

pytestmark = pytest.mark.needs("train")

HERE = Path(__file__).parent
PUBLISHED = runpy.run_path(str(HERE.parents[1] / "tools" / "benchmark_docs.py"))
TIE = 1e-3  # two action scores this close may be rounded either way


def test_each_policy_acts_as_the_model_that_it_came_from(env_id):
    agent, playing = shipped.Shipped(Core(env_id, 1)), raingym_agents.make("ppo", env_id)
    recipe = {**agent.about["recipe"], "n_envs": 64, "batch_size": 64}
    policy = sb3_model(run_files.plan_of({**agent.about, "recipe": recipe})).policy
    policy.load_state_dict(torch.load(HERE / "models" / f"{env_id}.pth", weights_only=True))
    envs = gym.make_vec(env_id, num_envs=8)
    seen, masks = [envs.reset(seed=0)[0]], [envs.action_masks()]
    for _ in range(500):
        seen.append(envs.step(playing.predict(seen[-1])[0])[0])
        masks.append(envs.action_masks())
    observations = np.concatenate(seen)
    masked = {"action_masks": np.concatenate(masks)} if agent.about["algo"] == "ppo-masked" else {}
    ours, theirs = playing.predict(observations)[0], policy.predict(observations, deterministic=True, **masked)[0]
    second, best = np.sort(agent.network.outputs(observations))[:, -2:].T
    clear = best - second > TIE
    assert clear.mean() > 0.95
    assert len(set(ours.tolist())) >= (2 if env_id == "RaindropNight-v0" else 3)  # in the dark, it never coasts
    np.testing.assert_array_equal(ours[clear], theirs[clear])


def test_each_policy_scores_as_its_published_run_did(env_id):
    (run,) = [run for run in PUBLISHED["runs_of"](env_id, "long PPO") if run.seed == 0]
    score = raingym.evaluate(raingym_agents.make("ppo", env_id), env_id).mean_return
    low, high = run.report.return_interval  # one tie rounded the other way changes the rest of an episode
    assert low < score < high
    assert low < ladder(env_id)["ppo"] < high


@pytest.mark.parametrize("page", PUBLISHED["PAGES"], ids=lambda page: page.name)
def test_the_tables_in_the_docs_follow_from_the_raw_results(page):
    assert "<!-- table: " in page.read_text("utf-8")
    assert page.read_text("utf-8") == PUBLISHED["rewritten"](page), "run tools/benchmark_docs.py"


def test_the_ladder_holds_the_published_scores_of_the_scripts(env_id):
    scores = {"planner": ladder(env_id)["expert"], **ladder(env_id)}
    for name in ("random", "greedy", "expert", "planner"):
        assert scores[name] == pytest.approx(PUBLISHED["mean"](PUBLISHED["runs_of"](env_id, name)))


def test_the_published_long_runs_have_todays_recipe_and_beat_greedy_except_on_raindrop_night(env_id):
    runs, (greedy,) = (PUBLISHED["runs_of"](env_id, name) for name in ("long PPO", "greedy"))
    assert [run.seed for run in runs] == [0, 1, 2]
    for run in runs:
        assert run.recipe == plan_for(env_id, run.algo, budget="long").recipe
        assert run.report.on_protocol
        (low, high), (greedy_low, greedy_high) = (each.report.return_interval for each in (run, greedy))
        assert high > greedy_low
        assert (low > greedy_high) == (env_id != "RaindropNight-v0")  # there, the docs say that they are level


def test_the_policies_fit_in_three_megabytes():
    sizes = [(shipped.POLICIES / f"{env_id}.policy").stat().st_size for env_id in raingym.IDS]
    assert sum(sizes) < 3_000_000


def test_a_policy_plays_where_torch_cannot_be_imported():
    script = (
        "import sys; sys.modules['torch'] = sys.modules['stable_baselines3'] = None; from raingym_cli import main; "
        "main(['eval', 'Raindrop-v0', '--agent', 'ppo', '--episodes', '2'])"
    )
    assert "mean return" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout


def test_continuous_actions_are_refused():
    with pytest.raises(ValueError, match="discrete actions"):
        raingym_agents.make("ppo", "Raindrop-v0", continuous=True)
