"""The cost of training `fast-ppo` and `pqn`, in CPU time."""

import importlib.util
import pkgutil
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Iterator, Sequence
from pathlib import Path

from raingym.reports.collection import Results
from raingym_agents.training.recipes import planning
from raingym_agents.training.runs import run_files
from raingym_cli.speed import processes
from raingym_cli.speed.timing import Row

SEEDS = {"Raindrop-v0": {"fast-ppo": 5}, "Flood-v0": {"fast-ppo": 5, "pqn": 5}}  # of the whole runs
BATCHES = {
    "default": {},
    "small": {"n_envs": 16, "batch_size": 128},
    "large": {"n_envs": 4096, "n_steps": 16, "batch_size": 16_384},
    "stack of 24": {"frame_stack": 24, "n_steps": 16},
}
STEPS = 2**16  # that each batch is timed over


def rows(ids: Sequence[str]) -> Iterator[Row]:
    for env_id in ids:
        for algo in ("fast-ppo", "pqn"):
            _rate(env_id, algo, 1, n_envs=1)  # loads the kernels
            rates = {name: _rate(env_id, algo, STEPS, **params) for name, params in BATCHES.items()}
            yield {"id": env_id, "algo": algo, "rates": rates}
            if env_id == ids[0]:
                yield {"id": env_id, "algo": algo, "peak_bytes": [_peak(env_id, algo, n * STEPS) for n in (1, 10)]}
        if env_id in SEEDS:
            yield from _whole_runs(env_id)


def line(row: Row) -> str:
    if "rates" in row:
        return f"{row['algo']:<10}steps/s: " + ", ".join(f"{name} {rate:,.0f}" for name, rate in row["rates"].items())
    if "peak_bytes" in row:
        return "{:<10}peak memory: {:,} bytes, and {:,} in ten times the steps".format(row["algo"], *row["peak_bytes"])
    sooner = {key: f" ({row['ppo'][key] / row[key]:.1f} x sooner)" if row["ppo"] else "" for key in ("run", "command")}
    times = ", ".join(f"{key} {row[key]:.1f} s{ratio}" for key, ratio in sooner.items())
    return f"{row['algo']:<10}score {row['score']:.1f} ({row['score'] / row['ppo_score']:.1%} of quick PPO's), {times}"


def _whole_runs(env_id: str) -> Iterator[Row]:
    """Quick PPO runs once, if it is installed, for its time. Its score is the mean of its published runs."""
    published = [run for run in Results.published().records if (run.id, run.name, run.track) == (env_id, "ppo", None)]
    score = statistics.mean(run.report.mean_return for run in published)
    ppo = _train(env_id, "ppo", 0) if importlib.util.find_spec("stable_baselines3") else None
    for algo, seeds in SEEDS[env_id].items():
        runs = [_train(env_id, algo, seed) for seed in range(seeds)]
        means = {key: statistics.mean(run[key] for run in runs) for key in runs[0]}
        yield {"id": env_id, "algo": algo, **means, "ppo": ppo, "ppo_score": score}


def _train(env_id: str, algo: str, seed: int) -> Row:
    """The score of a default run, and the seconds of the run with its validation, and of the whole command."""
    with tempfile.TemporaryDirectory() as folder:
        seconds = processes.command_seconds("train", env_id, "--algo", algo, "--seed", str(seed), "--out", folder)
        result = run_files.read_result(Path(folder))
    assert result is not None
    return {"score": result.report.mean_return, "run": result.cpu_seconds, "command": seconds}


def _rate(env_id: str, algo: str, steps: int, **params: int) -> float:
    plan = planning.Request(params=params).plan(env_id, algo)
    began = time.process_time()
    learner = pkgutil.resolve_name(plan.spec.learner)(plan)
    learner.learn(steps, lambda _: None)
    return learner.steps / max(time.process_time() - began, 1e-6)  # Windows counts in sixty-fourths of a second


def _peak(env_id: str, algo: str, steps: int) -> int:
    tracemalloc.start()
    try:
        _rate(env_id, algo, steps)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
