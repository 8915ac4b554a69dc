"""What the contract, robustness and release tests share: ways to play any id, and to compare what comes back."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from raingym import games
from raingym.runs.file import PUBLISHED

ROOT = Path(__file__).resolve().parents[2]
OBS_TYPES = ("vector", "entities", "pixels", "tokens")
MODES = ("NextStep", "SameStep", "Disabled")
LONG_STEPS = 120  # frames; random play then ends an episode of any id within about 60 steps


def variants():
    """Each id with each action type that it has, as the parameters `env_id` and `continuous`."""
    cases = [(env_id, flag) for env_id in games.IDS for flag in (False, True) if not flag or games.load(env_id).axes]
    names = [f"{env_id}-{'continuous' if flag else 'discrete'}" for env_id, flag in cases]
    return pytest.mark.parametrize(("env_id", "continuous"), cases, ids=names)


def idle_action(env_id):
    """The discrete action that does nothing."""
    return next(n for n, action in enumerate(games.load(env_id).actions) if not any(action[1:]))


def random_actions(space, steps, slots, seed=0):
    """Actions for a batch. Half of the discrete ones are 0, or a game of one click would last one step."""
    rng = np.random.default_rng(seed)
    if isinstance(space, gym.spaces.Discrete):
        return rng.integers(space.n, size=(steps, slots)) * rng.integers(2, size=(steps, slots))
    return rng.uniform(-1, 1, (steps, slots, *space.shape)).astype(np.float32)


def play(envs, steps, seed=0):
    """Everything that a batch returns from a reset and so many random steps."""
    actions = random_actions(envs.single_action_space, steps, envs.num_envs, seed)
    return [envs.reset(seed=seed), *(envs.step(action) for action in actions)]


def assert_same(got, wanted, where="result"):
    """Equal all the way down, in types and dtypes too."""
    assert type(got) is type(wanted), where
    if isinstance(wanted, dict):
        assert got.keys() == wanted.keys(), where
        for key in wanted:
            assert_same(got[key], wanted[key], f"{where}[{key!r}]")
    elif isinstance(wanted, list | tuple) or (isinstance(wanted, np.ndarray) and wanted.dtype == object):
        for index, pair in enumerate(zip(got, wanted, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    elif isinstance(wanted, np.ndarray):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), where
        assert (got == wanted).all(), where
    else:
        assert got == wanted, where


def published_report(env_id, agent):
    """A scripted agent's report, from the published baselines."""
    runs = json.loads(PUBLISHED.read_bytes())["runs"]
    return next(run["report"] for run in runs if (run["id"], run["name"]) == (env_id, agent))


def run_python(code, *arguments, cwd=None, **variables):
    """Run `code` in a new process and return what it prints. A variable given as None is removed."""
    environment = {name: str(value) for name, value in {**os.environ, **variables}.items() if value is not None}
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=cwd, timeout=500)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()
