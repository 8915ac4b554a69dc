"""Variants, and games from outside, in `train` and `benchmark`."""

import pytest

import raingym
from helpers.firefly import EXAMPLE
from helpers.training import FAKE, command, plan_for
from raingym.runs import file


def test_a_variant_builds_on_the_recipe_of_its_base(tmp_path):
    raingym.register("Small-v0", base="BoomshineClassic-v0", frameskip=2)
    raingym.register("Smaller-v0", base="Small-v0", frameskip=1)
    (tmp_path / "mine.toml").write_text("[ppo.Smaller-v0]\ngamma = 0.5", "utf-8")
    base = plan_for("BoomshineClassic-v0").recipe
    assert plan_for("Smaller-v0", file=tmp_path / "mine.toml").recipe == {**base, "gamma": 0.5}


@pytest.mark.usefixtures("fake", "no_plots")
def test_workers_train_a_game_that_was_registered_here_and_has_no_anchors(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    raingym.register("Firefly-v0", "firefly:FIREFLY")
    raingym.register("Brief_-v0", base="Firefly-v0", duration=100)
    status, printed = command("benchmark", "Brief_-v0", "--algo", f"greedy,expert,{FAKE}", "--seeds", 1, "--out", ".")
    runs = file.read(tmp_path / "results.json")
    assert status == 0, printed
    assert "Left out: Brief_-v0 has no greedy agent" in printed
    assert {run.name: run.report.normalized for run in runs} == {"expert": None, FAKE: None}
    assert {run.report.settings["duration"] for run in runs} == {100}
    status, printed = command("train", "Brief_-v0", "--resume", f"runs/Brief_-v0-{FAKE}-seed0", "--steps", 576)
    assert (status, "576 steps" in printed) == (0, True)
