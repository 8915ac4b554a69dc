"""Files from the first release, which every later one must read. Add to them, and never make them again."""

import gymnasium as gym
import pytest

from helpers.envs import ROOT
from raingym import Replay, State

SAMPLES = ROOT / "tests" / "samples"

# Steps, score, and whether the game ends. Those named for an id start from a snapshot of it, and have sticky actions.
REPLAYS = {
    "Raindrop-v0": (130, 10, False),
    "RaindropSurvival-v0": (130, 3, False),
    "RaindropStory-v0": (130, 3, False),
    "Flood-v0": (122, 12, True),
    "FloodStorm-v0": (130, 20, False),
    "Boomshine-v0": (130, 82, False),
    "BoomshineClassic-v0": (61, 30, True),
    "whole": (1800, 137, True),
    "continuous": (60, 6, False),
    "options": (100, 2, False),
}


@pytest.mark.parametrize("name", REPLAYS)
def test_a_version_1_replay_verifies(name):
    replay = Replay.load(SAMPLES / "replays-v1" / f"{name}.replay")
    assert (len(replay), replay.score, replay.terminated) == REPLAYS[name]
    assert (replay.snapshot is not None) == (name == replay.id)


def test_a_version_1_snapshot_plays_on_as_it_did():
    envs = gym.make_vec("Raindrop-v0", 2)
    envs.reset()
    envs.set_state(State.load(SAMPLES / "two-games-v1.snapshot"))
    for step in range(500):
        info = envs.step([step // 10 % 3, 1])[4]
    assert info["score"].tolist() == [4, 9]
