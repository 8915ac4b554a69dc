"""Real Ray, only ever inside a network namespace with nothing but loopback, and with usage statistics off."""

import json
import os
import secrets
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.needs("ray", "linux")

TESTS = Path(__file__).parents[1]
# The process namespace ends every Ray process with the script. /mnt gives Ray the short path that its sockets need.
NAMESPACES = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
ISOLATED = [*NAMESPACES, "sh", "-c", 'ip link set lo up && mount -t tmpfs none /mnt && exec "$@"', "sh"]
ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(16),  # for this throwaway cluster alone
    "RAY_TMPDIR": "/mnt",
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "100",
    "PYTHONPATH": os.pathsep.join(filter(None, [str(TESTS), os.environ.get("PYTHONPATH")])),
}


def isolated(*command, status=0):
    try:
        subprocess.run([*ISOLATED, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as problem:
        pytest.skip(f"Ray runs only in a network namespace, and none can be made here: {problem}")
    environment = {**os.environ, **ENVIRONMENT}
    done = subprocess.run([*ISOLATED, *command], env=environment, capture_output=True, text=True, timeout=400)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


@pytest.mark.slow
def test_a_sweep_on_two_nodes_without_its_disk_survives_the_loss_of_one(tmp_path):
    outcome = json.loads(isolated(sys.executable, TESTS / "training" / "two_ray_nodes.py", tmp_path).splitlines()[-1])
    assert outcome["midway"]
    runs = {"fast-ppo-seed0", "fast-ppo-seed1", "my_agents@still-seed0"}
    assert {path.parent.name for path in tmp_path.glob("sweep/runs/*/result.json")} == {f"Mine-v0-{n}" for n in runs}
    redone = tmp_path / "sweep" / "runs" / f"Mine-v0-fast-ppo-seed{outcome['lost_seed']}"
    assert {"model.policy", "checkpoint.zip", "progress.csv", "tensorboard"} < {path.name for path in redone.iterdir()}


def test_an_address_where_nothing_listens_is_refused(tmp_path):
    command = [Path(sys.executable).with_name("raingym"), "benchmark", "Raindrop-v0", "--out", tmp_path]
    printed = isolated(*command, "--algo", "random", "--ray", "127.0.0.1:6379", status=1)
    assert "Cannot reach a Ray cluster at 127.0.0.1:6379" in printed


@pytest.mark.skipif("RLLIB_PYTHON" not in os.environ, reason="Set RLLIB_PYTHON to the Python of an RLlib environment")
def test_rllib_learns_on_the_native_batch():
    printed = isolated(os.environ["RLLIB_PYTHON"], TESTS.parent / "examples" / "rllib_ppo.py")
    scores = [float(line.split()[-1]) for line in printed.splitlines() if line.startswith("iteration")]
    assert "raingym.envs.vector.VectorEnv" in printed
    assert len(scores) == 8
    assert scores[-1] > 1.3 * scores[0]
