"""The agents that people watch and play against. They think in another process, so none can stall the window."""

import functools
import multiprocessing
import os
import pickle
import sys
import time
import types
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any, NamedTuple

import gymnasium

from raingym import games, interrupts
from raingym.policies.agents import as_policy
from raingym.policies.calls import refusing_exit
from raingym.policies.env_keywords import with_keywords
from raingym.policies.missing_wrappers import missing_wrappers
from raingym.policies.policy import Choose
from raingym.policies.preprocessing import fitted

BATCH_SECONDS = 0.05  # that an agent plays before it reports, and so the longest wait for a quick one


class Agents(NamedTuple):
    """Where agents come from. Their package lies above this one, so the command hands these in."""

    offered: Callable[[str], Sequence[str]]  # for an id, the names and paths that a menu offers
    make: Callable[..., Any]  # from a name or path, an id and env keywords. It must pickle


class AgentProcess:
    """One agent at a time, with a copy of the episode to itself. It sends back only its actions."""

    def __init__(self, agents: Agents) -> None:
        self.agents = agents
        self._process: Executor | None = None
        self._thread = ThreadPoolExecutor(1, "raingym-agent")
        self._worker: Executor = self._thread  # whichever of the two has the agent
        self._lifeline: Any = None

    def load_agent(self, agent: str, env_id: str, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """Wait until the agent is loaded and compiled. Return the keywords of an env that takes its actions."""
        if self._process is None or _submit(self._process, os.getpid).exception():
            self._process = self._start()
        # A game that the running script has registered as an object exists in no other process.
        is_unknown = _submit(self._process, pickle.loads, pickle.dumps(games.portable(env_id))).exception()
        self._worker = self._thread if isinstance(is_unknown, ValueError) else self._process
        loading = _submit(self._worker, _load_agent, self.agents.make, agent, env_id, dict(chosen))
        continuous, messages = loading.result()
        for message in messages:
            warnings.warn(message, stacklevel=2)
        return {key: chosen[key] for key in chosen if key != "shared_spaces"} | {"continuous": continuous}

    def reset(self, episode_seed: int) -> None:
        _submit(self._worker, _call, _AgentEpisode.reset, episode_seed)

    def next_actions(self) -> Future[list[Any]]:
        """The agent's next few actions, as it plays alone. There are none once its episode has ended."""
        return _submit(self._worker, _call, _AgentEpisode.next_actions)

    def decide(self, taken: Sequence[Any]) -> Future[Any]:
        """The agent's next action, after these that it has not yet been told of, whoever chose them."""
        return _submit(self._worker, _call, _AgentEpisode.decide, taken)

    def close(self) -> None:
        if self._lifeline is not None:
            self._lifeline.close()
        for worker in filter(None, (self._process, self._thread)):
            worker.shutdown(wait=False)

    def _start(self) -> Executor:
        context = multiprocessing.get_context("spawn")
        far_end, self._lifeline = context.Pipe(duplex=False)
        at_once = functools.partial(os._exit, 0)  # even in mid-thought
        process = ProcessPoolExecutor(1, context, interrupts.stop_with_parent, (far_end, at_once))
        script = sys.modules["__main__"]
        sys.modules["__main__"] = types.ModuleType("__main__")  # or the new process would run the script again
        try:
            process.submit(os.getpid)
        finally:
            sys.modules["__main__"] = script
        return process


def _submit(worker: Executor, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    try:
        return worker.submit(function, *arguments)
    except BrokenExecutor as problem:  # the process has died, and that is told like any failure of an agent
        failed: Future[Any] = Future()
        failed.set_exception(problem)
        return failed


# The rest runs in the agent's process.


class _AgentEpisode:
    """It gives and takes the game's own actions, even if the agent's are the shared ones."""

    def __init__(self, agent: object, env_id: str, chosen: Mapping[str, Any]) -> None:
        policy = with_keywords(as_policy(agent), env_id, chosen)
        self.env = env = gymnasium.make(env_id, disable_env_checker=True, **policy.env_keywords)
        self._core = env.get_wrapper_attr("core")
        self.action_set = self._core.action_set
        self._policy = fitted(policy, env_id, env.observation_space, env.action_space)
        missing_wrappers(policy, env, env.observation_space, env.action_space)
        self.reset(0)
        self._take(self._choose())  # so that whatever they need is compiled

    def reset(self, episode_seed: int) -> None:
        self._observation = self.env.reset(options={"episode_seed": episode_seed})[0]
        self._act: Choose | None = None  # begun at the first step, where the agent's errors are heard
        self._choice, self._has_ended = None, False

    def next_actions(self) -> list[Any]:
        actions, until = [], time.perf_counter() + BATCH_SECONDS
        while not self._has_ended:
            actions.append(self._choose())
            self._take(actions[-1])
            if time.perf_counter() > until:
                break
        return actions

    def decide(self, taken: Sequence[Any]) -> Any:
        for action in taken:
            if not self._policy.stateless:  # it must see every step, though a person chose the action
                self._choose()
            self._take(action)
        return self._choose()

    def _choose(self) -> Any:
        if self._choice is None:
            self._act = self._act or self._policy.start_alone(self._core.action_masks)
            action = self._act(self._observation)
            self._choice = self.action_set.to_own(self.action_set.checked(action, ()))[0].copy()
        return self._choice

    def _take(self, action: Any) -> None:
        action = self.action_set.from_own(action, self.action_set.own_continuous)
        self._observation, _, terminated, truncated, _ = self.env.step(action)
        self._choice, self._has_ended = None, terminated or truncated


_episode: _AgentEpisode


def _load_agent(make: Callable[..., Any], agent: str, env_id: str, chosen: dict[str, Any]) -> tuple[bool, list[str]]:
    """Return whether its actions are continuous, and any warnings, such as that it was trained at other settings."""
    global _episode
    with warnings.catch_warnings(record=True) as caught, refusing_exit():
        _episode = _AgentEpisode(make(agent, env_id, **chosen), env_id, chosen)
    return _episode.action_set.own_continuous, [str(each.message) for each in caught]


def _call(method: Callable[..., Any], *arguments: Any) -> Any:
    with refusing_exit():
        return method(_episode, *arguments)
