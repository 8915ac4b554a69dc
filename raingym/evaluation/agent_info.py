"""An agent, together with all that can be found out about the env that it was trained in."""

import os
import re
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from raingym.checks import brief
from raingym.envs.core import SPACE_KEYWORDS
from raingym.evaluation import models
from raingym.files import as_path

CLIP = 10  # VecNormalize's default bound on a normalised value
HOW_TO_NAME = "vecnormalize=PATH (--vecnormalize PATH)"
HOW_TO_DECLINE = "vecnormalize=False (--vecnormalize none)"


@dataclass
class Entrant:
    """`agent` has `predict`, or is a function."""

    agent: Any
    name: str = ""
    asks_for: dict[str, Any] = field(default_factory=dict)  # env keywords to use unless the caller gives others
    trained_with: dict[str, Any] = field(default_factory=dict)  # the keywords of its training env
    wrappers: list[str] = field(default_factory=list)  # the class names of those around its training env
    normalizers: list[Any] = field(default_factory=list)  # each `VecNormalize` of observations, innermost first
    sample: Any = None  # a batch of its observations in training, before any normalising
    is_model: bool = False  # of Stable-Baselines3, so that its spaces are exactly those of its training env


def enter(agent: Any, vecnormalize: Any = None) -> Entrant:
    """Any of the agents that `evaluate` takes. `vecnormalize` is statistics or their path, or False for none."""
    if isinstance(known := getattr(agent, "__dict__", {}).get("entrant", agent), Entrant):
        return known if vecnormalize is None else replace(known, normalizers=_named(vecnormalize))
    if isinstance(agent, str | os.PathLike):
        return _saved(agent, vecnormalize)
    if not hasattr(agent, "predict") and not callable(agent):
        raise TypeError(f"An agent must have predict(), or be a function or a model's path, and this is {brief(agent)}")
    if hasattr(type(agent), "get_vec_normalize_env"):  # the model itself: a proxy may do its own preprocessing
        return _live(agent, vecnormalize)
    name = getattr(agent, "name", "")
    asks_for = {key: getattr(agent, key) for key in ("obs_type", "continuous") if hasattr(agent, key)}
    asks_for |= getattr(agent, "env_keywords", {})
    return Entrant(agent, name if isinstance(name, str) else "", asks_for, normalizers=_named(vecnormalize or False))


def _saved(given: str | os.PathLike[str], vecnormalize: Any) -> Entrant:
    path = models.find_model(given)
    if path is None:
        raise FileNotFoundError(
            f"There is no model at {os.fspath(given)!r}. For an agent by name, pass raingym_agents.make(name, id)"
        )
    policy, attributes = models.load(path)
    entrant = _model(policy, attributes, *models.training_env(path))
    entrant.name = path.absolute().parent.name if path.name == models.RUN_MODEL else path.stem
    entrant.normalizers = _found(attributes, path) if vecnormalize is None else _named(vecnormalize)
    return entrant


def _live(model: Any, vecnormalize: Any) -> Entrant:
    from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize

    layers, venv = list[Any](), model.get_env()
    while isinstance(venv, VecEnvWrapper):
        layers, venv = [venv, *layers], venv.venv
    keywords, wrappers = _innermost(venv)
    entrant = _model(model, vars(model), keywords, wrappers + [type(layer).__name__ for layer in layers])
    entrant.name = type(model).__name__
    if vecnormalize is not None:
        entrant.normalizers = _named(vecnormalize)
    elif own := [layer for layer in layers if isinstance(layer, VecNormalize)]:
        entrant.normalizers = [layer for layer in own if layer.norm_obs]
    elif venv is None or model._last_obs is None:  # it has not learnt in this env, and may have come without them
        entrant.normalizers = _found(vars(model), None)
    return entrant


def _innermost(venv: Any) -> tuple[dict[str, Any], list[str]]:
    """The keywords of the games in a `VecEnv`, and the names of the Gymnasium wrappers around each."""
    core, wrappers = getattr(venv, "core", None), []
    if core is None and venv is not None and not getattr(venv, "closed", False) and venv.has_attr("core"):
        core = venv.get_attr("core", 0)[0]
        wrappers = re.findall(r"<(\w+)(?=<)", venv.env_method("__str__", indices=0)[0])  # "<Monitor<Env<ID>>>"
    if core is None:
        return {}, []
    defaults = {name: each.plain(name, each.default) for name, each in core.game.settings.items()}
    chosen = {name: value for name, value in core.settings(0).items() if value != defaults.get(name)}
    return {name: getattr(core, name) for name in SPACE_KEYWORDS} | chosen, wrappers


def _model(agent: Any, attributes: dict[str, Any], keywords: dict[str, Any], wrappers: list[str]) -> Entrant:
    """`env_keywords` and `env_settings` are attributes that our own trainer adds to a model."""
    trained_with = {**keywords, **attributes.get("env_settings", {})}
    asks_for = {name: trained_with[name] for name in SPACE_KEYWORDS if name in trained_with}
    asks_for |= attributes.get("env_keywords", {})
    raw = attributes.get("_last_original_obs")
    sample = attributes.get("_last_obs") if raw is None else raw
    return Entrant(agent, "", asks_for, trained_with, wrappers, sample=sample, is_model=True)


def _named(given: Any) -> list[Any]:
    if given is False:
        return []
    if isinstance(given, str | os.PathLike):
        given = models.load_statistics(as_path(given))
    if not hasattr(given, "normalize_obs"):
        raise TypeError(f"vecnormalize must be a VecNormalize, the path of its file, or False, not {brief(given)}")
    return [given] if given.norm_obs else []


def _found(attributes: dict[str, Any], model: Path | None) -> list[Any]:
    """The statistics beside a model's file, if it needs them. If it does and there are none, ValueError."""
    needed, path = _saw_normalized(attributes), model and models.find_statistics(model)
    if model and path:
        normalizers = _named(path)
        if normalizers and needed is False:
            tell(f"{model} was trained on raw observations, so {path} is not used. To use it, pass {HOW_TO_NAME}")
            return []
        if normalizers and models.CHECKPOINT.fullmatch(model.stem) and not models.CHECKPOINT.fullmatch(path.stem):
            tell(f"{model} has no VecNormalize statistics of its own, so it plays with {path}, from another moment")
        return normalizers
    if needed:
        raise ValueError(
            f"{model or 'This model'} was trained under VecNormalize, and cannot play without its statistics. Name the "
            f"file that VecNormalize.save wrote, with {HOW_TO_NAME}. "
            f"If only rewards were normalised, pass {HOW_TO_DECLINE}"
        )
    if needed is None and attributes.get("_last_obs") is not None:
        tell(
            "This model may have been trained under VecNormalize, and plays here without statistics. "
            f"If it was, pass {HOW_TO_NAME}. If not, {HOW_TO_DECLINE} silences this"
        )
    return []


def _saw_normalized(attributes: dict[str, Any]) -> bool | None:
    """Whether a model's observations were normalised, or None if it does not show.

    A model keeps the last that it saw. Under `VecNormalize` it keeps a raw one too, and if it is off-policy, always.
    """
    seen, raw = attributes.get("_last_obs"), attributes.get("_last_original_obs")
    if raw is None:
        return None if seen is None else False
    if seen is None:  # loading it into a new env has cleared that
        return None if _is_off_policy(attributes) else True
    space = attributes["observation_space"]
    parts = [(seen[key], raw[key], space[key]) for key in space] if isinstance(seen, dict) else [(seen, raw, space)]
    parts = [part for part in parts if not _looks_raw(*part[:2])]
    if not parts:
        return False
    return not _is_off_policy(attributes) or any(_is_out_of_place(*part) for part in parts) or None


def _looks_raw(seen: np.ndarray, raw: np.ndarray) -> bool:
    """Two raw observations share whatever stays constant. Normalising leaves nothing as it was, except a zero."""
    if seen.dtype.kind != "f":
        return True
    newest = seen[tuple(slice(-size, None) for size in raw.shape)]
    return newest.shape == raw.shape and bool(((newest == raw) & (raw != 0) & (np.abs(raw) != CLIP)).any())


def _is_out_of_place(seen: np.ndarray, raw: np.ndarray, space: spaces.Box) -> bool:
    """Whether an observation is negative where it cannot be, or far smaller than a raw one."""
    return bool(((seen < 0) & (space.low >= 0)).any() or np.abs(raw).max() > CLIP >= np.abs(seen).max())


def _is_off_policy(attributes: dict[str, Any]) -> bool:
    return "buffer_size" in attributes


def tell(caution: str) -> None:
    """Warn the user of something that may make an agent play worse than it did in training."""
    warnings.warn(caution, stacklevel=2)
