"""One training run, from its folder: learn, log, save checkpoints, and at the end play the protocol."""

import contextlib
import ctypes
import dataclasses
import platform
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

import raingym
import raingym_agents
from raingym.files import InUseError
from raingym.interrupts import on_stop
from raingym.policies.network import Network
from raingym.policies.sb3.files import RUN_MODEL
from raingym_agents.training import export
from raingym_agents.training.recipes.plan import Plan
from raingym_agents.training.runs import build, checkpoints, lock, run_files
from raingym_agents.training.runs.checkpoints import Progress
from raingym_agents.training.runs.logs import Logs
from raingym_agents.training.runs.results import Result

LOG_ROWS = 100  # in a whole run
LAST_SAVE_TRIES = 120  # each of which waits for some seconds
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h

Watcher = Callable[[Progress], None]


class Stopped(KeyboardInterrupt):
    """A signal ended the run, and its checkpoint is up to date."""


def train(folder: Path, watcher: Watcher | None = None, steps: int | None = None) -> Result:
    """Carry the run in `folder` to its end, from its checkpoint if it has one. `steps` moves that end."""
    run_files.read_plan(folder)  # so that no lock is left in a folder that is not a run's
    with lock.only_process(folder) as require_held:

        def watch(progress: Progress) -> None:
            require_held()
            if watcher:
                watcher(progress)

        plan, result, checkpoint = run_files.read_plan(folder), run_files.read_result(folder), folder / RUN_MODEL
        if result and (steps is None or steps <= result["steps"]):
            return result
        progress = checkpoints.read_progress(checkpoint, plan) if checkpoint.exists() else Progress()
        if steps is not None and steps != plan.recipe["steps"]:
            plan = plan.with_steps(steps)
            if result:
                (folder / run_files.RESULT).replace(folder / f"result-{result['steps']}.json")
            run_files.write_plan(folder, plan)
        with _lean_torch(plan.recipe["threads"]):
            with _matmul_precision(plan.recipe.get("matmul_precision", "highest")):
                model = _learn(folder, plan, progress, watch)
            report = _evaluate(model, plan, exactly=True)
        done = {key: value for key, value in dataclasses.asdict(progress).items() if key != "rows"}
        return run_files.write_result(folder, plan, {**done, "report": report.to_dict(), "random": _random_score(plan)})


def _learn(folder: Path, plan: Plan, progress: Progress, watcher: Watcher) -> Any:
    _keep_freed_memory()
    checkpoint, keeper = folder / RUN_MODEL, _Keeper(folder, plan, progress, watcher)
    model = build.make_model(plan, checkpoint if checkpoint.exists() else None)
    if checkpoint.exists():
        checkpoints.restore_buffer(checkpoint, model)
    with contextlib.closing(model.env), contextlib.closing(Logs(folder, progress)) as logs, on_stop(keeper.stop):
        model.set_logger(Logger(None, [logs]))
        if (remaining := plan.recipe["steps"] - progress.steps) > 0:
            model.learn(remaining, keeper, log_interval=None, reset_num_timesteps=False)
    return model


class _Keeper(BaseCallback):
    """Does the bookkeeping between one update and the next rollout, when the model is whole."""

    def __init__(self, folder: Path, plan: Plan, progress: Progress, watcher: Watcher) -> None:
        super().__init__()
        self._folder, self._plan, self._progress, self._watcher = folder, plan, progress, watcher
        self._cpu_origin = time.process_time() - progress.cpu_seconds
        self._wall_origin = time.monotonic() - progress.wall_seconds
        self._saved_at = progress.wall_seconds
        self._is_stopping = False

    def stop(self) -> None:
        self._is_stopping = True

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        self._update(final=False)
        if self._progress.wall_seconds - self._saved_at >= self._plan.recipe["checkpoint_seconds"]:
            with contextlib.suppress(InUseError):  # the next one will do
                self._save(with_buffer=True)
            self._saved_at = self._progress.wall_seconds
        if self._is_stopping:
            self._save_last(with_buffer=True)
            raise Stopped

    def _on_training_end(self) -> None:
        self._update(final=True)
        self._save_last(with_buffer=False)
        if self._is_stopping:
            raise Stopped

    def _save(self, with_buffer: bool) -> None:
        checkpoints.save(self._folder / RUN_MODEL, self.model, self._plan, self._progress, with_buffer)

    def _save_last(self, with_buffer: bool) -> None:
        """No later checkpoint will make up for this one, so it waits for a reader to let go of the file."""
        for _ in range(LAST_SAVE_TRIES):
            try:
                return self._save(with_buffer)
            except InUseError as problem:
                warnings.warn(f"Waiting to save {problem.filename}. Close whatever has it open", stacklevel=1)
        self._save(with_buffer)

    def _update(self, final: bool) -> None:
        progress, recipe = self._progress, self._plan.recipe
        before, progress.steps = progress.steps, self.model.num_timesteps
        progress.cpu_seconds = round(time.process_time() - self._cpu_origin, 3)
        progress.wall_seconds = round(time.monotonic() - self._wall_origin, 3)

        def due(times: int) -> bool:
            return final or before * times // recipe["steps"] < progress.steps * times // recipe["steps"]

        validating = recipe["evaluations"] and (due(recipe["evaluations"]) or not progress.curve)
        if validating:
            self._validate()
        if validating or due(LOG_ROWS):
            self._log()
        self._watcher(progress)

    def _validate(self) -> None:
        """Score the policy on episodes that no run trains on. The test seeds are played once, when it is over."""
        progress = self._progress
        seeds = raingym.VALIDATION_SEEDS[: self._plan.recipe["evaluation_episodes"]]
        score = _evaluate(self.model, self._plan, exactly=False, seeds=seeds).mean_return
        clocks = {"cpu_seconds": progress.cpu_seconds, "wall_seconds": progress.wall_seconds}
        progress.curve.append({"steps": progress.steps, **clocks, "mean_return": score})
        self.logger.record("validation/mean_return", score)

    def _log(self) -> None:
        progress = self._progress
        if episodes := self.model.ep_info_buffer:
            self.logger.record("rollout/ep_rew_mean", np.mean([episode["r"] for episode in episodes]))
            self.logger.record("rollout/ep_len_mean", np.mean([episode["l"] for episode in episodes]))
        self.logger.record("time/cpu_seconds", progress.cpu_seconds)
        self.logger.record("time/wall_seconds", progress.wall_seconds)
        self.logger.dump(progress.steps)


def _evaluate(model: Any, plan: Plan, exactly: bool, **options: Any) -> raingym.Report:
    """Unless it must be `exactly` the model, a NumPy copy plays: on small batches it is several times quicker."""
    agent: Network | Any = model
    if not exactly and plan.algo in ("ppo", "dqn", "sac"):
        agent = export.network_of(model.policy)
    keywords = {**plan.test_keywords, "frame_stack": plan.recipe["frame_stack"]}
    return raingym.evaluate(agent, plan.id, batched=True, **options, **keywords)


def _random_score(plan: Plan) -> dict[str, Any]:
    """What random play scores in the run's own test episodes, which no anchor can say for other settings or games."""
    keywords = plan.scripted_keywords
    report = raingym.evaluate(raingym_agents.make("random", plan.id, **keywords), plan.id, **keywords)
    return {"mean_return": report.mean_return, "return_interval": report.return_interval}


@contextlib.contextmanager
def _lean_torch(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def _matmul_precision(precision: str) -> Iterator[None]:
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision(precision)
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


def _keep_freed_memory() -> None:
    """glibc hands each minibatch's tensors back to the kernel, and faulting them in again slows training by a tenth."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_TRIM_THRESHOLD, 2**28)
        libc.mallopt(M_MMAP_THRESHOLD, 2**25)
