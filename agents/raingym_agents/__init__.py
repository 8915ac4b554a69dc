"""Baseline agents for raingym. `make` is the way in; the modules of this package are not public."""

import os
import pkgutil
from typing import TYPE_CHECKING, Any

from raingym import games
from raingym.checks import unknown

if TYPE_CHECKING:
    from raingym_agents.base import Agent

__all__ = ["make", "names"]

_BATCH_KEYWORDS = ("num_threads", "max_episode_steps", "autoreset_mode", "copy")  # they mean nothing to an agent

# The scripted agents of each id. Where the expert is the strongest script that we have, it is the planner too.
_RAINDROP = {"greedy": "raindrop.greedy:Chaser", "expert": "raindrop.expert:Kinematic"}
_STORY = {"greedy": "raindrop.greedy:Spender", "expert": "raindrop.expert:Shopper"}
_FLOOD = {"greedy": "flood.greedy:Grabber", "expert": "flood.expert:Planner"}
_BOOMSHINE = {"greedy": "boomshine.greedy:Hottest", "expert": "boomshine.expert:Search"}
_SCRIPTED = {
    "Raindrop-v0": _RAINDROP,
    "RaindropSurvival-v0": _RAINDROP,
    "RaindropStory-v0": _STORY,
    "Flood-v0": _FLOOD,
    "FloodStorm-v0": _FLOOD,
    "Boomshine-v0": _BOOMSHINE,
    "BoomshineClassic-v0": _BOOMSHINE,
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
    scripted = _SCRIPTED.get(games.load(env_id).id, {})
    classes = {"random": "uniform:Random", **scripted}
    if expert := scripted.get("expert"):
        classes.setdefault("planner", expert)
        if expert.startswith("raindrop."):
            classes["kinematic"] = expert
    classes["ppo"] = "shipped:Shipped"
    return {name: f"{__name__}.{path}" for name, path in classes.items()}
