"""Tiny training runs, and a way to call the command."""

import contextlib
import io
import os
import subprocess
import sys
import time
from pathlib import Path

from raingym_agents.training.recipes.planning import Request
from raingym_cli import main

# One click ends an episode of BoomshineClassic, and these Raindrop games last 50 steps, so scoring takes no time.
CLASSIC = "BoomshineClassic-v0"
FAKE = "fake-it"
SHORT = {"duration": 200, "goal": 1}
TINY = {"steps": 512, "n_envs": 16, "n_steps": 4, "batch_size": 32, "evaluations": 2, "evaluation_episodes": 2}
OFF_POLICY = {**TINY, "learning_starts": 64, "buffer_size": 1000}


def plan_for(env_id, algo="ppo", seed=0, **request):
    return Request(**request).plan(env_id, algo, seed)


def flags(params=TINY, settings=SHORT):
    pairs = [*(("--param", item) for item in params.items()), *(("--set", item) for item in settings.items())]
    return [word for flag, (key, value) in pairs for word in (flag, f"{key}={value}")]


def command(*arguments):
    """The command's status, and all that it printed."""
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as ending:
            if isinstance(ending.code, str):
                return 1, printed.getvalue() + ending.code
            return ending.code, printed.getvalue()


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.05)
    return found


def sb3_model(plan):
    """The new Stable-Baselines3 model of a plan, with its env."""
    from raingym_agents.training.learners.sb3 import Sb3Learner

    return Sb3Learner(plan).model


def fake_command(*arguments, **options):
    """The command in a process of its own, where it has the fake learner."""
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    words = [sys.executable, "-m", "helpers.fake_learner", *map(str, arguments)]
    return subprocess.Popen(words, env={**os.environ, "PYTHONPATH": os.pathsep.join(paths)}, **options)
