import sys

import pytest


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def base_install(monkeypatch):
    for name in ("matplotlib", "torch", "stable_baselines3"):
        monkeypatch.setitem(sys.modules, name, None)
