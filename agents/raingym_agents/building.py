"""The three kinds of agent that `make` gives, each fitted to the env that it will play in."""

import os
import pkgutil
from dataclasses import replace
from typing import Any

from raingym.envs.core import Core
from raingym.envs.keywords import SPACE_KEYWORDS
from raingym.games.game import Game
from raingym.policies.agents import as_policy
from raingym.policies.env_keywords import with_guesses
from raingym.policies.policy import Policy
from raingym.policies.predictor import Predictor
from raingym.policies.preprocessing import fitted
from raingym.policies.stages import adapted


def script(name: str, place: str, game: Game, keywords: dict[str, Any]) -> Predictor:
    """One of ours. It is made for the game's own spaces, and adapted to any others."""
    kind = pkgutil.resolve_name(place)
    arguments = {key: keywords.pop(key) for key in ("seed",) if key in keywords and name == "random"}
    env = Core(game.id, 1, **{"obs_type": kind.obs_type, **keywords})
    own = Core(game.id, 1, **{**keywords, **_own_spaces(env, kind.obs_type), "frame_stack": 1})
    return _predictor(adapted(replace(kind(own, **arguments).as_policy(), name=name), own, env), env)


def games_own(name: str, game: Game, keywords: dict[str, Any]) -> Predictor:
    """One of `Game.agents`. Like our scripts, it refuses other observations, and can play with continuous actions."""
    policy = with_guesses(as_policy(game.load_agent(name)), game, {})
    own = Core(game.id, 1, **policy.env_keywords)
    env = Core(game.id, 1, **{**policy.env_keywords, "obs_type": own.obs_type, **keywords})
    if (wanted := _own_spaces(env, own.obs_type)["obs_type"]) != own.obs_type:
        raise ValueError(f"This agent needs obs_type={own.obs_type!r}, not {wanted!r}")
    shaping = {key: getattr(env, key) for key in SPACE_KEYWORDS} | _own_spaces(env, own.obs_type)
    shaping["frame_stack"] = min(own.frame_stack, env.frame_stack)
    frames = Core(game.id, 1, **shaping)
    is_shared_tokens = own.obs_type == "tokens" and env.shared_spaces != own.shared_spaces
    if frames.observation_space != own.observation_space or own.continuous > frames.continuous or is_shared_tokens:
        raise ValueError(f"The {name} agent of {game.id} takes {own.observation_space} and {own.action_space}")
    policy = fitted(policy, game.id, own.observation_space, own.action_space)
    return _predictor(adapted(replace(policy, name=name, normalizers=()), own, env), env)


def outside(path: str | os.PathLike[str], game: Game, keywords: dict[str, Any]) -> Predictor:
    """A trained model, or a user's code."""
    policy = as_policy(path, vecnormalize=keywords.pop("vecnormalize", None))
    policy = with_guesses(policy, game, {key: keywords[key] for key in SPACE_KEYWORDS if key in keywords})
    return _predictor(policy, Core(game.id, 1, **{**policy.env_keywords, **keywords}))


def _own_spaces(env: Core, obs_type: str | tuple[str, ...]) -> dict[str, Any]:
    """The keywords of the game's own spaces in this env, with one of its types: the wanted one, or else its first."""
    types = [env.obs_type] if isinstance(env.obs_type, str) else env.obs_type
    chosen = obs_type if obs_type in (*types, env.obs_type) else types[0]
    return {"obs_type": chosen, "shared_spaces": False, "continuous": env.action_set.own_continuous}


def _predictor(policy: Policy, env: Core) -> Predictor:
    return Predictor(policy, env.game.id, env.observation_space, env.action_space)
