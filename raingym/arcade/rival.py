"""An agent's side of a versus match."""

from collections import deque
from concurrent.futures import Future
from typing import Any

import gymnasium

from raingym.arcade.bench import Bench
from raingym.arcade.match import Match

CATCH_UP = 3  # frames that it may show in one, once it has fallen behind the person's game
HURRY = 24  # steps that it takes in a frame, once the person has finished


class Rival:
    """The agent plays ahead in its own process. This follows its actions, as far as they have come, and never waits."""

    def __init__(self, bench: Bench, env: gymnasium.Env) -> None:
        """`env` has just been reset."""
        self.match = Match(env)
        self.problem: BaseException | None = None  # why the agent will play no further
        self._bench = bench
        self._actions: deque[Any] = deque()
        self._frames_owed = 0
        bench.begin(self.match.episode_seed)
        self._asked: Future[list[Any]] | None = bench.play_on()

    @property
    def is_thinking(self) -> bool:
        """Whether it has fallen plainly behind."""
        return self._frames_owed > 30 and not self.match.is_over

    def listen(self) -> None:
        """Take the actions that have come, and ask for more."""
        if self._asked is not None and self._asked.done():
            self.problem = self._asked.exception()
            actions = [] if self.problem else self._asked.result()
            self._actions += actions
            self._asked = self._bench.play_on() if actions else None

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

    def hurry(self, steps: int = HURRY) -> None:
        self.match.show.effects.tick()
        for _ in range(min(steps, len(self._actions))):
            self.match.skip(self._actions.popleft())
        self.match.catch_up()

    def finish_if_known(self) -> None:
        """Go straight to the end, if the agent has reached it."""
        self.listen()
        if self._asked is None:
            self.hurry(len(self._actions))
