"""The figures that the games were tuned to, over the protocol's 100 episodes.

The experts' means are read from the reference scores, which another test measures again.
"""

import gymnasium as gym
import numpy as np

import raingym
from raingym import games
from raingym.evaluation.protocol import reference_scores

EPISODES = 100


def constant_action_returns(env_id):
    envs = gym.make_vec(env_id, num_envs=EPISODES)
    for action in range(len(games.load(env_id).actions)):
        envs.reset(options={"episode_seed": raingym.TEST_SEEDS[:EPISODES]})
        returns, running = np.zeros(EPISODES), np.ones(EPISODES, bool)
        while running.any():
            _, rewards, ended, _, _ = envs.step(np.full(EPISODES, action))
            returns += rewards * running
            running &= ~ended
        yield returns.mean()


def test_the_expert_is_far_ahead_of_random_and_of_any_constant_action(env_id):
    scores, lead = reference_scores()[env_id], 2 if env_id.startswith("Boomshine") else 3
    assert scores["expert"] >= 3 * scores["random"] > 0
    assert scores["expert"] >= lead * max(constant_action_returns(env_id))


def test_the_planners_reach_their_marks():
    assert reference_scores()["Flood-v0"]["expert"] >= 50
    assert reference_scores()["BoomshineClassic-v0"]["expert"] >= 22
