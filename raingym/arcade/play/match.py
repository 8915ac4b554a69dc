"""One episode of an ordinary env, shown a frame at a time, whoever chooses its actions."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np

from raingym import games
from raingym.arcade.games.presenter import STOPPED, Outcome, PlaySound, silence
from raingym.arcade.play.modes import presenter_of
from raingym.arcade.ui.lines import Line
from raingym.engine.scene import Scene
from raingym.envs.core import Core
from raingym.render.canvas import Canvas
from raingym.render.hands import Hands, action_for
from raingym.replay.recorder import Recorder
from raingym.replay.replay import Replay, unveiled


def make_env(
    env_id: str, keywords: Mapping[str, Any], on_replay: Callable[[Replay], None] | None = None
) -> gymnasium.Env:
    """An env that hands each of its episodes to `on_replay`."""
    env = gymnasium.make(env_id, disable_env_checker=True, **keywords)
    return env if on_replay is None else Recorder(env, on_replay)


def warm_up(env_id: str, keywords: Mapping[str, Any]) -> None:
    """Compile, or load from the cache, all that a match with these keywords needs."""
    with make_env(env_id, keywords) as env:
        env.reset(seed=0)
        match = Match(env)
        match.step(env.action_space.sample())
        match.show_by_day()


class Match:
    def __init__(self, env: gymnasium.Env, play: PlaySound = silence) -> None:
        """`env` stands where the match begins."""
        self.env = env
        self.core: Core = env.get_wrapper_attr("core")
        game, standing = self.core.game, self.core.standing(0)
        self.episode_seed, self.settings = standing.seed, standing.settings
        self.presenter = presenter_of(game)(game, self.settings, Scene(self.core.table(0)), play)
        self.presenter.last_score, self.presenter.is_continuous = standing.score, self.core.continuous
        self.actions: list[Any] = []
        self._last: tuple[bool, bool, dict[str, Any]] = False, False, {}  # what the last step returned
        self._pending_frames: deque[np.ndarray] = deque()  # that step's frames that are still to be shown
        # Showing the frames within a step takes a kernel of its own, so it is left out where there can be none.
        self._has_frames = self.settings["frameskip"] > 1 or self.settings.get("fast_forward", game.id not in games.IDS)

    @property
    def score(self) -> int:
        return self.presenter.score

    @property
    def has_ended(self) -> bool:
        """Whether the env has taken its last step. Some frames may still be to show."""
        return any(self._last[:2])

    @property
    def is_over(self) -> bool:
        return self.has_ended and not self._pending_frames

    @property
    def needs_action(self) -> bool:
        return not self.has_ended and not self._pending_frames

    def step(self, action: Any) -> None:
        if self._has_frames:
            self._pending_frames.extend(self.core.frames(action))
        self._take(action)

    def skip(self, action: Any) -> None:
        """A step of which only the last frame will be shown."""
        self._pending_frames.clear()
        self._take(action)

    def next_frame(self) -> list[Line] | None:
        """Show one more frame, if there is one. Return the lines of a banner if a person should stop at one."""
        if not self._pending_frames:
            return None
        table = self._pending_frames.popleft()
        if not self._pending_frames:
            self._apply_step_result()
        return self.presenter.advance(Scene(table))

    def play(self, hands: Hands) -> list[Line] | None:
        """One frame of a person's play."""
        self.presenter.track_input(hands)
        if len(self._pending_frames) >= self.settings["frameskip"]:  # a fast-forward, in which a click cannot be meant
            hands.forget()
        if self.needs_action:
            control = self.presenter.steer(hands)
            hands.forget()
            if control is not None:
                offered = self.core.action_set
                own = action_for(control, self.core.game, offered.own_continuous)
                self.step(offered.from_own(own, offered.own_continuous))
        return self.next_frame()

    def catch_up(self) -> None:
        """Skip to the frame that the env has reached, so that what is shown agrees with the replay."""
        if self._pending_frames:
            self.presenter.scene = Scene(self._pending_frames[-1])
            self._pending_frames.clear()
            self._apply_step_result()

    def show_by_day(self) -> None:
        """Show the last frame with what the night hid."""
        if self.presenter.is_night:
            batch = unveiled(self.core)
            self.presenter.show_by_day(Scene(batch.tables(batch.everyone)[0]))

    def draw(self, canvas: Canvas, is_person: bool) -> None:
        if self.is_over:
            self.presenter.draw(canvas)
            return
        self.presenter.draw_in_play(canvas)
        if is_person:
            self.presenter.draw_aim(canvas)

    def outcome(self) -> Outcome:
        outcome = self.presenter.outcome()
        return outcome._replace(headline="Out of steps") if self.is_over and outcome.headline == STOPPED else outcome

    def _take(self, action: Any) -> None:
        self._last = self.env.step(action)[2:]
        self.actions.append(action)
        if not self._pending_frames:
            self._pending_frames.append(self.core.table(0))

    def _apply_step_result(self) -> None:
        terminated, _, info = self._last
        presenter = self.presenter
        presenter.is_over, presenter.is_success, presenter.last_score = terminated, info["is_success"], info["score"]
