"""`Policy`, the one form in which any agent is called, and `Actor`, which plays it in a batch of episodes."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

import numpy as np
from gymnasium import spaces

from raingym.envs.observations.dicts import rows_of

Observations: TypeAlias = Any  # an array, or any nest of dicts and tuples of arrays that a wrapper makes
Memory: TypeAlias = Any  # whatever a policy keeps between steps, such as an LSTM's state. None is nothing
Masks = Callable[[], np.ndarray | None]  # called only by a policy that wants them
EnvMasks = Callable[[], np.ndarray]  # an env always has some, where the caller of `predict` may give none
Choose = Callable[[Observations], Any]  # from each observation of one episode to its action
Decision = tuple[np.ndarray, Memory]  # a batch's actions, and the memory for the next step
# The array says which rows are starting an episode. It leaves the memory that it is given as it was.
Decide = Callable[[Observations, Memory, np.ndarray, Masks], Decision]


class Normalizer(Protocol):
    """Stable-Baselines3's `VecNormalize`."""

    observation_space: spaces.Space

    def normalize_obs(self, observations: Observations, /) -> Observations: ...


@dataclass(frozen=True)
class Training:
    """What a trained model says of the env that it learned in."""

    keywords: Mapping[str, Any]
    wrappers: Sequence[str] | None = ()  # their class names. None if nothing recorded them
    env_id: str | None = None
    last_observations: Observations = None  # a raw batch, for a file that records no keywords
    last_episodes: Sequence[tuple[float, int]] = ()  # the return and the length of each
    explore: Decide | None = None  # how it chose its actions in those episodes


@dataclass(frozen=True)
class Policy:
    """An agent, and what is known of the env that suits it. `as_policy` makes one, and `stages` adapt it."""

    decide: Decide
    name: str = ""
    one_at_a_time: bool = False  # it may keep a memory that we cannot see, so its episodes must not overlap
    stateless: bool = False  # it keeps nothing for a row, so ended episodes may be left out of a batch
    script_reads: str = ""  # the obs_type, for a script of ours: one that takes only the spaces that it was made for
    env_keywords: Mapping[str, Any] = field(default_factory=dict)  # used unless the caller gives others
    observation_space: spaces.Space | None = None
    action_space: spaces.Space | None = None
    normalizers: Sequence[Normalizer] = ()  # innermost first
    training: Training | None = None
    doubts: tuple[str, ...] = ()  # why it may not play as it did in training. Each puts a report off protocol

    def start(self, slots: int) -> "Actor":
        """An actor for so many episodes, which all begin now."""
        return Actor(self, slots)

    def start_alone(self, masks: EnvMasks) -> Choose:
        """The same for one episode, whose observations and actions are not batches."""
        if begin := getattr(self.decide, "begin_episode", None):  # a plain function, which no stage adapts
            return begin()
        actor, starting, running = self.start(1), np.ones(1, bool), np.ones(1, bool)

        def choose(observation: Observations) -> Any:
            nonlocal starting
            actions, starting = actor.act(rows_of(observation, np.newaxis), starting, masks, running), ~running
            return actions[0]

        return choose


@dataclass
class Actor:
    """A policy's memory of one batch of episodes."""

    policy: Policy
    slots: int
    memory: Memory = None

    def act(self, observations: Observations, starting: np.ndarray, masks: EnvMasks, running: np.ndarray) -> np.ndarray:
        """An action for each slot, in a new array. It is 0 for each slot that is not `running`."""
        drops_rows = self.policy.stateless and self.memory is None and not running.all()
        rows = running if drops_rows else slice(None)
        chosen, self.memory = self.policy.decide(
            rows_of(observations, rows), self.memory, starting[rows], lambda: masks()[rows]
        )
        actions = np.zeros((self.slots, *chosen.shape[1:]), chosen.dtype)
        actions[running] = chosen if drops_rows else chosen[running]
        return actions


def warn(message: str) -> None:
    """Tell the user of something that may make a score mislead."""
    warnings.warn(message, stacklevel=2)
