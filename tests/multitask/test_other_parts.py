"""Evaluation, agents, replays, datasets, JAX, training and the commands, with shared spaces and tuples of types."""

import json
import runpy

import gymnasium as gym
import numpy as np
import pytest

import raingym
import raingym_agents
from helpers.envs import LONG_STEPS, ROOT, assert_same, random_actions
from helpers.states import run_command

STORY = "RaindropStory-v0"
TRUTH = {"obs_type": ("vector", "segmentation", "entities"), "pixel_size": 16, "shared_spaces": True}


@pytest.mark.parametrize(
    ("env_id", "name", "keywords"),
    [
        ("Raindrop-v0", "expert", TRUTH),
        ("Raindrop-v0", "greedy", {"shared_spaces": True, "frame_stack": 3}),
        ("Flood-v0", "ppo", {"frame_stack": 2}),
        ("Raindrop-v0", "random", {"frame_stack": 2, "obs_type": "pixels", "pixel_size": 16, "channels_first": True}),
        ("Flood-v0", "ppo", {"shared_spaces": True}),
        ("Boomshine-v0", "greedy", {"shared_spaces": True}),
        (STORY, "greedy", {"shared_spaces": True, "continuous": True}),
    ],
)
def test_an_agent_leaves_the_same_replay_as_with_its_own_spaces(env_id, name, keywords):
    def replay(**keywords):
        return raingym.record(raingym_agents.make(name, env_id, **keywords), env_id, seeds=[0], frameskip=8)[0]

    own, shared = replay(), replay(**keywords)
    assert own.score > 0
    assert_same([shared.actions, shared.checksum, shared.continuous], [own.actions, own.checksum, False])


@pytest.mark.parametrize(("env_id", "continuous"), [("Flood-v0", False), ("Flood-v0", True), (STORY, True)])
def test_epsilon_draws_the_games_own_actions_and_not_hundreds_that_only_wait(env_id, continuous):
    def actions(**keywords):
        agent = raingym_agents.make("greedy", env_id, **keywords)
        return raingym.record(agent, env_id, seeds=[0], epsilon=0.5, max_episode_steps=30)[0].actions

    assert_same(actions(shared_spaces=True, continuous=continuous), actions(continuous=continuous and env_id != STORY))


def test_it_is_on_protocol_and_its_report_can_be_stored(tmp_path):
    results, report = raingym.Results(), raingym.evaluate(lambda seen: 3, "Flood-v0", **TRUTH)
    right = gym.make("Flood-v0").unwrapped.action_names.index("right")
    assert report.on_protocol
    assert report.returns == raingym.evaluate(lambda seen: right, "Flood-v0").returns
    results.add("right", report, seed=0)
    results.save(tmp_path / "results.json")
    assert raingym.Results.load(tmp_path).runs[0]["report"]["obs_type"] == list(TRUTH["obs_type"])


@pytest.mark.needs("data")
@pytest.mark.parametrize("continuous", [False, True])
def test_a_dataset_holds_what_its_own_env_plays(continuous, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    replays = raingym.record(raingym_agents.make("random", "Flood-v0", continuous=continuous), "Flood-v0", seeds=[0])
    dataset = raingym.make_dataset("flood/truth-v0", replays, **TRUTH)
    env, episode = dataset.recover_environment(), dataset[0]
    seen = [env.reset(options={"episode_seed": 0})[0], *(env.step(action)[0] for action in episode.actions)]
    assert env.action_space == gym.make("Boomshine-v0", shared_spaces=True, continuous=continuous).action_space
    assert_same(episode.observations, {name: np.stack([each[name] for each in seen]) for name in TRUTH["obs_type"]})


@pytest.mark.needs("jax")
@pytest.mark.parametrize("continuous", [False, True])
def test_jax_plays_what_the_env_plays(continuous):
    import jax

    import raingym.jax

    keywords = {**TRUTH, "continuous": continuous, "frameskip": LONG_STEPS}
    ours, env, key = raingym.jax.make(STORY, **keywords)[0], gym.make(STORY, **keywords), jax.random.key(0)
    _, state = ours.reset(key)
    episode_seed = np.asarray(ours.step(key, state, env.action_space.sample())[-1]["episode_seed"]).view(np.int64)
    env.reset(options={"episode_seed": episode_seed.item()})
    for action in random_actions(env.action_space, 500, 1)[:, 0]:
        action = action if continuous else action % 14
        seen, reward, terminated, *_ = env.step(action)
        _, state, our_reward, our_end, _, info = ours.step(key, state, action)
        assert_same(jax.tree.map(np.asarray, info["final_observation"]), seen)
        assert (our_reward, our_end) == (reward, terminated)
        if terminated:
            break
        assert np.array_equal(ours.action_masks(state), env.unwrapped.action_masks())
    assert terminated


@pytest.mark.parametrize("typed", ["vector,segmentation", "(vector, segmentation)", '["vector","segmentation"]'])
def test_the_command_takes_a_tuple_as_people_type_it(typed, capsys):
    words = ["--set", f"obs_type={typed}", "--set", "shared_spaces=true", "--episodes", 1, "--json"]
    assert not run_command("eval", "Flood-v0", "--agent", "greedy", *words)
    report = json.loads(capsys.readouterr().out)
    assert report["obs_type"] == ["vector", "segmentation"]
    assert report["mean_return"] > 10


@pytest.mark.needs("train")
@pytest.mark.parametrize(("env_id", "algo"), [(STORY, "ppo-masked"), ("Boomshine-v0", "ppo")])
def test_a_recipes_policy_scores_every_shared_action(env_id, algo):
    from helpers.training import sb3_model
    from raingym_agents.training.recipes.planning import Request

    model = sb3_model(Request(params={"n_envs": 64}, settings={"shared_spaces": True}).plan(env_id, algo))
    scores = model.policy.get_distribution(model.policy.obs_to_tensor(model.env.reset())[0]).distribution.logits
    assert scores.shape == (64, 269)


@pytest.mark.needs("train")
def test_the_examples_policy_takes_only_legal_actions_and_learns_to_make_rewarded_ones_likelier():
    import torch

    example = runpy.run_path(str(ROOT / "examples" / "multitask_ppo.py"))
    torch.manual_seed(0)
    envs = raingym.make_mixed(dict.fromkeys(example["IDS"], 8), autoreset_mode="SameStep", **example["VIEW"])
    policy, (tokens, info) = example["Policy"](envs), envs.reset(seed=0)
    batch, _ = example["collect"](envs, policy, (torch.from_numpy(tokens), torch.from_numpy(info["action_mask"])))
    tokens, legal, actions, before, advantages, _ = batch
    assert legal.gather(1, actions[:, None]).all()
    example["learn"](batch, policy, torch.optim.Adam(policy.parameters(), 1e-3))
    after = policy(tokens, legal)[0].gather(1, actions[:, None]).squeeze(1)
    assert ((after - before) * advantages).mean() > 0
    assert example["score"](policy, "Boomshine-v0", episodes=4).mean_return > 0
