"""The figures that the games were tuned to, over the protocol's 100 episodes.

The experts' means are read from the reference scores, which another test measures again.
"""

import gymnasium as gym
import numpy as np

import raingym
from raingym import games
from raingym.benchmark.protocol import reference_scores

EPISODES = 100


def best_constant_action(env_id):
    actions = np.repeat(range(len(games.load(env_id).actions)), EPISODES)
    envs = gym.make_vec(env_id, num_envs=len(actions))
    envs.reset(options={"episode_seed": np.resize(raingym.TEST_SEEDS[:EPISODES], len(actions))})
    returns, running = np.zeros(len(actions)), np.ones(len(actions), bool)
    while running.any():
        _, rewards, ended, _, _ = envs.step(actions)
        returns += rewards * running
        running &= ~ended
    return returns.reshape(-1, EPISODES).mean(axis=1).max()


def test_the_expert_is_far_ahead_of_random_and_of_any_constant_action(env_id):
    scores, lead = reference_scores()[env_id], 2 if env_id.startswith("Boomshine") else 3
    assert scores["expert"] >= 3 * scores["random"] > 0
    assert scores["expert"] >= lead * best_constant_action(env_id)


def test_the_planners_reach_their_marks():
    assert reference_scores()["Flood-v0"]["expert"] >= 50
    assert reference_scores()["BoomshineClassic-v0"]["expert"] >= 22
