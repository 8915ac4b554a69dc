import multiprocessing

import pytest

from helpers import fake_learner, needs
from raingym_agents.sweeps import runner

# All tests share one fork server. Whichever starts it, no later run should have to import TensorBoard anew.
runner.PRELOADED += runner.TO_TRAIN
multiprocessing.set_forkserver_preload(runner.PRELOADED)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fake(monkeypatch):
    fake_learner.install(monkeypatch)


@pytest.fixture
def no_plots(monkeypatch):
    if needs.installed("matplotlib"):
        monkeypatch.setattr("raingym.reports.plots.draw", lambda *_: [])
