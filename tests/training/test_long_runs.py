"""`--budget long`, and the parts that its recipes bring."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch

from helpers.training import CLASSIC, TINY, command, flags, plan_for, sb3_model
from raingym.policies.network import Network
from raingym.policies.sb3.files import load
from raingym_agents import shipped
from raingym_agents.sweeps import sweep
from raingym_agents.training import export, muon, threshold
from raingym_agents.training.learners import sb3_models
from raingym_agents.training.learners.spec import BUDGETS
from raingym_agents.training.recipes import planning
from raingym_agents.training.recipes.plan import SCRIPTED
from raingym_agents.training.runs import run_files, trainer

pytestmark = pytest.mark.needs("train")

RAINDROP, STORY = "Raindrop-v0", "RaindropStory-v0"


def long_plan(env_id, algo="ppo", **params):
    return plan_for(env_id, algo, params={**TINY, **params}, budget="long")


@pytest.mark.parametrize("algo", ["ppo", "dqn", "ppo-masked", "ppo-lstm", "ppo-tokens", "ppo-pixels"])
def test_a_long_recipe_has_more_steps_than_the_quick_one_and_reads_back(env_id, algo):
    quick, long = (plan_for(env_id, algo, budget=budget) for budget in BUDGETS)
    assert long.recipe["steps"] >= 4 * quick.recipe["steps"]
    assert (quick.name, long.name) == (f"{env_id}-{algo}-seed0", f"{env_id}-{algo}-long-seed0")
    assert planning.stored(env_id, algo, 0, long.recipe) == long


def test_an_algorithm_without_a_long_recipe_takes_nothing_from_ppos():
    quick, long = (plan_for(RAINDROP, "ppo-lstm", budget=budget).recipe for budget in BUDGETS)
    assert long == {**quick, "budget": "long", "steps": 4 * quick["steps"]}


def test_a_users_file_and_options_win_over_the_long_recipe():
    Path("mine.toml").write_text("steps = 7\ngamma = 0.5\nmuon = 0")
    status, printed = command("train", RAINDROP, "--budget", "LONG", "--recipe", "mine.toml", "--steps", 9, "--dry-run")
    recipe = json.loads(printed)
    assert [status, *map(recipe.get, ("steps", "gamma", "muon", "net_arch"))] == [0, 9, 0.5, 0, [128, 128]]


def test_story_has_masks_in_a_long_run_unless_an_algorithm_is_named():
    assert "rare_action_bonus" in command("train", STORY, "--budget", "long", "--dry-run")[1]
    assert "rare_action_bonus" not in command("train", STORY, "--budget", "long", "--algo", "ppo", "--dry-run")[1]
    learners = [plan.agent for plan in sweep.plans([STORY, RAINDROP], [], [0], planning.Request(budget="long"))[0]]
    assert learners == [*SCRIPTED, "ppo-masked-long", *SCRIPTED, "ppo-long"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", RAINDROP, "--budget", "lomg"], "Did you mean 'long'"),
        (["benchmark", RAINDROP, "--algo", "random", "--budget", ""], "Unknown budget"),
        (["train", RAINDROP, "--param", "policy=threshold"], "is for Boomshine"),
        (["train", CLASSIC, "--algo", "dqn", "--param", "policy=threshold"], "is for ppo, not for dqn"),
        (["train", CLASSIC, "--param", "training_frameskip=9999"], "frameskip must be"),
        (["benchmark", RAINDROP, "--also", "split=heldout"], "Did you mean 'held_out'"),
        (["benchmark", CLASSIC, "--also", "split=held_out"], "split"),
        (["benchmark", RAINDROP, "--also", "obs_type=pixels"], "--also cannot change obs_type"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(arguments, message):
    status, printed = command(*arguments)
    assert (status, list(Path().iterdir())) == (1, [])
    assert message in printed


def test_a_resumed_run_keeps_its_budget_and_its_optimisers_momentum():
    long = ["train", RAINDROP, "--budget", "long"]
    assert command(*long, *flags())[0] == 0
    run_files.start_run(plan_for(RAINDROP))  # a later run, of the other budget
    folder = Path("runs", f"{RAINDROP}-ppo-long-seed0")
    assert "budget=long, not quick" in command("train", "--resume", folder, "--budget", "quick")[1]
    plan = run_files.read_plan(folder)
    model = sb3_models.make_model(plan, sb3_model(plan).env, folder / "model.zip")
    assert sum("momentum" in state for state in model.policy.optimizer.state.values()) == 2
    assert command(*long, "--resume", "--steps", 1024)[0] == 0
    assert run_files.read_result(folder).steps == 1024
    assert torch.get_float32_matmul_precision() == "highest"


def test_a_sweep_keeps_the_budgets_apart():
    run_files.start_run(plan_for(RAINDROP), Path("runs", f"{RAINDROP}-ppo-seed0"))
    (job,) = sweep.jobs([plan_for(RAINDROP, budget="long")], Path())
    assert (job.plan.agent, job.folder.name) == ("ppo-long", f"{RAINDROP}-ppo-long-seed0")


def test_muon_moves_a_wide_layer_equally_in_all_directions_and_leaves_a_thin_one_to_adam():
    torch.manual_seed(0)
    wide, thin, twin = (torch.zeros(shape, requires_grad=True) for shape in ((128, 32), (128, 8), (128, 8)))
    wide.grad, thin.grad = torch.randn(128, 32) * torch.linspace(1, 10, 32), torch.randn(128, 8)
    twin.grad = thin.grad.clone()
    muon.MuonAndAdam([wide, thin], muon=0.1, lr=0.5).step()
    torch.optim.Adam([twin], lr=0.5).step()
    sizes = torch.linalg.svdvals(wide.detach()) / (0.5 * 0.1 * 128**0.5)
    assert 0.6 < sizes.min() < sizes.max() < 1.25
    assert torch.equal(thin, twin)


def test_a_run_with_a_training_frameskip_is_scored_on_protocol_and_says_so():
    (env := sb3_model(long_plan(CLASSIC)).env).reset()
    assert env.env_method("episode_settings", indices=0)[0]["frameskip"] == 32
    status, printed = command("train", CLASSIC, "--budget", "long", "--out", "run", *flags(settings={}))
    assert (status, run_files.read_result(Path("run")).report.on_protocol) == (0, True)
    assert "Note: frameskip=32 applied only to training" in printed
    assert "trained with" not in printed


def test_the_threshold_policy_draws_as_its_chances_say_and_its_best_action_has_the_highest_score():
    torch.manual_seed(0)
    scores = torch.full((20_000, 257), -20.0)
    scores[:, [0, 5, 256]] = torch.tensor([0.9, 1, 1])
    choice = threshold.WhenAndWhere(scores, torch.zeros(2))
    waiting = torch.tensor(-0.1).sigmoid().item()
    shares = torch.bincount(choice.sample())[[0, 5, 256]] / len(scores)
    assert shares.tolist() == pytest.approx([waiting, (1 - waiting) / 2, (1 - waiting) / 2], abs=0.015)
    assert choice.mode()[0] == 5, "waiting is likelier than either click, and less likely than both"


def shaken(policy):
    torch.manual_seed(0)
    for weights in policy.parameters():
        weights.data.add_(0.3 * torch.randn_like(weights))
    return policy


def test_the_threshold_policys_plain_arrays_give_its_scores():
    policy = shaken(sb3_model(long_plan("Boomshine-v0")).policy)
    observations = gym.make_vec("Boomshine-v0", 8, mines=4).reset(seed=0)[0]
    scores = policy.mlp_extractor.forward_actor(torch.from_numpy(observations)).detach()
    np.testing.assert_allclose(export.network_of(policy).outputs(observations), scores, atol=1e-4)


@pytest.mark.needs("sb3_contrib")
def test_an_exported_masked_run_shops_as_its_model_does_with_the_masks(tmp_path):
    folder = run_files.start_run(long_plan(STORY, "ppo-masked", evaluations=0).with_values(episode_seeds=[0, 2]))
    trainer.train(folder)
    gates = Network.from_bytes(shipped.export(folder, tmp_path).read_bytes()).gates
    policy, envs = shaken(load(folder / "model.zip")[0]), gym.make_vec(STORY, 1)
    network, chosen = export.network_of(policy, gates), set()
    for money in (0, 15, 40, 500):
        for upgrades in ({}, {"size": 4, "rod": 2}, {"thrust": 4, "life": 4}):
            seen, _ = envs.reset(seed=0, options={"in_shop": True, "money": money, "upgrades": upgrades})
            (action,) = policy.predict(seen, deterministic=True, action_masks=envs.action_masks())[0]
            assert network(seen) == [action]
            assert np.isfinite(network.outputs(seen)).tolist() == envs.action_masks().tolist()
            chosen.add(action)
    assert min(chosen) < 3 <= max(chosen)


def test_with_contrast_the_cnn_sees_the_same_against_any_background():
    network = sb3_model(long_plan(RAINDROP, "ppo-pixels")).policy.features_extractor
    pictures = torch.rand(2, 2, 40, 40)
    torch.testing.assert_close(network(pictures + 0.3), network(pictures), atol=1e-4, rtol=0)
    assert not torch.allclose(*network(pictures))
