"""Parallelised Q-Network (Gallici and others, 2025): Q(lambda) with layer norm, and no target network or replay."""

import numpy as np

from raingym_agents.training.learners.base import Metrics
from raingym_agents.training.learners.numpy_learner import NumpyLearner
from raingym_agents.training.learners.rollout import Masks, Rollout


class Pqn(NumpyLearner):
    """The network gives each action's Q-value."""

    layer_norm = True

    @property
    def epsilon(self) -> float:
        """The chance of a random action. It falls in a straight line from 1, and then stays."""
        fallen = min(self.progress / self.recipe["exploration_fraction"], 1)
        return 1 - fallen * (1 - self.recipe["exploration_final_eps"])

    def act(self, step: int, observations: np.ndarray, masks: Masks) -> tuple[np.ndarray, np.ndarray]:
        actions, values = self._greedy(observations, masks)
        (explorers,) = (self.random.random(len(actions)) < self.epsilon).nonzero()
        if not len(explorers):
            return actions, values
        if masks is None:
            actions[explorers] = self.random.integers(self.action_count, size=len(explorers))
        else:
            is_open = masks[explorers]
            actions[explorers] = np.where(is_open, self.random.random(is_open.shape), -1).argmax(axis=1)
        return actions, values

    def value(self, observations: np.ndarray, masks: Masks) -> np.ndarray:
        return self._greedy(observations, masks)[1]

    def _greedy(self, observations: np.ndarray, masks: Masks) -> tuple[np.ndarray, np.ndarray]:
        q_values = self.forward(observations, masks)[:, : self.action_count]
        actions = q_values.argmax(axis=1)
        return actions, q_values[np.arange(len(actions)), actions]

    def update(self, rollout: Rollout) -> Metrics:
        recipe, losses = self.recipe, []
        targets = rollout.lambda_returns(self.rewards(rollout), recipe["gamma"], recipe["q_lambda"]).ravel()
        for samples in self.minibatches(len(targets)):
            observations, _, actions = rollout.take(samples)
            errors, loss = self.errors(self.network.forward(observations), actions, targets.take(samples))
            self.descend(errors)
            losses.append(loss)
        return {"train/loss": sum(losses) / len(losses), "rollout/exploration_rate": self.epsilon}

    def errors(self, outputs: np.ndarray, actions: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, float]:
        """The loss is the mean of `(Q[action] - target)^2 / 2`. Its gradient takes the place of the outputs."""
        taken = np.arange(len(actions)), actions
        differences = outputs[taken] - targets
        outputs[:] = 0
        outputs[taken] = differences / len(actions)
        return outputs, float(np.square(differences).mean()) / 2
