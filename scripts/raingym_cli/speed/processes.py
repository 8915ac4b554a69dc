"""What can only be measured in a new process: the time to a first step, growth of memory, and work on one core."""

import importlib.util
import json
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable

from raingym import games
from raingym_cli.speed.timing import Row

WARM_STARTS = 3
_FIRST_STEP = """
import pickle, sys, gymnasium, raingym
env = gymnasium.make(pickle.load(sys.stdin.buffer))
env.reset(seed=0)
env.step(0)
"""
_RELAY = "import subprocess, sys; sys.exit(subprocess.call([sys.executable, *sys.argv[1:]]))"
_GROWTH = """
import pickle, resource, sys, raingym
from raingym_cli.speed.timing import single, unhurried
env_id = pickle.load(sys.stdin.buffer)
work = single(env_id, **unhurried(env_id))
work(20_000)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
work(int(sys.argv[1]))
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * (1 if sys.platform == "darwin" else 1024))
"""
_COMMAND = """
import atexit, pickle, sys, time
from raingym_cli import main
atexit.register(lambda: print(time.process_time()))
main(pickle.load(sys.stdin.buffer))
"""
_ON_ONE_CORE = """
import json, os, pickle, sys
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
print("\\n" + json.dumps(list(pickle.load(sys.stdin.buffer)())))
"""


def start_up(env_id: str) -> tuple[float, float]:
    """The seconds that a whole process takes to make one step: with an empty compile cache, and with a full one."""
    with tempfile.TemporaryDirectory() as cache:
        seconds = []
        for _ in range(1 + WARM_STARTS):
            began = time.perf_counter()
            _python(_FIRST_STEP, games.portable(env_id), RAINGYM_CACHE=cache)
            seconds.append(time.perf_counter() - began)
    return seconds[0], statistics.median(seconds[1:])


def memory_growth(env_id: str, steps: int) -> int | None:
    """The bytes by which a process's peak memory rises over so many steps of one env. Windows does not tell."""
    if importlib.util.find_spec("resource") is None:
        return None
    # Through a parent of its own, since Linux starts a child's peak at its parent's.
    return int(_python(_RELAY, games.portable(env_id), "-c", _GROWTH, str(steps)))


def command_seconds(*words: str) -> float:
    """The CPU time of a whole `raingym` command."""
    return float(_python(_COMMAND, words).splitlines()[-1])


def on_one_core(measure: Callable[[], Iterable[Row]]) -> list[Row]:
    """XLA chooses its number of threads once in a process. Where the system allows it, the process is also pinned."""
    return json.loads(_python(_ON_ONE_CORE, measure, JAX_PLATFORMS="cpu", NPROC="1").splitlines()[-1])


def _python(code: str, given: object, *arguments: str, **variables: str) -> bytes:
    """Run code that unpickles `given` from its input. An id from `games.portable` registers itself there."""
    command, environment = [sys.executable, "-c", code, *arguments], {**os.environ, **variables}
    done = subprocess.run(command, input=pickle.dumps(given), env=environment, capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise OSError(f"A process that measures speed failed: {cause}")
    return done.stdout
