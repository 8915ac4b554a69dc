"""What `fast-ppo` and `pqn` share: the loop of rollouts and updates, minibatches, checkpoints and the policy."""

import contextlib
import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar
from zipfile import ZipFile

import numpy as np

from raingym.envs.vector import VectorEnv
from raingym.policies.dense import CLOSED
from raingym.policies.network import Network
from raingym_agents.training.learners.base import AfterUpdate, DivergedError, Learner, Metrics
from raingym_agents.training.learners.mlp import Mlp
from raingym_agents.training.learners.optimiser import Optimiser
from raingym_agents.training.learners.rollout import Masks, Rollout
from raingym_agents.training.recipes.plan import Plan


class NumpyLearner(Learner):
    """The network's first outputs are the actions' scores. The policy takes the open action with the highest."""

    extra_outputs: ClassVar[int] = 0
    layer_norm: ClassVar[bool] = False

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        recipe, core = plan.recipe, VectorEnv(plan.id, 1, **plan.scoring_keywords).core
        self.action_count, self.is_masked = len(core.action_names), "action_mask" in core.info_names
        sizes = [core.observation_space.shape[0], *recipe["net_arch"], self.action_count + self.extra_outputs]
        self.most_rows = max(recipe["n_envs"], min(recipe["batch_size"], recipe["n_envs"] * recipe["n_steps"]))
        self.random = np.random.default_rng(plan.seeds().learner)
        self.network = Mlp(sizes, self.layer_norm, self.most_rows, self.random)
        self.optimiser = Optimiser(self.network, recipe["learning_rate"], recipe["muon_rate"])
        self.progress = 0.0  # the share of the run that was over when this rollout began

    @abstractmethod
    def act(self, step: int, observations: np.ndarray, masks: Masks) -> tuple[np.ndarray, np.ndarray]:
        """The actions for this step of a rollout, and the observations' values."""

    @abstractmethod
    def value(self, observations: np.ndarray, masks: Masks) -> np.ndarray:
        """The return that it expects from each observation."""

    @abstractmethod
    def update(self, rollout: Rollout) -> Metrics:
        """Learn from a rollout."""

    def learn(self, steps: int, after_update: AfterUpdate) -> None:
        slots, length, threads = self.recipe["n_envs"], self.recipe["n_steps"], self.recipe["threads"]
        threading = {"num_threads": threads} if threads > 1 and "num_threads" not in self.recipe["env"] else {}
        with contextlib.closing(self.make_envs(slots, autoreset_mode="SameStep", copy=False, **threading)) as envs:
            rollout = Rollout(envs, length, self.plan.seeds(self.steps).envs)
            while left := (steps - self.steps) // slots:
                self.progress = self.steps / steps
                with np.errstate(over="ignore", invalid="ignore"):  # reported below
                    rollout.collect(min(length, left), self.act, self.value)
                    metrics = dict(self.update(rollout))
                self.steps += rollout.length * slots
                self._require_finite(metrics)
                rollout.stagger(self.random)
                if scores := rollout.recent_scores:
                    metrics["rollout/ep_rew_mean"] = sum(scores) / len(scores)
                after_update(metrics)

    def forward(self, observations: np.ndarray, masks: Masks) -> np.ndarray:
        """The network's padded outputs, in which no closed action has a chance."""
        outputs = self.network.forward(observations)
        if masks is not None:
            np.copyto(outputs[:, : self.action_count], CLOSED, where=~masks)
        return outputs

    def rewards(self, rollout: Rollout) -> np.ndarray:
        """The rewards that it learns from. No score that is reported has their scale or their bonus."""
        rewards = rollout.rewards
        if rollout.is_rare is not None:
            rewards = rewards + np.float32(self.recipe["rare_action_bonus"]) * rollout.is_rare[rollout.actions]
        return self.recipe["reward_scale"] * rewards

    def minibatches(self, samples: int) -> Iterator[np.ndarray]:
        """Each epoch's samples in a new order, in equal parts of at most `batch_size`."""
        for _ in range(self.recipe["n_epochs"]):
            yield from np.array_split(self.random.permutation(samples), math.ceil(samples / self.recipe["batch_size"]))

    def descend(self, errors: np.ndarray) -> None:
        """One step against a loss with this gradient at the outputs. Even the last has a rate above 0."""
        self.network.backward(errors)
        self.optimiser.step(1 - self.recipe["learning_rate_decay"] * self.progress)

    def _require_finite(self, metrics: Metrics) -> None:
        arrays = [np.array(list(metrics.values())), *self._arrays().values()]
        if not all(np.isfinite(each).all() for each in arrays):
            raise DivergedError(
                f"{self.plan.algo} diverged by step {self.steps:,}: its loss or its weights are no longer finite. "
                "Lower learning_rate, muon_rate or reward_scale, and check that the game's observations are finite"
            )

    def policy(self) -> Network:
        about = {"name": self.plan.algo, "keywords": self.plan.scoring_keywords}
        layers = self.network.arrays(self.extra_outputs)
        return Network(layers, "relu", "argmax", (), self.layer_norm, self.is_masked, about)

    def save(self, archive: ZipFile) -> None:
        for name, values in self._arrays().items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, values)

    def load(self, archive: ZipFile) -> None:
        for name, values in self._arrays().items():
            with archive.open(f"{name}.npy") as file:
                stored = np.load(file)
            if stored.shape != values.shape:
                raise ValueError(f"Its {name} has the shape {stored.shape}, and its recipe needs {values.shape}")
            values[...] = stored
        self.random = np.random.default_rng(self.plan.seeds(self.steps).learner)

    def _arrays(self) -> dict[str, np.ndarray]:
        """All that it has learned, by the names that a checkpoint gives them."""
        kinds = {"layer": self.network.layers, "mean": self.optimiser.means, "square": self.optimiser.squares}
        arrays = {f"{kind}{index}": each for kind, layers in kinds.items() for index, each in enumerate(layers)}
        return {**arrays, "decays": self.optimiser.decays}
