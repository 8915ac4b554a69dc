"""The Firefly that the first release's how-to taught, with its imports from inside the package, still plays."""

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers.envs import ROOT
from raingym import games


def test_it_keeps_the_contract_with_its_own_picture_and_controls(monkeypatch, tmp_path):
    (tmp_path / "firefly").mkdir()
    for path in (ROOT / "tests" / "samples" / "firefly-v1").glob("*.py"):
        (tmp_path / "firefly" / path.name).write_bytes(path.read_bytes())
    monkeypatch.setattr(games, "__path__", [*games.__path__, str(tmp_path)])
    raingym.register("Firefly-v0", "raingym.games.firefly.config:FIREFLY")
    raingym.check_game("Firefly-v0")

    (replay,) = raingym.record(np.sign, "Firefly-v0", seeds=[0], continuous=True)
    assert replay.score > 20
    env, _ = raingym.Replay.from_bytes(replay.to_bytes()).resume(9, render_mode="human")
    with env:
        assert env.unwrapped.human_action().tolist() == [0, 0]
        assert len(env.unwrapped.get_keys_to_action()) == 5
    env = gym.make("Firefly-v0", render_mode="rgb_array")
    env.reset(seed=0)
    assert env.render()[2, 300].tolist() == pytest.approx([10, 14, 30]), "its own picture has no bar for the clock"
