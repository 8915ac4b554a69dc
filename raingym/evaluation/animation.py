"""`raingym.show`: an agent's play as an animation, for a notebook."""

import base64
import math
import os
from typing import Any

from raingym import games
from raingym.checks import real_number, require_extra, whole_number
from raingym.engine.episode import FRAME_RATE
from raingym.engine.seeds import MAX_EPISODE_SEED
from raingym.evaluation.recording import record
from raingym.files import write_atomically
from raingym.policies.agents import as_policy
from raingym.replay import video
from raingym.replay.replay import Replay

MAX_SHOWN_SECONDS = 600  # the animation is held in memory, and stored in the notebook


class Animation:
    """What `show` returns. A notebook displays it; elsewhere, `save` it."""

    def __init__(self, gif: bytes, replay: Replay) -> None:
        self.gif, self.replay = gif, replay

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the GIF."""
        if not os.fspath(path).lower().endswith(".gif"):
            raise ValueError("An animation's name must end in .gif. For an MP4, call animation.replay.export(path)")
        write_atomically(path, self.gif)

    def _repr_html_(self) -> str:
        return f'<img alt="{self.replay.id}" src="data:image/gif;base64,{base64.b64encode(self.gif).decode()}">'

    def __repr__(self) -> str:
        return f"<Animation of {self.replay.id}: {len(self.gif):,} bytes of GIF>"


def show(
    agent: object, id: str, *, seed: int = 0, seconds: float = 15, size: int = 320, speed: float = 1, **keywords: Any
) -> Animation:
    """The first `seconds` of an agent's play of the episode `seed`, as an inline animation. It needs no display.

    It takes the agents and keywords of `evaluate`.
    """
    require_extra("raingym.show", "video", "PIL")
    game, seconds = games.load(id), real_number("seconds", seconds, 0.1, MAX_SHOWN_SECONDS)
    policy = as_policy(agent, keywords.get("batched", False), keywords.pop("vecnormalize", None))
    setting = game.settings["frameskip"]
    frameskip = {**policy.env_keywords, **keywords}.get("frameskip", setting.default)
    keywords.setdefault("max_episode_steps", math.ceil(seconds * FRAME_RATE / setting.encode("frameskip", frameskip)))
    replay = record(policy, id, seeds=[whole_number("seed", seed, 0, MAX_EPISODE_SEED)], **keywords)[-1]
    tables = video.sample(replay.tables(), video.GIF_RATE, speed, seconds=seconds)
    return Animation(b"".join(video.encode_gif(video.pictures(game, tables, size))), replay)
