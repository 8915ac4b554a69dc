"""The `AgentInfo` of a Stable-Baselines3 model, saved or in memory."""

import os
import re
from typing import Any

from raingym.envs.keywords import SPACE_KEYWORDS, recorded_on
from raingym.policies.agent_info import AgentInfo
from raingym.policies.sb3 import files
from raingym.policies.sb3.vecnormalize import found_normalizers, named_normalizers


def is_model(agent: Any) -> bool:
    """Whether it is a model or a policy itself. A proxy for one may do its own preprocessing."""
    return hasattr(type(agent), "get_vec_normalize_env") or hasattr(type(agent), "obs_to_tensor")


def saved(given: str | os.PathLike[str], vecnormalize: Any) -> AgentInfo:
    path = files.find_model(given)
    if path is None:
        raise FileNotFoundError(
            f"There is no model at {os.fspath(given)!r}. For an agent by name, pass raingym_agents.make(name, id)"
        )
    policy, attributes = files.load(path)
    info = _info(policy, attributes, *files.training_env(path))
    info.name = path.absolute().parent.name if path.name == files.RUN_MODEL else path.stem
    info.normalizers = found_normalizers(attributes, path) if vecnormalize is None else named_normalizers(vecnormalize)
    return info


def live(model: Any, vecnormalize: Any) -> AgentInfo:
    from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize

    layers, venv = list[Any](), getattr(model, "env", None)
    while isinstance(venv, VecEnvWrapper):
        layers, venv = [venv, *layers], venv.venv
    core, wrappers = getattr(venv, "core", None), []
    if core is None and venv is not None and not getattr(venv, "closed", False) and venv.has_attr("core"):
        core = venv.get_attr("core", 0)[0]
        wrappers = re.findall(r"<(\w+)(?=<)", venv.env_method("__str__", indices=0)[0])  # "<Monitor<Env<ID>>>"
    wrappers += [type(layer).__name__ for layer in layers]
    info = _info(model, vars(model), core.env_keywords() if core else {}, wrappers)
    if vecnormalize is not None:
        info.normalizers = named_normalizers(vecnormalize)
    elif own := [layer for layer in layers if isinstance(layer, VecNormalize)]:
        info.normalizers = [layer for layer in own if layer.norm_obs]
    elif venv is None or model._last_obs is None:  # it has not learnt in this env, and may have come without them
        info.normalizers = found_normalizers(vars(model), None)
    return info


def _info(agent: Any, attributes: dict[str, Any], keywords: dict[str, Any], wrappers: list[str]) -> AgentInfo:
    """`env_settings` is an attribute that our own trainer adds to a model, as earlier releases added `env_keywords`."""
    keywords = recorded_on(agent.action_space)[0] | keywords | attributes.get("env_settings", {})
    shaping = {name: keywords[name] for name in SPACE_KEYWORDS if name in keywords} | attributes.get("env_keywords", {})
    raw = attributes.get("_last_original_obs")
    last = attributes.get("_last_obs") if raw is None else raw
    return AgentInfo(agent, type(agent).__name__, shaping, keywords, wrappers, last_observations=last, is_sb3=True)
