import gc
import itertools
import multiprocessing
import os

import pytest

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["SDL_AUDIODRIVER"] = "dummy"
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")  # halves XLA's compiling, and leaves ours alone

import gymnasium
from hypothesis import settings

import raingym
from helpers import needs
from raingym import games
from raingym_agents.sweeps.runner import PRELOADED

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")
gc.set_threshold(100_000)  # with torch, JAX and Numba loaded, one full collection takes half a second
# The first test that starts the fork server decides what it loads. Without this, every later worker imports torch anew.
multiprocessing.set_forkserver_preload(PRELOADED)
_homes = itertools.count()


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*names): skip the test where one of these is missing; see needs.py")
    config.addinivalue_line("markers", "own_kernels: it compiles games in a way that no other test does")
    config.addinivalue_line("markers", "slow: it takes ten seconds or more")


def pytest_collection_modifyitems(items):
    """One worker compiles apart while the others fill the cache. The slow tests follow, so that none ends the run."""
    items.sort(key=lambda item: [item.get_closest_marker(name) is None for name in ("own_kernels", "slow")])


def pytest_pycollect_makemodule(module_path, parent):
    return needs.NeedyModule.from_parent(parent, path=module_path)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    needs.skip_without(name for mark in item.iter_markers("needs") for name in mark.args)


@pytest.fixture(params=raingym.IDS)
def env_id(request):
    return request.param


@pytest.fixture(autouse=True, scope="session")
def own_logs(tmp_path_factory):
    """Or each model that a test trains by itself leaves a folder among the system's temporary files."""
    os.environ["SB3_LOGDIR"] = str(tmp_path_factory.mktemp("sb3-logs"))


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """It is made when it is first used. A `tmp_path` for every test would cost each of them milliseconds."""
    monkeypatch.setenv("RAINGYM_HOME", str(tmp_path_factory.getbasetemp() / f"home {next(_homes)}"))


@pytest.fixture(autouse=True)
def own_registry():
    """Forget the ids that a test registers."""
    known = games.ids()
    yield
    for env_id in set(games.ids()) - set(known):
        for table in (games._entries, games._loaded, gymnasium.registry):
            table.pop(env_id, None)


@pytest.fixture
def zoo_train(monkeypatch):
    """rl-zoo3's `train`. Importing it replaces Gymnasium's TimeLimit, which is put back after the test."""
    for module in (gymnasium.wrappers, gymnasium.wrappers.common, gymnasium.envs.registration):
        monkeypatch.setattr(module, "TimeLimit", gymnasium.wrappers.TimeLimit, raising=False)
    from rl_zoo3.train import train

    return train
