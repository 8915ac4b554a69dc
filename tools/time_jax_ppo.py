"""Time examples/jax_ppo.py beside `raingym train Raindrop-v0`, which has the same recipe, and score both.

They take turns on one core, which needs Linux. The times are CPU times, and leave out imports, validation and the test.
"""

import json
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import raingym

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "jax_ppo.py"
ENV_ID, SEEDS = "Raindrop-v0", range(10)


def with_sb3(seed: int) -> tuple[float, float]:
    """Steps a second, and the score. The curve has a point of one episode at each end, which says the time."""
    with tempfile.TemporaryDirectory() as folder:
        options = f"--seed {seed} --param evaluations=1 --param evaluation_episodes=1".split()
        command = [sys.executable, "-m", "raingym_cli", "train", ENV_ID, *options, "--out", folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        result = json.loads(Path(folder, "result.json").read_bytes())
    first, last = result["curve"]
    return last["steps"] / (last["cpu_seconds"] - first["cpu_seconds"]), result["report"]["mean_return"]


def with_jax(seed: int) -> tuple[float, float, float]:
    """Steps a second, the score, and the seconds that compiling takes."""
    example = runpy.run_path(str(EXAMPLE))
    sys.modules["jax"].clear_caches()
    began, points = time.process_time(), example["train"](ENV_ID, example["Recipe"](), [seed])
    next(points)
    compiled = time.process_time()
    *_, (steps, [networks]) = points
    return steps / (time.process_time() - compiled), raingym.evaluate(networks, ENV_ID).mean_return, compiled - began


if __name__ == "__main__":
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # before JAX is imported, since it counts the cores once
    os.environ["JAX_PLATFORMS"], os.environ["CUDA_VISIBLE_DEVICES"], ratios = "cpu", "", []
    for seed in SEEDS:
        (their_rate, their_score), (rate, score, compiling) = with_sb3(seed), with_jax(seed)
        ratios.append(rate / their_rate)
        print(f"seed {seed}: SB3 {their_rate:,.0f} steps/s, score {their_score:.1f}", end="; ")
        print(f"JAX {rate:,.0f} steps/s, score {score:.1f}, after {compiling:.1f} s of compiling", flush=True)
    print(f"JAX takes {statistics.median(ratios):.2f} times as many steps a second (the median)")
