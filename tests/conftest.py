import importlib.util
import os

import pytest

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["SDL_AUDIODRIVER"] = "dummy"
os.environ.setdefault("OMP_NUM_THREADS", "1")

from hypothesis import settings

import raingym

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


OPTIONAL = {"h5py", "imageio_ffmpeg", "matplotlib", "minari", "moviepy", "nbclient", "PIL", "ray", "rl_zoo3"}
OPTIONAL |= {"sb3_contrib", "stable_baselines3", "tensorboard", "torch"}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skip a test that needs an optional library, if that library is not installed."""
    try:
        return (yield)
    except ModuleNotFoundError as problem:
        if problem.name in OPTIONAL and importlib.util.find_spec(problem.name) is None:
            pytest.skip(f"needs {problem.name}, from the dev extra")
        raise


@pytest.fixture(params=raingym.IDS)
def env_id(request):
    return request.param


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("RAINGYM_HOME", str(tmp_path / "raingym home"))
