"""Stable-Baselines3's and sb3-contrib's algorithms, as one learner. Its checkpoint is an ordinary model.zip."""

import contextlib
import ctypes
import io
import json
import numbers
import platform
import statistics
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar
from zipfile import ZipFile

import numpy as np
import torch
import torch._dynamo  # an optimiser would import it, and a sweep's fork server should do so once for all its runs
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule, LinearSchedule

from raingym_agents.training import export
from raingym_agents.training.learners import sb3_models, sb3_specs
from raingym_agents.training.learners.base import AfterUpdate, DivergedError, Learner, Metrics
from raingym_agents.training.recipes.plan import Plan

BUFFER = "raingym_replay_buffer.npz"
_BUFFER_ARRAYS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")
# A resumed run begins new episodes, and picks the class of its buffer from `n_steps` as a new one does.
_LEFT_OUT = ("_last_obs", "_last_original_obs", "_last_lstm_states", "replay_buffer_class", "replay_buffer_kwargs")
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h

T = TypeVar("T")


class Sb3Learner(Learner):
    """Off a track, it finishes the rollout in which it reaches its steps, as Stable-Baselines3 always does."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.env = sb3_models.make_env(plan, self.trial)
        self.model = sb3_models.make_model(plan, self.env)
        self._end = plan.recipe["steps"]

    @staticmethod
    def on_threads(threads: int) -> contextlib.AbstractContextManager[None]:
        return _changed(torch.get_num_threads, torch.set_num_threads, threads)

    def learn(self, steps: int, after_update: AfterUpdate) -> None:
        model, recipe, seeds = self.model, self.recipe, self.plan.seeds(self.steps)
        rollout = sb3_specs.steps_per_update(recipe)
        self._end = steps - steps % rollout if self.plan.track else steps
        model.learning_rate = rate_schedule(recipe["learning_rate"], recipe["learning_rate_decay"], rollout / self._end)
        model.lr_schedule = FloatSchedule(model.learning_rate)
        model.set_logger(Logger(None, []))
        model.set_random_seed(seeds.learner)
        self.env.seed(seeds.envs)

        def between_updates() -> None:
            if model.num_timesteps > self.steps:
                self.steps = model.num_timesteps
                after_update(self._metrics())

        _keep_freed_memory()
        precision = recipe.get("matmul_precision", "highest")
        precise = _changed(torch.get_float32_matmul_precision, torch.set_float32_matmul_precision, precision)
        with contextlib.closing(self.env), precise:
            try:
                if (remaining := self._end - self.steps) > 0:
                    model.learn(remaining, _Between(between_updates), log_interval=None, reset_num_timesteps=False)
                    between_updates()
            except ValueError:  # perhaps torch's, about a tensor of NaN
                self._require_finite(self.model.policy.parameters())
                raise

    def _require_finite(self, tensors: Iterable[torch.Tensor]) -> None:
        if not all(tensor.isfinite().all() for tensor in tensors):
            advice = "Lower learning_rate or reward_scale"
            raise DivergedError(f"Training diverged at step {self.model.num_timesteps:,}. {advice}") from None

    def _metrics(self) -> Metrics:
        logged = self.model.logger.name_to_value.items()
        metrics = {name: float(value) for name, value in logged if isinstance(value, numbers.Real)}
        self._require_finite(torch.tensor(value) for name, value in metrics.items() if name.endswith("loss"))
        if episodes := self.model.ep_info_buffer:
            metrics["rollout/ep_rew_mean"] = statistics.fmean([episode["r"] for episode in episodes])
            metrics["rollout/ep_len_mean"] = statistics.fmean([episode["l"] for episode in episodes])
        return metrics

    def policy(self) -> object:
        return self.model

    def validation_policy(self) -> object:
        """On small batches, a NumPy copy of a plain network is several times quicker."""
        return export.network_of(self.model.policy) if self.plan.algo in sb3_specs.ARGUMENTS else self.model

    def save(self, archive: ZipFile) -> None:
        self._require_finite(self.model.policy.parameters())
        self.model.save(saved := io.BytesIO(), exclude=_LEFT_OUT)
        with ZipFile(saved) as members:
            for name in members.namelist():
                archive.writestr(name, members.read(name))
        if self.steps < self._end and (buffer := getattr(self.model, "replay_buffer", None)) is not None:
            arrays = {name: getattr(buffer, name)[: buffer.size()] for name in _BUFFER_ARRAYS}
            with archive.open(BUFFER, "w", force_zip64=True) as member:
                np.savez(member, position=buffer.pos, **arrays)

    def load(self, archive: ZipFile) -> None:
        attributes = dict(json.loads(archive.read("data")))  # the model keeps these, whatever the recipe says
        for key, value in self.recipe.items():
            if isinstance(attributes.get(key), int | float) and attributes[key] != value:
                raise ValueError(f"it was trained with {key}={attributes[key]}, not {value}")
        self.model = sb3_models.make_model(self.plan, self.env, archive.filename)
        if BUFFER in archive.namelist():
            self._refill_buffer(np.load(io.BytesIO(archive.read(BUFFER))))

    def _refill_buffer(self, saved: dict[str, np.ndarray]) -> None:
        buffer, count = self.model.replay_buffer, len(saved["dones"])
        for name in _BUFFER_ARRAYS:
            getattr(buffer, name)[:count] = saved[name]
        buffer.pos, buffer.full = int(saved["position"]), count == buffer.buffer_size
        if count:  # the episodes under way are dropped, so no n-step return may run on into the new ones
            last = buffer.pos - 1
            buffer.timeouts[last] = np.maximum(buffer.timeouts[last], 1 - buffer.dones[last])
            buffer.dones[last] = 1


def rate_schedule(rate: float, decay: float, rollout_share: float) -> LinearSchedule:
    """Stable-Baselines3 reads a schedule after a rollout, so a plain one has run out by the last update.

    This one is a rollout behind: the first update has the whole `rate`, and the last still has some.
    """
    return LinearSchedule(rate * (1 + decay * rollout_share), rate * (1 - decay), end_fraction=1 + rollout_share)


class _Between(BaseCallback):
    """Calls a function between one update and the next rollout, when the model is whole."""

    def __init__(self, call: Callable[[], None]) -> None:
        super().__init__()
        self._call = call

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        self._call()


@contextlib.contextmanager
def _changed(get: Callable[[], T], set_to: Callable[[T], None], value: T) -> Iterator[None]:
    """One of torch's settings, which are those of the caller's whole process."""
    before = get()
    set_to(value)
    try:
        yield
    finally:
        set_to(before)


def _keep_freed_memory() -> None:
    """glibc hands each minibatch's tensors back to the kernel, and faulting them in again slows training by a tenth."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_TRIM_THRESHOLD, 2**28)
        libc.mallopt(M_MMAP_THRESHOLD, 2**25)
