"""The `Policy` of a Stable-Baselines3 model, saved or in memory."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from raingym.envs.keywords import SPACE_KEYWORDS, recorded_on
from raingym.policies.calls import Instances, Predict
from raingym.policies.missing_wrappers import wrapper_names
from raingym.policies.policy import Decision, Masks, Memory, Observations, Policy, Training
from raingym.policies.sb3 import files
from raingym.policies.sb3.vecnormalize import Statistics, with_statistics


def is_model(agent: object) -> bool:
    """Whether it is a model or a policy itself. A proxy for one may do its own preprocessing."""
    return any(base.__module__.startswith("stable_baselines3.") for base in type(agent).__mro__)


def saved(path: Path, vecnormalize: Statistics) -> Policy:
    network, attributes = files.load(path)
    return with_statistics(_policy(network, attributes, *files.training_env(path)), vecnormalize, attributes, path)


def live(model: Any, vecnormalize: Statistics) -> Policy:
    from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize

    layers, venv = list[Any](), getattr(model, "env", None)
    while isinstance(venv, VecEnvWrapper):
        layers, venv = [venv, *layers], venv.venv
    core, wrappers = getattr(venv, "core", None), []
    if core is None and venv is not None and not getattr(venv, "closed", False) and venv.has_attr("core"):
        core = venv.get_attr("core", 0)[0]
        wrappers = wrapper_names(venv.env_method("__str__", indices=0)[0])
    wrappers += [type(layer).__name__ for layer in layers]
    learned_here = venv is not None and model._last_obs is not None
    are_known = bool(wrappers) or (learned_here and core is not None)
    policy = _policy(model, vars(model), core.env_keywords() if core else {}, wrappers if are_known else None)
    own = [layer for layer in layers if isinstance(layer, VecNormalize)]
    if vecnormalize is None and (own or learned_here):
        return replace(policy, normalizers=[layer for layer in own if layer.norm_obs])
    return with_statistics(policy, vecnormalize, vars(model), None)  # it may have been loaded without them


def _policy(agent: Any, attributes: dict[str, Any], keywords: dict[str, Any], wrappers: list[str] | None) -> Policy:
    """`env_settings` is an attribute that our own trainer adds to a model, as earlier releases added `env_keywords`."""
    keywords = recorded_on(agent.action_space)[0] | keywords | attributes.get("env_settings", {})
    shaping = {name: keywords[name] for name in SPACE_KEYWORDS if name in keywords} | attributes.get("env_keywords", {})
    raw = attributes.get("_last_original_obs")
    training = Training(
        keywords,
        () if wrappers is None and "env_settings" in attributes else wrappers,
        getattr(agent.action_space, "raingym_env", {}).get("id"),
        attributes.get("_last_obs") if raw is None else raw,
        [(float(each["r"]), int(each["l"])) for each in attributes.get("ep_info_buffer") or ()],
        _Explore(agent),
    )
    return Policy(
        Predict(Instances(agent)),
        type(agent).__name__,
        env_keywords=shaping,
        observation_space=agent.observation_space,
        action_space=agent.action_space,
        training=training,
    )


class _Explore(Predict):
    """Samples actions: the same draws every time, and none from the generator that the user's training goes on with."""

    def __init__(self, model: Any) -> None:
        super().__init__(Instances(model), deterministic=False)
        self._seeds = np.random.default_rng(0)

    def __call__(self, observations: Observations, memory: Memory, starting: np.ndarray, masks: Masks) -> Decision:
        import torch

        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(self._seeds.integers(2**63)))
            return super().__call__(observations, memory, starting, masks)
