"""Runs a sweep on a real Ray head and a second node, and kills that node midway. Prints what happened, as JSON.

test_ray.py starts it inside network, mount and process namespaces of its own. Its argument is an empty folder.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil

from helpers.training import TINY, flags, wait_for

ADDRESS = "127.0.0.1:6379"
BIN = Path(sys.executable).parent
SEEDS = 2


def start_node(home, name, hidden, *arguments):
    """A node with one CPU and a temporary folder of its own. To it, the folder `hidden` is an empty one."""
    (home / name).mkdir()
    start = [BIN / "ray", "start", "--block", "--num-cpus=1", "--object-store-memory=100000000", *arguments]
    covered = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', hidden, *start]
    log = home / f"{name}.log"
    with open(log, "w") as file:
        node = subprocess.Popen(covered, env={**os.environ, "TMPDIR": str(home / name)}, stdout=file, stderr=file)
    wait_for(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None)
    assert node.poll() is None, log.read_text()
    return node


def main(home):
    out = home / "sweep"
    out.mkdir()
    (out / "my_base.py").write_text("BASE = 'Raindrop-v0'")  # the nodes cannot see these files
    (out / "my_game.py").write_text("import raingym, my_base\nraingym.register('Mine-v0', base=my_base.BASE)")
    (out / "my_agents.py").write_text("from my_base import BASE\nstill = lambda observation: 1")
    head = ["--head", "--port=6379", "--include-dashboard=false", "--disable-usage-stats", "--temp-dir=/mnt/ray"]
    start_node(home, "head", out, "--node-ip-address=127.0.0.1", *head)
    second = start_node(home, "second", out, "--node-ip-address=127.0.0.1", f"--address={ADDRESS}")

    arguments = ["my_game:Mine-v0", "--algo", "ppo,my_agents:still", "--seeds", str(SEEDS), "--ray", ADDRESS]
    command = [BIN / "raingym", "benchmark", *arguments, "--out", out, *flags(TINY)]
    sweep = subprocess.Popen(command, cwd=out, stdout=subprocess.PIPE, text=True)
    wait_for(lambda: any((home / "second").glob("raingym-*-ppo-*/run.json")) or sweep.poll() is not None)
    (begun,) = (home / "second").glob("raingym-*-ppo-*/run.json")
    node = psutil.Process(second.pid)
    for process in [node, *node.children(recursive=True)]:
        process.kill()
    lost = json.loads(begun.read_text())["seed"]
    printed, _ = sweep.communicate()
    unfinished = not begun.with_name("result.json").exists()
    print(json.dumps({"status": sweep.returncode, "printed": printed, "lost_seed": lost, "midway": unfinished}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
