"""What can only be measured in a new process: the time to a first step, and whether memory grows."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

WARM_STARTS = 3
_FIRST_STEP = """
import sys, gymnasium, raingym
env = gymnasium.make(sys.argv[1])
env.reset(seed=0)
env.step(0)
"""
_RELAY = "import subprocess, sys; sys.exit(subprocess.call([sys.executable, *sys.argv[1:]]))"
_GROWTH = """
import resource, sys, raingym
from raingym.benchmark.speed.timing import single
keywords = {"fast_forward": False} if "fast_forward" in raingym.games.load(sys.argv[1]).settings else {}
work = single(sys.argv[1], **keywords)
work(20_000)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
work(int(sys.argv[2]))
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * (1 if sys.platform == "darwin" else 1024))
"""


def start_up(env_id: str) -> tuple[float, float]:
    """The seconds that a whole process takes to make one step: with an empty compile cache, and with a full one."""
    with tempfile.TemporaryDirectory() as cache:
        seconds = []
        for _ in range(1 + WARM_STARTS):
            began = time.perf_counter()
            _python(_FIRST_STEP, env_id, RAINGYM_CACHE=cache)
            seconds.append(time.perf_counter() - began)
    return seconds[0], statistics.median(seconds[1:])


def memory_growth(env_id: str, steps: int) -> int:
    """The bytes by which a process's peak memory rises over so many steps of one env."""
    # Through a parent of its own, since Linux starts a child's peak at its parent's.
    return int(_python(_RELAY, "-c", _GROWTH, env_id, str(steps)))


def _python(code: str, *arguments: str, **variables: str) -> str:
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True, check=False)
    if done.returncode:
        raise OSError(f"A measuring process failed: {done.stderr.strip().splitlines()[-1:]}")
    return done.stdout
