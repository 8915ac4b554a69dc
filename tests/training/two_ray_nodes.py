"""Runs a sweep on a real Ray head and a second node, and kills that node midway. Prints what happened, as JSON.

test_ray.py starts it inside network, mount and process namespaces of its own. Its argument is an empty folder.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from helpers.training import SHORT, TINY, command, flags, wait_for

ADDRESS = "127.0.0.1:6379"
SPARE = ["--num-cpus=1", "--object-store-memory=100000000", "--include-log-monitor=false"]
# A learner on the second node stops after one update, and those on the head wait until one has.
GAME = """
import os, pathlib, time
import my_base, raingym
from raingym_agents.training.runs import trainer

def watch(progress):
    node = pathlib.Path(os.environ["TMPDIR"])
    if progress.steps and node.name == "second":
        node.with_name("midway").touch()
    while progress.steps and (node.name == "second" or not node.with_name("midway").exists()):
        time.sleep(0.05)

raingym.register("Mine-v0", base=my_base.BASE)
trainer.train = lambda folder, train=trainer.train: train(folder, watch)
"""


def start_node(home, name, hidden, *arguments):
    """A node with one CPU and a temporary folder of its own. To it, the folder `hidden` is an empty one."""
    (home / name).mkdir()
    start = [Path(sys.executable).with_name("ray"), "start", "--block", "--node-ip-address=127.0.0.1", *SPARE]
    covered = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', hidden, *start, *arguments]
    log = home / f"{name}.log"
    with open(log, "w") as file:
        node = subprocess.Popen(covered, env={**os.environ, "TMPDIR": str(home / name)}, stdout=file, stderr=file)
    wait_for(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None)
    assert node.poll() is None, log.read_text()
    return psutil.Process(node.pid)


def kill_midway(home, node):
    """Returns the plan's file of the run that the node was training."""
    wait_for((home / "midway").exists)
    (begun,) = (home / "second").glob("raingym-*-fast-ppo-*/run.json")
    for process in [node, *node.children(recursive=True)]:
        process.kill()
    return begun


def main(home):
    out = home / "sweep"
    out.mkdir()
    (out / "my_base.py").write_text("BASE = 'Raindrop-v0'")  # the nodes cannot see these files
    (out / "my_game.py").write_text(GAME)
    (out / "my_agents.py").write_text("from my_base import BASE\nstill = lambda observation: 1")
    head = ["--head", "--port=6379", "--include-dashboard=false", "--disable-usage-stats", "--temp-dir=/mnt/ray"]
    start_node(home, "head", out, *head, "--no-monitor")
    second = start_node(home, "second", out, f"--address={ADDRESS}")

    os.chdir(out)
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # so this takes loopback, and looks for no route out
    sys.modules.update(dict.fromkeys(["torch", "stable_baselines3", "matplotlib"]))  # Ray itself needs none of these
    killing = ThreadPoolExecutor().submit(kill_midway, home, second)
    arguments = ["my_game:Mine-v0", "--algo", "fast-ppo,my_agents:still", "--seeds", 2, "--ray", ADDRESS]
    arguments += ["--param", "threads=2"]  # more than either node has
    status, printed = command("benchmark", *arguments, "--out", out, *flags(TINY, SHORT))
    assert status == 0, printed
    lost = killing.result()
    midway = not lost.with_name("result.json").exists()
    print(json.dumps({"lost_seed": json.loads(lost.read_text())["seed"], "midway": midway}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
