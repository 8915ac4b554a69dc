"""From any agent to its `AgentInfo`, and from that to the keywords of an env that suits it."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from raingym import games
from raingym.checks import brief, quoted
from raingym.envs.keywords import SPACE_KEYWORDS, recorded_on
from raingym.games.game import Game
from raingym.policies.agent_info import AgentInfo, warn
from raingym.policies.guess_keywords import bounds, guess_keywords
from raingym.policies.sb3 import describe_model
from raingym.policies.sb3.vecnormalize import named_normalizers

DRAWING = ("randomize", "split")
# Wrappers that evaluation reproduces, or that change neither observations nor actions. So do those named for rewards.
ACCOUNTED_FOR = {
    *("VecNormalize", "VecFrameStack", "VecTransposeImage", "VecMonitor", "VecCheckNan", "VecVideoRecorder"),
    *("Monitor", "TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "RecordVideo"),
    *("RecordReplay", "PatchedTimeLimit", "_Tap", "Env"),
}


def describe_agent(agent: Any, vecnormalize: Any = None) -> AgentInfo:
    """Any of the agents that `evaluate` takes. `vecnormalize` is statistics or their path, or False for none."""
    if isinstance(known := getattr(agent, "__dict__", {}).get("agent_info", agent), AgentInfo):
        return known if vecnormalize is None else replace(known, normalizers=named_normalizers(vecnormalize))
    if isinstance(agent, str | os.PathLike):
        return describe_model.saved(agent, vecnormalize)
    if describe_model.is_model(agent):
        return describe_model.live(agent, vecnormalize)
    if not hasattr(agent, "predict") and not callable(agent):
        raise TypeError(f"An agent must have predict(), or be a function or a model's path, and this is {brief(agent)}")
    keywords, shape = recorded_on(getattr(agent, "action_space", None))
    both_spaces_from_one_env = getattr(getattr(agent, "observation_space", None), "shape", ()) == shape
    keywords = {key: keywords[key] for key in SPACE_KEYWORDS if key in keywords and both_spaces_from_one_env}
    keywords |= {key: getattr(agent, key) for key in ("obs_type", "continuous") if hasattr(agent, key)}
    keywords |= getattr(agent, "env_keywords", {})
    name = agent.name if isinstance(getattr(agent, "name", None), str) else ""
    return AgentInfo(agent, name, keywords, normalizers=named_normalizers(vecnormalize or False))


def env_keywords(agent: Any, env_id: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The `given` keywords, completed to make an env that suits the agent. It warns of any other training settings."""
    info, game = describe_agent(agent), games.load(env_id)
    keywords = guess_keywords(info, game, {**info.env_keywords, **given})
    trained, chosen = info.training_keywords, {*keywords, *_drawn(game, keywords)}
    own = {
        name: trained[name]
        for name, setting in game.settings.items()
        if name in trained.keys() - chosen
        and trained[name] not in (setting.default, setting.plain(name, setting.default))
    }
    if not chosen & {*DRAWING, *_drawn(game, trained)}:
        own |= {name: trained[name] for name in DRAWING if trained.get(name)}
    if own:
        in_python = ", ".join(f"{name}={value!r}" for name, value in own.items())
        in_shell = " ".join(f"--set {quoted(f'{name}={as_typed(value)}')}" for name, value in own.items())
        warn(
            f"This agent was trained with {in_python}, and plays here at the defaults of {game.id}. "
            f"To score it at its own settings, pass {in_python} ({in_shell})"
        )
    return keywords


def _drawn(game: Game, keywords: Mapping[str, Any]) -> list[str]:
    """The settings that these keywords leave to each episode's seed. Bad ones are for the env to refuse."""
    ranges = keywords.get("randomize")
    return [*(ranges if isinstance(ranges, Mapping) else ()), *(game.splits if keywords.get("split") else ())]


def as_typed(value: Any) -> str:
    """A value as `--set` reads it."""
    return json.dumps(value, separators=(",", "=")).replace('"', "")


def warn_of_missing_wrappers(info: AgentInfo, env: Any, env_spaces: tuple[Any, Any]) -> None:
    """Warn if the agent was trained under a wrapper that this env lacks, going by names or else by bounds."""
    present = {*ACCOUNTED_FOR, *re.findall(r"\w+", str(env))}
    if missing := [name for name in info.training_wrappers if name not in present and "Reward" not in name]:
        warn(
            f"This agent was trained under {' and '.join(missing)}, and plays here without. "
            "If that changes its observations or actions, give evaluate() a `wrap` that does the same. "
            "A wrapper that keeps statistics needs those from training, frozen"
        )
    elif info.is_sb3:
        trained = info.agent.observation_space, info.agent.action_space
        for what, theirs, ours in zip(("observations", "actions"), trained, env_spaces, strict=True):
            if bounds(theirs) != bounds(ours) and not (info.normalizers and ours.dtype == "uint8"):
                warn(
                    f"This agent's {what} had other bounds in training, so it may have been trained under a wrapper. "
                    "If so, give evaluate() a `wrap` that applies it, with any statistics from training frozen"
                )
