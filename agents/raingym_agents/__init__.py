"""Baseline agents for raingym. Get one with `make`. The modules of this package are not public."""

import importlib
import os
from typing import TYPE_CHECKING, Any

import raingym
from raingym import games, user_modules
from raingym.checks import anchor_pair, unknown

if TYPE_CHECKING:
    from raingym.games.game import Game
    from raingym.policies.predictor import Predictor

__all__ = ["make", "measure_anchors", "names", "train"]

_BATCH_KEYWORDS = ("num_threads", "max_episode_steps", "autoreset_mode", "copy")  # they mean nothing to an agent

# The scripted agents of each id. Where the expert is the strongest script that we have, it is the planner too.
_SCRIPTED = ("greedy", "expert", "planner")
_LADDERS = {
    "Raindrop-v0": ("greedy:Chaser", "raindrop.expert:Kinematic", "raindrop.planner:Planner"),
    "RaindropSurvival-v0": ("greedy:Chaser", "raindrop.expert:Kinematic", "raindrop.planner:Planner"),
    "RaindropStory-v0": ("greedy:Spender", "raindrop.expert:Shopper", "raindrop.planner:Investor"),
    "Flood-v0": ("greedy:Grabber", "flood.expert:Planner", "flood.expert:Planner"),
    "FloodStorm-v0": ("greedy:Grabber", "flood.expert:Planner", "flood.expert:Planner"),
    "Boomshine-v0": ("greedy:Hottest", "boomshine:CampaignSearch", "boomshine:CampaignSearch"),
    "BoomshineClassic-v0": ("greedy:Hottest", "boomshine:Search", "boomshine:PatientSearch"),
    "RaindropNight-v0": ("greedy:Sweeper", "raindrop.expert:NightCatcher", "raindrop.planner:Planner"),
    "FloodNight-v0": ("greedy:Circler", "flood.expert:NightPlanner", "flood.expert:NightPlanner"),
}


def names(env_id: str) -> tuple[str, ...]:
    """The names of the agents that can play an id, for `make`."""
    game = games.load(env_id)
    return tuple({**_classes(game), **game.agents})


def make(name: str | os.PathLike[str], env_id: str, **keywords: Any) -> "Predictor":
    """An agent by name, or from the path of a trained model or of its run. It has Stable-Baselines3's `predict`.

    `module:name`, `file.py` and `file.py:name` give your own function, class or agent object. `keywords` are those of
    the env that it will play in.
    """
    from raingym.policies.agents import find_saved
    from raingym_agents import building

    game = games.load(env_id)
    classes = _classes(game)
    keywords = {key: value for key, value in keywords.items() if key not in _BATCH_KEYWORDS}
    if name in game.agents:
        return building.games_own(str(name), game, keywords)
    if name in classes:
        return building.script(str(name), classes[str(name)], game, keywords)
    if user_modules.is_place(os.fspath(name)) or find_saved(name):
        return building.outside(name, game, keywords)
    if os.path.isdir(name):
        raise FileNotFoundError(f"There is no model.zip or model.policy in the folder {os.fspath(name)!r}")
    if os.path.dirname(name) or os.fspath(name).endswith((".zip", ".policy")):
        raise FileNotFoundError(f"There is no model at {os.fspath(name)!r}")
    known, others = names(env_id), "Or give the path of a trained model or of a .py file, or module:name."
    if name in (*_SCRIPTED, "kinematic", "ppo"):
        raise ValueError(f"{env_id} has no {name} agent, only {', '.join(known)}. {others}")
    raise ValueError(f"{unknown('agent', os.fspath(name), known)} {others}")


def measure_anchors(id: str, **settings: Any) -> tuple[float, float]:
    """The mean scores of `random` and `expert` under the protocol, for `Game(anchors=)` or `evaluate(anchors=)`.

    `settings` are env keywords. Those that only shape observations or actions make no difference.
    """
    from raingym.envs.keywords import SPACE_KEYWORDS

    if "expert" not in names(id):
        raise ValueError(f"{id} has no expert to measure anchors with. Give it one with Game(agents={{'expert': ...}})")
    settings = {key: value for key, value in settings.items() if key not in SPACE_KEYWORDS}
    scores = [raingym.evaluate(make(name, id, **settings), id, **settings).mean_return for name in ("random", "expert")]
    return anchor_pair(f"The anchors measured for {id}", scores)


def __getattr__(name: str) -> Any:
    if name != "train":
        raise AttributeError(f"module 'raingym_agents' has no attribute {name!r}")
    return importlib.import_module("raingym_agents.training.train").train


def _classes(game: "Game") -> dict[str, str]:
    """A variant of one of our ids has the agents of that id. Somebody else's game has only `random` of ours."""
    classes = {"random": "base:Random"}
    if ladder := _LADDERS.get(game.base or game.id):
        classes.update(zip(_SCRIPTED, ladder, strict=True))
        if classes["expert"].startswith("raindrop"):
            classes["kinematic"] = classes["expert"]
        classes["ppo"] = "shipped:Shipped"
    return {name: f"{__name__}.{path}" for name, path in classes.items()}
