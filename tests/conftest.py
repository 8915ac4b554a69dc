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
OPTIONAL |= {"filelock", "nbformat", "sb3_contrib", "stable_baselines3", "tensorboard", "torch"}
MISSING = sorted(name for name in OPTIONAL if importlib.util.find_spec(name) is None)


def skip_for_want_of_an_extra(report):
    """Turn a failure into a skip if a missing optional library caused it. With the dev extra, none is missing."""
    if MISSING and report.failed:
        signs = [*(f"No module named '{name}'" for name in MISSING), 'pip install ".[']
        errors = [line for line in report.longreprtext.splitlines() if line.startswith("E ")]
        if any(sign in line for sign in signs for line in errors):
            reason = f"needs the dev extra; not installed: {', '.join(MISSING)}"
            report.outcome, report.longrepr = "skipped", (report.fspath, 0, reason)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return skip_for_want_of_an_extra((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return skip_for_want_of_an_extra((yield))


@pytest.fixture(params=raingym.IDS)
def env_id(request):
    return request.param


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("RAINGYM_HOME", str(tmp_path / "raingym home"))
