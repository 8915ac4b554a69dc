"""A stretch of experience from a batch of envs, and the returns that it teaches."""

from collections import deque
from collections.abc import Callable

import numpy as np
from gymnasium.vector import VectorEnv

Masks = np.ndarray | None
RECENT = 100  # episodes whose mean score is logged


class Rollout:
    """Arrays of steps x slots. The envs must reset in the same step, so that every step is one to learn from."""

    def __init__(self, envs: VectorEnv, length: int, seed: int) -> None:
        self.envs, shape = envs, (length, envs.num_envs)
        self._next, info = envs.reset(seed=seed)
        self._next_masks: Masks = info.get("action_mask")
        self.observations = np.zeros((length, *self._next.shape), np.float32)
        self.masks = None if self._next_masks is None else np.zeros((length, *self._next_masks.shape), bool)
        # Which actions are closed as every episode begins, such as purchases.
        self.is_rare = None if self._next_masks is None else ~self._next_masks.any(axis=0)
        self.actions = np.zeros(shape, np.int64)
        self.rewards = np.zeros(shape, np.float32)
        self.ended = np.zeros(shape, bool)  # by termination or by truncation
        self.values = np.zeros((length + 1, envs.num_envs), np.float32)  # the last are of where the rollout stops
        self.final_values = np.zeros(shape, np.float32)  # of an episode's last observation, or 0 if it terminated
        self.recent_scores: deque[float] = deque(maxlen=RECENT)
        self.length = 0  # of the latest rollout, which is shorter at the end of a run
        self._staggers, self._taken = 0, np.zeros(0, np.float32)

    def collect(
        self,
        length: int,
        act: Callable[[int, np.ndarray, Masks], tuple[np.ndarray, np.ndarray]],
        value: Callable[[np.ndarray, Masks], np.ndarray],
    ) -> None:
        """Play `length` more steps. `act` gives a step's actions and values, and `value` gives values alone."""
        self.length, self.final_values[:] = length, 0
        for step in range(length):
            self.observations[step] = self._next
            if self.masks is not None:
                self.masks[step] = self._next_masks
            self.actions[step], self.values[step] = act(step, self.observations[step], self._next_masks)
            self._next, self.rewards[step], terminated, truncated, info = self.envs.step(self.actions[step])
            self._next_masks, self.ended[step] = info.get("action_mask"), terminated | truncated
            if "final_info" in info:
                final = info["final_info"]
                self.recent_scores.extend(final["score"][self.ended[step]].tolist())
                if (cut := truncated & ~terminated).any():
                    masks = None if self.masks is None else final["action_mask"][cut]
                    self.final_values[step, cut] = value(np.stack(info["final_obs"][cut], dtype=np.float32), masks)
        self.values[length] = value(np.asarray(self._next, np.float32), self._next_masks)

    def stagger(self, random: np.random.Generator) -> None:
        """Between rollouts, until an episode has ended, restart a few slots so that their ages are spread evenly.

        Otherwise a game with a clock shows every slot the same time, and the network forgets all other times.
        """
        self._staggers += 1
        if not self.recent_scores:
            chosen = random.random(self.envs.num_envs) < 1 / (self._staggers + 1)
            self._next, info = self.envs.reset(options={"reset_mask": chosen})
            if self._next_masks is not None:  # the info is only of the slots that were reset
                self._next_masks = np.where(chosen[:, None], info["action_mask"], self._next_masks)

    def lambda_returns(self, rewards: np.ndarray, gamma: float, lambda_: float) -> np.ndarray:
        """Each step's return: `G[t] = r[t] + gamma * ((1 - lambda) * V[t + 1] + lambda * G[t + 1])`.

        At an episode's end, the bracket is its final value instead, and so nothing of the next episode comes in.
        """
        returns = rewards[: self.length].copy()
        following = self.values[self.length]
        for step in reversed(range(self.length)):
            ahead = (1 - lambda_) * self.values[step + 1] + lambda_ * following
            returns[step] += gamma * np.where(self.ended[step], self.final_values[step], ahead)
            following = returns[step]
        return returns

    def take(self, samples: np.ndarray) -> tuple[np.ndarray, Masks, np.ndarray]:
        """The observations, masks and actions of these samples, which are numbered step by step."""
        observations = self.observations.reshape(self.actions.size, -1)
        if len(self._taken) < len(samples):  # it is kept, since the system takes long to map a new array of stacks
            self._taken = observations[samples]
        taken = observations.take(samples, 0, self._taken[: len(samples)], "clip")  # "raise" would copy twice
        masks = None if self.masks is None else self.masks.reshape(self.actions.size, -1).take(samples, 0)
        return taken, masks, self.actions.take(samples)
