"""Baseline agents for raingym. `make` is the way in; the modules of this package are not public."""

import os
import pkgutil
from typing import TYPE_CHECKING, Any

from raingym import games
from raingym.checks import unknown

if TYPE_CHECKING:
    from raingym_agents.base import Agent

__all__ = ["make", "names"]

_BATCH_KEYWORDS = ("num_threads", "max_episode_steps", "autoreset_mode")  # they mean nothing to an agent
_EXPERTS = {
    "Raindrop-v0": "raingym_agents.kinematic:Kinematic",
    "RaindropSurvival-v0": "raingym_agents.kinematic:Kinematic",
    "RaindropStory-v0": "raingym_agents.kinematic:Shopper",
    "Flood-v0": "raingym_agents.flood:Planner",
    "FloodStorm-v0": "raingym_agents.flood:Planner",
    "Boomshine-v0": "raingym_agents.boomshine:Search",
    "BoomshineClassic-v0": "raingym_agents.boomshine:Search",
}


def names(env_id: str) -> tuple[str, ...]:
    """The agents that can play an id."""
    return tuple(_classes(env_id))


def make(name: str | os.PathLike[str], env_id: str, **keywords: Any) -> "Agent":
    """An agent by name, or from the path of a trained model or of its run. It has Stable-Baselines3's `predict`.

    `keywords` are those of the env that it will play in.
    """
    from raingym.benchmark.models import find_model

    classes = _classes(env_id)
    keywords = {key: value for key, value in keywords.items() if key not in _BATCH_KEYWORDS}
    if name in classes:
        return pkgutil.resolve_name(classes[str(name)])(env_id, **keywords)
    if path := find_model(name):
        return pkgutil.resolve_name("raingym_agents.model:Model")(path, env_id, **keywords)
    if os.path.isdir(name):
        raise FileNotFoundError(f"There is no model.zip in the folder {os.fspath(name)!r}")
    if os.path.dirname(name) or os.fspath(name).endswith(".zip"):
        raise FileNotFoundError(f"There is no model at {os.fspath(name)!r}")
    raise ValueError(unknown("agent", os.fspath(name), classes) + " Or give the path of a trained model.")


def _classes(env_id: str) -> dict[str, str]:
    classes = {"random": "raingym_agents.uniform:Random"}
    if expert := _EXPERTS.get(games.load(env_id).id):
        classes["expert"] = expert
        if expert.startswith("raingym_agents.kinematic:"):
            classes["kinematic"] = expert
    return {**classes, "ppo": "raingym_agents.shipped:Shipped"}
