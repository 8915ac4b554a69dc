"""The figures that the games were tuned to, over the protocol's 100 episodes.

The experts' means are read from the reference scores, which another test measures again.
"""

import numpy as np

import raingym
from raingym import games
from raingym.evaluation.protocol import reference_scores

EPISODES, STRETCH = 100, 200  # the second is in steps


def constant_action_returns(env_id):
    """The mean score of each action, if it is the only one played."""
    sim, count = raingym.Simulator(env_id), len(games.load(env_id).actions)
    starts, returns = sim.reset(raingym.TEST_SEEDS[:EPISODES])[0], np.zeros(count)
    for action in range(count):
        states = starts
        while len(states):
            states, rewards = sim.rollout(states, np.full((len(states), STRETCH), action))
            states, _, last_rewards, ended = sim.step(states, np.full(len(states), action))
            states = states[~ended]
            returns[action] += rewards.sum() + last_rewards.sum()
    return returns / EPISODES


def test_the_expert_is_far_ahead_of_random_and_of_any_constant_action(env_id):
    scores, lead = reference_scores()[env_id], 2 if env_id.startswith("Boomshine") else 3
    assert scores["expert"] >= 3 * scores["random"] > 0
    assert scores["expert"] >= lead * max(constant_action_returns(env_id))


def test_the_planners_reach_their_marks():
    assert reference_scores()["Flood-v0"]["expert"] >= 50
    assert reference_scores()["BoomshineClassic-v0"]["expert"] >= 22
