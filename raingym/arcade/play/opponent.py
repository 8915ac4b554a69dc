"""An agent's side of a versus match."""

import dataclasses
import sys
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from raingym.arcade.play.match import Match, make_env, warm_up
from raingym.arcade.play.modes import Mode
from raingym.arcade.ui.notices import print_line
from raingym.arcade.ui.screen import Host, Screen
from raingym.policies.agents import short_name
from raingym.replay.replay import Replay

CATCH_UP = 3  # frames that it may show in one, once it has fallen behind the person's game
FAST_FORWARD_STEPS = 24  # steps that it takes in a frame, once the person has finished
THINKING_FRAMES = 30  # that an agent may fall behind before the bar says that it is thinking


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

    def __init__(self, host: Host, name: str, env_id: str, keywords: Mapping[str, Any], episode_seed: int) -> None:
        self._host, self._name = host, name
        self.error: BaseException | None = None  # why the agent will play no further
        self.replay: Replay | None = None  # once it has finished
        env = make_env(env_id, keywords, self._keep)
        env.reset(options={"episode_seed": episode_seed})
        self.match = Match(env)
        self._actions: deque[Any] = deque()
        self._frames_owed = 0
        host.agent_process.reset(episode_seed)
        self._request: Future[list[Any]] | None = host.agent_process.next_actions()

    @property
    def status(self) -> str:
        """In words, unless it is simply playing."""
        if self.error:
            return "has failed"
        return "has finished" if self.match.is_over else "is thinking" if self._frames_owed > THINKING_FRAMES else ""

    def poll(self) -> None:
        """Take the actions that have come, and ask for more."""
        if self._request is not None and self._request.done():
            self.error = self._request.exception()
            if self.error:
                print_line(f"raingym: {self._name} has stopped playing. {cause_of(self.error)}", sys.stderr)
            actions = [] if self.error else self._request.result()
            self._actions += actions
            self._request = self._host.agent_process.next_actions() if actions else None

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

    def _keep(self, replay: Replay) -> None:
        self.replay = dataclasses.replace(replay, player=self._name)
