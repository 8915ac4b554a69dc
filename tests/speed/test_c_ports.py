"""The baseline in C plays our games."""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest

import raingym_agents
from helpers.envs import ROOT, published_report
from raingym_cli.speed import c_ports

pytestmark = pytest.mark.needs("cc")

check = SimpleNamespace(**runpy.run_path(str(ROOT / "tools" / "c_ports" / "same_scores.py")))


@pytest.mark.parametrize("env_id", c_ports.PORTS)
def test_the_shipped_policy_scores_in_c_what_it_scores_in_raingym(env_id):
    scores = check.scores_of(raingym_agents.make("ppo", env_id), c_ports.Port(env_id, c_ports.BUILDS[-1], 100, 4))
    published = np.array(published_report(env_id, "ppo-long")["returns"])
    assert check.errors_apart(published, scores) < check.MOST_ERRORS < check.errors_apart(published, 0.85 * scores)


def test_an_installed_wheel_says_that_the_ports_need_the_source(monkeypatch, tmp_path):
    monkeypatch.setattr(c_ports, "CHECKOUT", tmp_path)
    with pytest.raises(FileNotFoundError, match=r"tools/c_ports/flood.c.*pip install -e"):
        c_ports.Port("Flood-v0", "-O0", 1, 1)
