"""What our scripted agents share, and `random`. Each is written for a batch, and `as_policy` is how it is called."""

import math

import numpy as np

from raingym.checks import whole_number
from raingym.engine.actions import controls_of
from raingym.engine.scene import KIND, MAX_KIND, PADDING
from raingym.envs.core import Core
from raingym.policies.policy import Masks, Policy
from raingym.policies.stages import as_axes, made_for

Memory = tuple[np.ndarray, ...]  # each with a row for each episode


class Agent:
    """A script for one id, which reads one frame of its own `obs_type`."""

    obs_type = "vector"
    stateless = True

    def __init__(self, env: Core) -> None:
        """It will play in envs like this one."""
        if env.obs_type != self.obs_type:
            raise ValueError(f"This agent needs obs_type={self.obs_type!r}, not {env.obs_type!r}")
        self.env, self.game, self.continuous = env, env.game, env.continuous
        # A setting that each episode draws has its default here.
        self.settings = {name: each.default for name, each in self.game.settings.items()} | env.settings(0)
        self.controls = controls_of(self.game.actions)
        self._columns = {feature.name: column for column, feature in enumerate(self.game.features)}

    def as_policy(self) -> Policy:
        return made_for(Policy(self._decide, stateless=self.stateless, script_reads=self.obs_type), self.env)

    def act(self, observations: np.ndarray) -> np.ndarray:
        """One action for each observation in a batch."""
        raise NotImplementedError

    def read(self, vectors: np.ndarray, *names: str) -> np.ndarray:
        """These features of a batch of vector observations, a column for each."""
        return vectors[:, [self._columns[name] for name in names]]

    def as_actions(self, choices: np.ndarray) -> np.ndarray:
        """Discrete actions, or in a continuous env the actions that do the same."""
        return as_axes(self.game, choices) if self.continuous else choices

    def steps_in(self, frames: int) -> int:
        """The fewest whole steps that last so many frames."""
        return math.ceil(frames / self.settings["frameskip"])

    def _decide(
        self, observations: np.ndarray, memory: Memory | None, starting: np.ndarray, masks: Masks
    ) -> tuple[np.ndarray, Memory | None]:
        return self.act(self._checked(observations)), None

    def _checked(self, observations: np.ndarray) -> np.ndarray:
        reads_entities = type(self).obs_type == "entities"  # the random agent is given them, but does not look
        if reads_entities and not _has_true_kinds(observations[..., KIND]):
            raise ValueError(
                f"This agent reads the entity table as {self.game.id} gives it, and the kinds in this one have been "
                "changed. Take off any wrapper that normalises or rescales observations"
            )
        return observations


class Random(Agent):
    """Picks every action with equal chance, from a generator of its own. It takes any observation type."""

    def __init__(self, env: Core, seed: int | None = 0) -> None:
        self.obs_type = env.obs_type  # type: ignore[assignment]  # even a tuple of types
        super().__init__(env)
        self._rng = np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))

    def act(self, observations: np.ndarray) -> np.ndarray:
        if self.continuous:
            return self._rng.uniform(-1, 1, (len(observations), len(self.game.axes))).astype(np.float32)
        return self._rng.integers(len(self.game.actions), size=len(observations))


class Recurrent(Agent):
    """A script that remembers. As with an LSTM in Stable-Baselines3, its caller keeps the memory between steps."""

    stateless = False

    def blank(self, count: int) -> Memory:
        """The memory of `count` episodes that have only just begun."""
        raise NotImplementedError

    def act_and_remember(self, observations: np.ndarray, memory: Memory) -> np.ndarray:
        """One action for each observation in a batch. It brings the memory up to date, in place."""
        raise NotImplementedError

    def _decide(
        self, observations: np.ndarray, memory: Memory | None, starting: np.ndarray, masks: Masks
    ) -> tuple[np.ndarray, Memory]:
        new = self.blank(len(observations))
        if memory is not None:
            _carry_over(memory, new, ~starting)
        return self.act_and_remember(self._checked(observations), new), new


def first_rows(tables: np.ndarray, kind: int) -> np.ndarray:
    """Each table's first row of a kind."""
    return tables[np.arange(len(tables)), (tables[:, :, KIND] == kind).argmax(axis=1)]


def length(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """`np.hypot`, with the same bits on every machine."""
    wide_x, wide_y = x.astype(np.float64), y.astype(np.float64)
    return np.sqrt(wide_x * wide_x + wide_y * wide_y).astype(np.result_type(x, y, np.float32))


def _has_true_kinds(kinds: np.ndarray) -> bool:
    """Whether each table has a row, and every kind is a number that a kind can have."""
    return bool((kinds != PADDING).any(axis=-1).all() and (kinds == kinds.round().clip(0, MAX_KIND)).all())


def _carry_over(state: Memory, memory: Memory, going_on: np.ndarray) -> None:
    """Copy these rows of a caller's state into a blank memory."""
    given = [(part.shape, part.dtype) for part in map(np.asarray, state)] if isinstance(state, tuple | list) else None
    if given != [(part.shape, part.dtype) for part in memory]:
        raise ValueError(
            f"state must be None, or what this agent's predict last returned for a batch of {len(going_on)}"
        )
    for old, new in zip(state, memory, strict=True):
        new[going_on] = old[going_on]
