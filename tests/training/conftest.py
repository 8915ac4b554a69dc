import pytest

from helpers import fake_learner


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fake(monkeypatch):
    fake_learner.install(monkeypatch)


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr("raingym.reports.plots.draw", lambda *_: [])
