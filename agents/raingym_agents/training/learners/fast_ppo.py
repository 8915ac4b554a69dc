"""Proximal Policy Optimization (Schulman and others, 2017), with one network for the policy and the value."""

import numpy as np

from raingym.engine.compiler import f32
from raingym.engine.jit.build import INDEX, array
from raingym.engine.lanes import blocks, indices, span, spread, total, where
from raingym.policies.dense import MATRIX, NUMBER, VECTOR, compiled, matrix, softmax
from raingym_agents.training.learners.base import Metrics
from raingym_agents.training.learners.numpy_learner import NumpyLearner
from raingym_agents.training.learners.rollout import Masks, Rollout
from raingym_agents.training.recipes.plan import Plan

ACTIONS = array(np.int64)


class FastPpo(NumpyLearner):
    """The network gives each action's logit, and then the value."""

    extra_outputs = 1

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.network.layers[-1][-1, 0] = self.recipe.get("noop_logit", 0)  # the bias of action 0
        self._chances = matrix(self.most_rows, self.action_count + 1)
        self._old_chances = np.zeros((self.recipe["n_steps"], self.recipe["n_envs"]), np.float32)  # of those taken

    def act(self, step: int, observations: np.ndarray, masks: Masks) -> tuple[np.ndarray, np.ndarray]:
        outputs, actions = self.forward(observations, masks), np.empty(len(observations), np.int64)
        softmax(outputs, self.action_count, self._chances)
        draws = self.random.random(len(actions), np.float32)
        _sample(self._chances, self.action_count, draws, actions, self._old_chances[step])
        return actions, outputs[:, self.action_count]

    def value(self, observations: np.ndarray, masks: Masks) -> np.ndarray:
        return self.forward(observations, masks)[:, self.action_count]

    def update(self, rollout: Rollout) -> Metrics:
        recipe = self.recipe
        returns = rollout.lambda_returns(self.rewards(rollout), recipe["gamma"], recipe["gae_lambda"]).ravel()
        advantages = returns - rollout.values[: rollout.length].ravel()  # equations 11 and 12
        value_loss = np.square(advantages).mean()
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        for samples in self.minibatches(len(returns)):
            observations, masks, actions = rollout.take(samples)
            known = (each.take(samples) for each in (self._old_chances, advantages, returns))
            self.descend(self.errors(self.forward(observations, masks), actions, *known))
        return {"train/value_loss": float(value_loss)}

    def errors(
        self,
        outputs: np.ndarray,
        actions: np.ndarray,
        old_chances: np.ndarray,
        advantages: np.ndarray,
        returns: np.ndarray,
    ) -> np.ndarray:
        """The gradient at the outputs of the loss in equation 9, which is the mean of

        -min(ratio * advantage, clip(ratio) * advantage) + vf_coef * (value - return)^2 - ent_coef * entropy
        """
        recipe, count, rows = self.recipe, self.action_count, len(actions)
        softmax(outputs, count, self._chances)
        ratios = self._chances[np.arange(rows), actions] / old_chances
        is_clipped = np.sign(advantages) * (ratios - 1) > recipe["clip_range"]
        weights = ratios * advantages * ~is_clipped / rows
        value_errors = 2 * recipe["vf_coef"] * (outputs[:, count] - returns) / rows
        errors = self._chances[:rows]
        _logit_errors(errors, outputs, count, actions, weights, recipe["ent_coef"] / rows)
        errors[:, count] = value_errors
        return errors


@compiled(MATRIX, INDEX, VECTOR, ACTIONS, VECTOR)
def _sample(chances: np.ndarray, count: int, draws: np.ndarray, actions: np.ndarray, taken: np.ndarray) -> None:
    """Each row's action for a uniform draw, and that action's chance. Rounding never picks one with no chance."""
    for index in span(0, len(draws)):
        row, left, chosen = chances[index], draws[index], 0
        for action in range(count):
            if row[action] > 0:
                chosen, left = action, left - row[action]
                if left < 0:
                    break
        actions[index], taken[index] = chosen, row[chosen]


@compiled(MATRIX, MATRIX, INDEX, ACTIONS, VECTOR, NUMBER)
def _logit_errors(
    chances: np.ndarray, logits: np.ndarray, count: int, actions: np.ndarray, weights: np.ndarray, ent_coef: float
) -> None:
    """Replace the `chances` with the gradient at the logits of `-weight * log(chance[action]) - ent_coef * entropy`."""
    for index in span(0, len(chances)):
        row, scores, weight, sums = chances[index], logits[index], weights[index], spread(0)
        for block in blocks(count):
            sums += row[block] * scores[block]
        mean_score = total(sums)
        for block in blocks(count):
            is_taken = where(abs(indices(block) - f32(actions[index])) < 0.5, 1, 0)
            row[block] = weight * (row[block] - is_taken) + ent_coef * row[block] * (scores[block] - mean_score)
