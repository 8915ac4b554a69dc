"""The three ways in which a user's agent is called: on one observation, on a batch, or through `predict`."""

import contextlib
import functools
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from raingym.envs.actions import as_array
from raingym.envs.observations.dicts import rows_of
from raingym.policies.policy import Decision, Masks, Memory, Observations

SB3_ORDER = ("state", "episode_start", "deterministic")  # the parameters of `predict` after the observation
MEANINGS = {name: name for name in (*SB3_ORDER, "action_masks")}
MEANINGS |= {"action_mask": "action_masks", "episode_starts": "episode_start"}
LIKE_STATE = re.compile("state|hidden|memory|carry|rnn|lstm", re.IGNORECASE)
NOT_STATE = re.compile("^eps|temperature|mask|noise|explor|device", re.IGNORECASE)
NEEDS_ARGUMENTS = "This agent's reset() is called before each episode, so it must need no arguments"


@contextlib.contextmanager
def refusing_exit() -> Iterator[None]:
    """Around an agent's code. Its `sys.exit()` would otherwise end a command with the status of success."""
    try:
        yield
    except SystemExit as problem:
        raise RuntimeError(f"The agent called exit({problem.code!r})").with_traceback(problem.__traceback__) from None


class Instances:
    """A user's function, object or class. `current` is what gets called, which for a class is its newest instance."""

    def __init__(self, agent: Any) -> None:
        self._class = agent if isinstance(agent, type) else None
        with refusing_exit():
            self.current, self._is_fresh = self._class() if self._class else agent, True
        # A learner with `predict` may mean by `reset` that it forgets all that it has learned.
        self._resets = not hasattr(self.current, "predict") and callable(_reset_of(self.current))
        self.forgets = self._resets or self._class is not None  # `renew` does something, so the agent has a memory
        if self._resets:
            try:
                inspect.signature(_reset_of(self.current)).bind()
            except (TypeError, ValueError):
                raise TypeError(NEEDS_ARGUMENTS) from None

    def renew(self) -> Any:
        """The agent, ready for a new episode."""
        if self._class and not self._is_fresh:
            self.current = self._class()
        self._is_fresh = False
        if self._resets:
            _reset_of(self.current)()
        return self.current

    def call_batch(self, observations: Observations, memory: Memory, starting: np.ndarray, masks: Masks) -> Decision:
        """The `Decide` of a function that takes a batch of observations."""
        function = self.renew() if starting.all() else self.current
        return _one_for_each(function(observations), len(starting)), None


class OneByOne:
    """Calls a function of one observation. Its memory is each row's own instance, if it has any use for one."""

    def __init__(self, instances: Instances) -> None:
        self.begin_episode, self._forgets = instances.renew, instances.forgets

    def __call__(self, observations: Observations, memory: Memory, starting: np.ndarray, masks: Masks) -> Decision:
        rows = range(len(starting))
        players = [self.begin_episode() if memory is None or starting[row] else memory[row] for row in rows]
        if self._forgets and len(set(map(id, players))) < len(players):
            raise ValueError("This agent has one memory, so it cannot play several episodes at once. Give its class")
        actions = [copy_of(players[row](rows_of(observations, row))) for row in rows]
        return np.array(actions), players if self._forgets else None


class Predict:
    """Calls `predict`, with whichever of Stable-Baselines3's arguments it takes, under whatever names."""

    def __init__(self, instances: Instances, deterministic: bool = True) -> None:
        self._instances, self._deterministic = instances, deterministic
        self._by_place, self._by_name, self._unknown = _arguments_of(instances.current.predict)
        self._taken = {*self._by_place, *self._by_name.values()}
        self._is_named = "state" in self._by_place or any(map(LIKE_STATE.search, self._by_name))
        self._unknown += [name for name, meaning in self._by_name.items() if meaning == "state"]

    def __call__(self, observations: Observations, memory: Memory, starting: np.ndarray, masks: Masks) -> Decision:
        agent = self._instances.renew() if starting.all() else self._instances.current
        offered = {"state": memory, "episode_start": starting, "deterministic": self._deterministic}
        if "action_masks" in self._taken:
            offered["action_masks"] = masks()
        chosen = agent.predict(
            observations,
            *(offered[meaning] for meaning in self._by_place),
            **{name: offered[meaning] for name, meaning in self._by_name.items()},
        )
        chosen, memory = chosen if isinstance(chosen, tuple) else (chosen, None)
        may_be_info = isinstance(memory, dict) and not self._is_named  # as many agents return
        if may_be_info or (memory is not None and "state" not in self._taken):
            if self._unknown and (not may_be_info or memory):
                raise TypeError(
                    "This agent's predict() returns a state, and it is not clear whether it takes that back as "
                    f"{' or '.join(self._unknown)}. Name that parameter `state`, or return None in the state's place"
                )
            memory = None  # a plain loop could not pass it back either
        return _one_for_each(chosen, len(starting)), memory


def _arguments_of(predict: Callable[..., Any]) -> tuple[list[str], dict[str, str], list[str]]:
    """What to pass by place, what to pass under each name, and the other parameters that could be for a state."""
    parameters = list(inspect.signature(predict).parameters.values())
    kinds = {each.kind for each in parameters}
    named = [each for each in parameters[1:] if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    meanings = {each.name: MEANINGS[each.name] for each in named if each.name in MEANINGS}
    others = [each for each in named if each.name not in meanings and _could_take_state(each)]
    may_be_state = [each for each in others if each.default is None or each.default is each.empty]
    may_be_state = [each for each in may_be_state if LIKE_STATE.search(each.name)] or may_be_state
    if "state" not in meanings and len(may_be_state) == 1:
        meanings[may_be_state[0].name] = "state"
    for each, meaning in zip(named, SB3_ORDER, strict=False):  # one that needs a value is known by its place
        if each.name not in meanings and each.default is each.empty and meaning not in meanings.values():
            meanings[each.name] = meaning
    by_place = [
        meanings.pop(each.name) for each in named if each.kind is each.POSITIONAL_ONLY and each.name in meanings
    ]
    if inspect.Parameter.VAR_KEYWORD in kinds:
        meanings |= {name: name for name in SB3_ORDER if name not in by_place}
    elif inspect.Parameter.VAR_POSITIONAL in kinds and not named:
        by_place = list(SB3_ORDER)
    return by_place, meanings, [each.name for each in others if each.name not in meanings]


def _could_take_state(parameter: inspect.Parameter) -> bool:
    name, default = parameter.name, parameter.default
    is_option = isinstance(default, bool | str) or (isinstance(default, int | float) and default != 0)
    return bool(LIKE_STATE.search(name)) or not (is_option or NOT_STATE.search(name))


def _one_for_each(chosen: Any, count: int) -> np.ndarray:
    if (actions := as_array(chosen)).shape[:1] != (count,):
        raise ValueError(
            f"The agent got {count} observations, and gave actions of shape {actions.shape}. "
            "If it takes one observation at a time, give it as a plain function"
        )
    return actions


def copy_of(action: Any) -> np.ndarray:
    """An agent may write its next action into the same array or tensor."""
    return np.array(as_array(action))


def _reset_of(agent: object) -> Any:
    """A method's is that of its object, and a partial's is that of its function."""
    if isinstance(agent, functools.partial) and not hasattr(agent, "reset"):
        return _reset_of(agent.func)
    return getattr(agent.__self__ if inspect.ismethod(agent) else agent, "reset", None)
