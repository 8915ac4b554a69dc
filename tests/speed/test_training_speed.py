"""The bookkeeping of `raingym speed --part training`."""

import pytest

from raingym_cli import main
from raingym_cli.speed import training


def test_whole_runs_are_averaged_over_seeds_and_compared_with_quick_ppo(monkeypatch, capsys):
    def train(env_id, algo, seed):
        return {"run": 30, "command": 40} if algo == "ppo" else {"score": 144.1 + seed, "run": 2, "command": 3 + seed}

    monkeypatch.setattr(training, "_train", train)
    monkeypatch.setattr(training.importlib.util, "find_spec", lambda _: True)
    monkeypatch.setattr(training, "BATCHES", {"default": {}})
    monkeypatch.setattr(training, "STEPS", 512)
    with pytest.raises(SystemExit, match="0"):
        main(["speed", "Raindrop-v0", "--part", "training"])
    *lines, last = [" ".join(line.split()[1:]) for line in capsys.readouterr().out.splitlines()[1:]]
    kinds = [f"{algo} {kind}" for algo in ("fast-ppo", "pqn") for kind in ("steps/s", "peak memory")]
    assert [line.partition(":")[0] for line in lines] == kinds
    assert (
        last == "fast-ppo score 146.1 (100.0% of quick PPO's), run 2.0 s (15.0 x sooner), command 5.0 s (8.0 x sooner)"
    )
