"""The second example game."""

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers.envs import ROOT

ID = "RaingymCartPole-v0"


@pytest.fixture(autouse=True)
def cartpole(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples" / "cartpole")
    raingym.register(ID, "cartpole:CARTPOLE")


def test_it_keeps_the_contract():
    raingym.check_game(ID)


def test_it_has_gymnasiums_physics_and_endings():
    ours, theirs, rng = gym.make(ID).unwrapped, gym.make("CartPole-v1").unwrapped, np.random.default_rng(0)
    for seed in range(20):
        theirs.reset()
        theirs.state, ended = ours.reset(seed=seed)[0].astype(float), False
        while not ended:
            action = rng.integers(2)
            (observation, reward, ended), expected = ours.step(action)[:3], theirs.step(action)
            assert observation == pytest.approx(expected[0], abs=1e-4)
            assert (reward, ended) == expected[1:3]
        assert ours.core.standing(0).ending == "the pole fell"
