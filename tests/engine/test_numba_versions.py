"""A Numba that is newer than those tested compiles with its own pipeline, and one that is too old is refused."""

import pytest

from helpers import trajectories
from helpers.envs import ROOT, run_python


@pytest.mark.own_kernels
def test_a_newer_numba_plays_the_same_game_without_our_pipeline():
    code = """
        import sys, numba
        numba.__version__ = "0.999.0"
        from helpers import trajectories

        usual = [{}] * (trajectories.SLOTS - 1) + [{"repeat_action_probability": 0.25}]
        print(trajectories.scripted_checksum("Raindrop-v0", usual), "raingym.engine.jit.pipeline" in sys.modules)
    """
    pinned = trajectories.pinned_checksums("Raindrop-v0")["vector discrete"]
    assert run_python(code, cwd=ROOT / "tests") == f"{pinned} False"


def test_an_older_numba_gets_advice():
    code = """
        import gymnasium, numba
        numba.__version__ = "0.61.2"
        try:
            gymnasium.make("raingym:Raindrop-v0")
        except ImportError as problem:
            print(problem)
    """
    said = run_python(code)
    assert all(words in said for words in ("0.62.1 or newer", "0.61.2 is loaded", "pip install --upgrade", "restart"))
