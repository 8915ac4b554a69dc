"""What all our agents share: Stable-Baselines3's `predict`, for one observation or a batch."""

from typing import Any

import numpy as np

from raingym.engine.actions import controls_of
from raingym.engine.scene import KIND, MAX_KIND, PADDING
from raingym.envs.core import Core

Memory = tuple[np.ndarray, ...]  # each with a row for each episode


class Agent:
    """An agent for one id. `obs_type` and `continuous` say how to make an env that suits it."""

    name = ""  # the one that it was made by
    obs_type: Any = "vector"
    stateless = True  # it remembers nothing about a row of the batch, so evaluation may leave ended episodes out

    def __init__(self, env_id: str, **keywords: Any) -> None:
        """`keywords` are those of the env that it will play in."""
        wanted = keywords.setdefault("obs_type", self.obs_type)
        if wanted != self.obs_type:
            raise ValueError(f"This agent needs obs_type={self.obs_type!r}, not {wanted!r}")
        core = Core(env_id, 1, **keywords)
        self.game, self.continuous, self.action_set = core.game, core.continuous, core.action_set
        # A setting that each episode draws has its default here.
        self.settings = {name: each.default for name, each in self.game.settings.items()} | core.settings(0)
        self.observation_space, self.action_space = core.observation_space, core.action_space
        self.controls = controls_of(self.game.actions)
        self._columns = {feature.name: column for column, feature in enumerate(self.game.features)}

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[np.ndarray, Memory | None]:
        """Return the actions, and None for the recurrent state."""
        observations, single = self._as_batch(observation)
        actions = self.act(observations)
        return actions[0] if single else actions, None

    def act(self, observations: np.ndarray) -> np.ndarray:
        """One action for each observation in a batch."""
        raise NotImplementedError

    def read(self, vectors: np.ndarray, *names: str) -> np.ndarray:
        """These features of a batch of vector observations, a column for each."""
        return vectors[:, [self._columns[name] for name in names]]

    def as_actions(self, choices: np.ndarray) -> np.ndarray:
        """Discrete actions, or in a continuous env the actions that do the same."""
        if not self.continuous:
            return choices
        axes = self.controls[choices]
        axes[:, 2] = np.where(axes[:, 2], 1, -1)
        return np.ascontiguousarray(axes[:, : len(self.game.axes)])

    def _as_batch(self, observation: Any) -> tuple[np.ndarray, bool]:
        """The observations, and whether the caller gave a single one."""
        observations, shape = np.asarray(observation), self.observation_space.shape
        single = observations.shape == shape
        if not single and observations.shape[1:] != shape:
            raise ValueError(
                f"This agent needs {self.game.id} observations of obs_type={self.obs_type!r}, with shape {shape}, "
                f"and got shape {observations.shape}"
            )
        reads_entities = type(self).obs_type == "entities"  # the random agent is given them, but does not look
        if reads_entities and not _has_true_kinds(observations[..., KIND]):
            raise ValueError(
                f"This agent reads the entity table as {self.game.id} gives it, and the kinds in this one have been "
                "changed. Take off any wrapper that normalises or rescales observations"
            )
        return observations[np.newaxis] if single else observations, single


class Recurrent(Agent):
    """An agent that remembers. As with an LSTM in Stable-Baselines3, its caller keeps the memory between steps."""

    stateless = False

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[np.ndarray, Memory]:
        """Return the actions, and the `state` to pass with the next observation.

        It forgets everything if `state` is None, and the rows of a batch where `episode_start` is true.
        """
        observations, single = self._as_batch(observation)
        memory = self.blank(len(observations))
        if state is not None:
            _carry_over(state, memory, episode_start)
        actions = self.act_and_remember(observations, memory)
        return actions[0] if single else actions, memory

    def act(self, observations: np.ndarray) -> np.ndarray:
        return self.predict(observations)[0]

    def blank(self, count: int) -> Memory:
        """The memory of `count` episodes that have only just begun."""
        raise NotImplementedError

    def act_and_remember(self, observations: np.ndarray, memory: Memory) -> np.ndarray:
        """One action for each observation in a batch. It brings the memory up to date, in place."""
        raise NotImplementedError


def _has_true_kinds(kinds: np.ndarray) -> bool:
    """Whether each table has a row, and every kind is a number that a kind can have."""
    return bool((kinds != PADDING).any(axis=-1).all() and (kinds == kinds.round().clip(0, MAX_KIND)).all())


def _carry_over(state: Any, memory: Memory, episode_start: Any) -> None:
    """Copy a caller's state into a blank memory, but for the episodes that start now."""
    count = len(memory[0])
    given = [(part.shape, part.dtype) for part in map(np.asarray, state)] if isinstance(state, tuple | list) else None
    if given != [(part.shape, part.dtype) for part in memory]:
        raise ValueError(f"state must be None, or what this agent's predict last returned for a batch of {count}")
    starting = np.asarray(False if episode_start is None else episode_start, bool).reshape(-1)
    if len(starting) not in (1, count):
        raise ValueError(f"episode_start must have one value for each observation, so {count}, not {len(starting)}")
    going_on = np.broadcast_to(~starting, count)
    for old, new in zip(state, memory, strict=True):
        new[going_on] = old[going_on]
