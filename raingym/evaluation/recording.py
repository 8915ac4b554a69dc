"""An agent's episodes as replays or as an animation for a notebook, and the report of recorded episodes."""

import base64
import dataclasses
import math
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import gymnasium
import numpy as np

from raingym import games
from raingym.checks import real_number, whole_number
from raingym.engine.episode import FRAME_RATE
from raingym.engine.seeds import MAX_EPISODE_SEED
from raingym.envs.actions import ActionSet
from raingym.evaluation.report import Episode, Report, summarize
from raingym.evaluation.scoring import evaluate
from raingym.files import write_atomically
from raingym.policies.describe_agent import describe_agent
from raingym.replay import optional_imports, video
from raingym.replay.recorder import Recorder
from raingym.replay.replay import Replay

MAX_SHOWN_SECONDS = 600  # the animation is held in memory, and stored in the notebook
ERRATIC_STREAM = 1  # joined to an episode's seed, so that a wrapper seeded with the same number draws other values


def evaluate_and_record(
    agent: Any, env_id: str, wrap: Callable[[Any], Any] | None = None, epsilon: float = 0, **keywords: Any
) -> tuple[Report, list[Replay]]:
    """`evaluate`, with the replays of its episodes in the order of their seeds."""
    epsilon = real_number("epsilon", epsilon, 0, 1)
    info, by_env = describe_agent(agent, keywords.pop("vecnormalize", None)), list[list[Replay]]()

    def recorded(env: Any) -> Any:
        by_env.append([])
        env = Recorder(env, by_env[-1].append)
        env = _Erratic(env, epsilon) if epsilon else env
        return env if wrap is None else wrap(env)

    report = evaluate(info, env_id, wrap=recorded, **keywords)
    return report, [dataclasses.replace(replay, player=info.name) for replays in by_env for replay in replays]


def record(agent: Any, id: str, *, seeds: Iterable[int], epsilon: float = 0, **keywords: Any) -> list[Replay]:
    """Replays of an agent's episodes, one for each episode seed. It takes the agents and keywords of `evaluate`.

    With the chance `epsilon`, a random action takes the place of the agent's. The draws follow from the episode seed.
    """
    return evaluate_and_record(agent, id, seeds=seeds, epsilon=epsilon, **keywords)[1]


def report_of(replays: Sequence[Replay]) -> Report:
    """The report that `evaluate` would give for these episodes of one id, whoever played them."""
    played = []
    for replay in replays:
        interventions = [f"the reset option {name} was passed" for name in replay.options]
        interventions += ["a state was restored"] * (replay.snapshot is not None)
        outcome = replay.score, len(replay), replay.is_success, replay.terminated
        played.append(Episode(replay.episode_seed, replay.settings, *outcome, tuple(interventions)))
    return summarize(
        games.load(replays[0].id),
        played,
        None,
        None,
        {"continuous": True} if any(replay.continuous for replay in replays) else {},
    )


class _Erratic(gymnasium.Wrapper):
    """Plays a random action in place of the one given, with the chance `epsilon`.

    It is one of the game's own actions, since most of the shared ones would only wait.
    """

    def __init__(self, env: gymnasium.Env, epsilon: float) -> None:
        super().__init__(env)
        self._epsilon, self._offered = epsilon, env.get_wrapper_attr("core").action_set
        self._actions = ActionSet(self._offered.game, self._offered.own_continuous).space

    def reset(self, **keywords: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**keywords)
        self._actions.seed(np.random.SeedSequence([info["episode_seed"], ERRATIC_STREAM]).generate_state(1).item())
        return observation, info

    def step(self, action: Any) -> Any:
        if self._actions.np_random.random() < self._epsilon:
            action = self._offered.from_own(self._actions.sample(), self._offered.own_continuous)
        return self.env.step(action)


class Animation:
    """What `show` returns. A notebook displays it; elsewhere, `save` it."""

    def __init__(self, gif: bytes, replay: Replay) -> None:
        self.gif, self.replay = gif, replay

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the GIF."""
        if video.writer_for(path)[0] is not video.write_gif:
            raise ValueError("An animation is a GIF. For an MP4, call animation.replay.export(path)")
        write_atomically(path, self.gif)

    def _repr_html_(self) -> str:
        return f'<img alt="{self.replay.id}" src="data:image/gif;base64,{base64.b64encode(self.gif).decode()}">'

    def __repr__(self) -> str:
        return f"<Animation of {self.replay.id}: {len(self.gif):,} bytes of GIF>"


def show(
    agent: Any, id: str, *, seed: int = 0, seconds: float = 15, size: int = 320, speed: float = 1, **keywords: Any
) -> Animation:
    """The first `seconds` of an agent's play of the episode `seed`, as an inline animation. It needs no display.

    It takes the agents and keywords of `evaluate`.
    """
    optional_imports.require("raingym.show", "video", "PIL")
    game, seconds = games.load(id), real_number("seconds", seconds, 0.1, MAX_SHOWN_SECONDS)
    info, setting = describe_agent(agent, keywords.pop("vecnormalize", None)), game.settings["frameskip"]
    frameskip = {**info.env_keywords, **keywords}.get("frameskip", setting.default)
    keywords.setdefault("max_episode_steps", math.ceil(seconds * FRAME_RATE / setting.encode("frameskip", frameskip)))
    replay = record(info, id, seeds=[whole_number("seed", seed, 0, MAX_EPISODE_SEED)], **keywords)[-1]
    tables = video.sample(replay.tables(), video.GIF_RATE, speed, seconds=seconds)
    return Animation(b"".join(video.encode_gif(video.pictures(game, replay.continuous, tables, size))), replay)
