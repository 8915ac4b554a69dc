"""Runs on a Ray cluster. Each works in a temporary folder and sends its files back, so no disk is shared."""

import logging
import os
import socket
import sys
import tempfile
import urllib.parse
from collections.abc import Sequence
from pathlib import Path

import raingym
from raingym import user_modules
from raingym.checks import require_extra
from raingym.files import write_atomically
from raingym_agents.sweeps import sources, sweep, workers
from raingym_agents.training.recipes.plan import Plan
from raingym_agents.training.runs import run_files, trainer

CONNECT_SECONDS = 10

Files = dict[str, bytes]  # by their paths within a run's folder


def run(jobs: Sequence[sweep.Job], address: str) -> sweep.Outcomes:
    """Yield each run as it ends. Ray starts a run again elsewhere if its worker or its node is lost."""
    require_extra("--ray", "ray", "ray")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    sent = sources.of_paths(modules := user_modules.paths_in_working_folder())
    try:  # Ray waits many minutes for a cluster that is not there, so a mistyped address would look like a hang
        place = urllib.parse.urlsplit(address if "://" in address else f"//{address}")
        if place.port:  # "auto" has none
            socket.create_connection((place.hostname, place.port), CONNECT_SECONDS).close()
        import ray

        runtime = {"py_modules": modules} if modules else None
        ray.init(address, runtime_env=runtime, logging_level=logging.ERROR, log_to_driver=False)
    except Exception as problem:  # Ray's are of many classes
        raise ConnectionError(f"Cannot reach a Ray cluster at {address}: {problem}") from None
    try:
        task, pending = ray.remote(_work), {}
        # Ray would wait for ever, in silence, for a node with more CPUs than any has.
        most = int(max(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]))
        if not most:
            print(f"raingym: no node at {address} offers a CPU, so the runs wait for one to join", file=sys.stderr)
        for job in jobs:
            plan = job.plan
            cpus = min(plan.recipe.get("threads", 1), most or 1)
            options = {"num_cpus": cpus, "max_retries": sweep.ATTEMPTS - 1, "name": plan.name}
            pending[task.options(**options).remote(plan, _checkpoint(job), raingym.__version__)] = job
        while pending:
            (done,), _ = ray.wait(list(pending))
            job, failure = pending.pop(done), None
            try:
                _unpack(ray.get(done), job.folder)
                sent.write(job.folder)
            except (ray.exceptions.RayError, OSError) as problem:
                failure = workers.explain(getattr(problem, "cause", None) or problem)
            yield job, failure
    finally:
        ray.shutdown()


def _work(plan: Plan, begun: Files, version: str) -> Files:
    if version != raingym.__version__:
        raise RuntimeError(f"The sweep has raingym {version}, and this node has {raingym.__version__}")
    with tempfile.TemporaryDirectory(prefix=f"raingym-{plan.name}-") as name:
        folder = Path(name)
        _unpack(begun, folder)
        trainer.perform(plan, folder)
        files = (path for path in folder.rglob("[!.]*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _checkpoint(job: sweep.Job) -> Files:
    """What a run that was begun locally has to show for it."""
    names = [run_files.RUN] if job.plan.is_scripted else [run_files.RUN, job.plan.spec.checkpoint]
    return {name: (job.folder / name).read_bytes() for name in names if (job.folder / name).exists()}


def _unpack(files: Files, folder: Path) -> None:
    # The plan comes first, since it makes the folder a run's, and the result last, since it marks the run finished.
    for name in sorted(files, key=lambda name: (name == run_files.RESULT, name != run_files.RUN)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])
