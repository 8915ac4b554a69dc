"""Tiny training runs, and a way to call the command."""

import contextlib
import io
import time

from raingym_cli import main

# One click ends an episode of BoomshineClassic, and these Raindrop games last 50 steps, so scoring takes no time.
CLASSIC = "BoomshineClassic-v0"
SHORT = {"duration": 200, "goal": 1}
TINY = {"steps": 512, "n_envs": 16, "n_steps": 4, "batch_size": 32, "evaluations": 2, "evaluation_episodes": 2}
OFF_POLICY = {**TINY, "learning_starts": 64, "buffer_size": 1000}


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
