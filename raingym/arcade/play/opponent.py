"""An agent's side of a versus match."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from typing import Any

import gymnasium

from raingym.arcade.play.agent_process import AgentProcess
from raingym.arcade.play.match import Match, warm_up
from raingym.arcade.play.modes import Mode
from raingym.arcade.ui.screen import Host, Screen
from raingym.policies.agents import short_name

CATCH_UP = 3  # frames that it may show in one, once it has fallen behind the person's game
FAST_FORWARD_STEPS = 24  # steps that it takes in a frame, once the person has finished
DESCRIPTIONS = {
    "random": "It picks its actions at random",
    "greedy": "A simple script that never looks ahead",
    "ppo": "A neural network, trained with PPO",
    "expert": "A strong script that looks ahead",
    "kinematic": "The expert, under its other name",
    "planner": "A script that searches for a plan",
}


def describe(agent: str) -> str:
    """What kind of player an agent is, from its name or path."""
    return DESCRIPTIONS.get(agent, "An agent of your own")


def cause_of(error: BaseException) -> str:
    """Why an agent has stopped, as a sentence."""
    if isinstance(error, BrokenExecutor):
        return "Its process crashed, or was killed."
    return f"Its code raised {type(error).__name__}: {error}"


def load_agent(host: Host, mode: Mode, agent: str, then: Callable[[dict[str, Any]], Screen]) -> None:
    """Go to the screen that `then` makes of the keywords of an env that takes the agent's actions."""

    def work() -> dict[str, Any]:
        try:
            keywords = host.agent_process.load_agent(agent, mode.env_id, host.chosen_for(mode))
        except BrokenExecutor as error:
            raise ChildProcessError(f"{short_name(agent)} could not be loaded. {cause_of(error)}") from error
        for each in (host.chosen_for(mode), keywords):
            warm_up(mode.env_id, each)
        return keywords

    host.load(short_name(agent), work, then)


class Opponent:
    """The agent plays ahead in its own process. This follows its actions, as far as they have come, and never waits."""

    def __init__(self, agent_process: AgentProcess, env: gymnasium.Env) -> None:
        """`env` has just been reset."""
        self.match = Match(env)
        self.error: BaseException | None = None  # why the agent will play no further
        self._agent_process = agent_process
        self._actions: deque[Any] = deque()
        self._frames_owed = 0
        agent_process.reset(self.match.episode_seed)
        self._request: Future[list[Any]] | None = agent_process.next_actions()

    @property
    def is_thinking(self) -> bool:
        """Whether it has fallen plainly behind."""
        return self._frames_owed > 30 and not self.match.is_over

    def poll(self) -> None:
        """Take the actions that have come, and ask for more."""
        if self._request is not None and self._request.done():
            self.error = self._request.exception()
            actions = [] if self.error else self._request.result()
            self._actions += actions
            self._request = self._agent_process.next_actions() if actions else None

    def keep_pace(self) -> None:
        """The person's game has played a frame."""
        self._frames_owed += 1
        for _ in range(min(self._frames_owed, CATCH_UP)):
            if self.match.needs_action:
                if not self._actions:
                    return
                self.match.step(self._actions.popleft())
            self.match.next_frame()
            self._frames_owed -= 1

    def fast_forward(self, steps: int = FAST_FORWARD_STEPS) -> None:
        self.match.presenter.effects.tick()
        for _ in range(min(steps, len(self._actions))):
            self.match.skip(self._actions.popleft())
        self.match.catch_up()

    def finish_if_known(self) -> None:
        """Go straight to the end, if the agent has reached it."""
        self.poll()
        if self._request is None and self._actions:
            self.fast_forward(len(self._actions))
