"""Models that we train and models that users train, as agents."""

import numpy as np
import pytest
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, PPO
from stable_baselines3.common.vec_env import VecFrameStack

import raingym
import raingym_agents
from helpers.training import CLASSIC, OFF_POLICY, SHORT, TINY, plan_for, sb3_model
from raingym_agents.training import export

pytestmark = pytest.mark.needs("train", "sb3_contrib")

RAINDROP = "Raindrop-v0"
PIXELS = {"obs_type": "pixels", "pixel_size": 36}


@pytest.mark.parametrize(
    ("algorithm", "policy", "keywords"),
    [
        (A2C, "MlpPolicy", {"continuous": True}),
        (PPO, "MlpPolicy", {"obs_type": "entities"}),
        (PPO, "CnnPolicy", PIXELS),
        (MaskablePPO, "MlpPolicy", {}),
        (RecurrentPPO, "MlpLstmPolicy", {}),
    ],
)
def test_a_users_model_scores_the_same_as_its_file(tmp_path, algorithm, policy, keywords):
    model = algorithm(policy, raingym.make_sb3_env(RAINDROP, **keywords), n_steps=64, seed=0)
    model.save(tmp_path / "mon modèle")
    agents = model, tmp_path / "mon modèle", raingym_agents.make(str(tmp_path / "mon modèle.zip"), RAINDROP)
    first, *others = (raingym.evaluate(agent, RAINDROP, episodes=4, **SHORT) for agent in agents)
    assert others == [first, first]
    assert (first.obs_type, first.continuous) == (keywords.get("obs_type", "vector"), "continuous" in keywords)


@pytest.mark.parametrize("keywords", [{}, {**PIXELS, "grayscale": True}])
def test_a_model_trained_on_stacked_frames_sees_what_vec_frame_stack_shows(keywords):
    env = VecFrameStack(raingym.make_sb3_env(RAINDROP, **keywords, **SHORT), 2)
    seen = []

    class Looks:
        observation_space = env.observation_space

        def predict(self, observations, deterministic=False):
            seen.append(observations)
            return np.array([2]), None

    raingym.evaluate(Looks(), RAINDROP, seeds=[7], **SHORT)
    env.set_options({"episode_seed": 7})
    np.testing.assert_array_equal(seen, [env.reset(), *(env.step(np.array([2]))[0] for _ in seen[1:])])


def test_three_stacked_gray_frames_are_not_taken_for_colour(tmp_path):
    plan = plan_for(RAINDROP, "ppo-pixels", params={**TINY, "frame_stack": 3})
    model = sb3_model(plan).learn(64)
    model.save(tmp_path / "model.zip")
    agent = raingym_agents.make(tmp_path, RAINDROP)
    assert (agent.env_keywords["grayscale"], agent.env_keywords["frame_stack"]) == (True, 3)
    assert raingym.evaluate(agent, RAINDROP, episodes=2, **SHORT) == raingym.evaluate(
        model, RAINDROP, episodes=2, **SHORT
    )


@pytest.mark.parametrize(
    ("env_id", "algo", "settings"),
    [
        (RAINDROP, "ppo", {"continuous": True}),
        (RAINDROP, "ppo", {"obs_type": "entities"}),
        (RAINDROP, "dqn", {}),
        (RAINDROP, "sac", {}),
        (CLASSIC, "ppo", {}),
        (CLASSIC, "dqn", {}),
        (CLASSIC, "sac", {}),
    ],
)
def test_the_plain_arrays_act_as_the_model(env_id, algo, settings):
    plan = plan_for(env_id, algo, params=TINY if algo == "ppo" else OFF_POLICY, settings=settings)
    model = sb3_model(plan).learn(128)
    model.observation_space.seed(0)
    observations = np.array([model.observation_space.sample() for _ in range(50)])
    expected = model.predict(observations, deterministic=True)[0]
    np.testing.assert_allclose(export.network_of(model.policy)(observations), expected, atol=1e-4)


def test_a_file_that_is_no_model_or_is_for_another_game_is_named(tmp_path):
    (tmp_path / "notes.zip").write_text("not a zip")
    with pytest.raises(ValueError, match=r"notes\.zip is not a Stable-Baselines3 model"):
        raingym_agents.make(tmp_path / "notes.zip", RAINDROP)
    with pytest.raises(FileNotFoundError, match="no model at"):
        raingym_agents.make("gone.zip", RAINDROP)
    PPO("MlpPolicy", raingym.make_sb3_env("Flood-v0")).save(tmp_path / "flood")
    with pytest.raises(ValueError, match="This agent's actions are Discrete"):
        raingym_agents.make(tmp_path / "flood", RAINDROP)
