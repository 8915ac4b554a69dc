"""A model's `VecNormalize` statistics: whether it needs them, and which file holds them."""

import os
import pickle
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from raingym.checks import brief, require_extra
from raingym.files import as_path
from raingym.policies.policy import Normalizer, Policy, warn
from raingym.policies.sb3.files import CHECKPOINT, zoo_folders

CLIP = 10  # VecNormalize's default bound on a normalised value
HOW_TO_NAME = "vecnormalize=PATH (--vecnormalize PATH)"
HOW_TO_DECLINE = "vecnormalize=False (--vecnormalize none)"
_FILE_NAME = re.compile(r"vec[-_]?norm[a-z]*([-_]?stats)?")

Statistics = Normalizer | str | os.PathLike[str] | bool | None  # False is none, and None leaves them to be found


def with_statistics(policy: Policy, given: Statistics, attributes: dict[str, Any], model: Path | None) -> Policy:
    """The policy with the `given` statistics, or else those beside its file if its model's attributes call for any."""
    if given is not None:
        return replace(policy, normalizers=_normalizers(given))
    needed = _saw_normalized(attributes)
    if model and (path := _file_beside(model)):
        normalizers = _normalizers(path)
        if normalizers and needed is False:
            warn(f"{model} was trained on raw observations, so {path} is not used. To use it, pass {HOW_TO_NAME}")
            return policy
        if normalizers and CHECKPOINT.fullmatch(model.stem) and not CHECKPOINT.fullmatch(path.stem):
            warn(f"{model} has no VecNormalize statistics of its own, so it plays with {path}, from another moment")
            doubt = "the agent's VecNormalize statistics are from another moment of its training"
            return replace(policy, normalizers=normalizers, doubts=(doubt,))
        return replace(policy, normalizers=normalizers)
    if needed:
        raise ValueError(
            f"{model or 'This model'} was trained under VecNormalize, and cannot play without its statistics. Name the "
            f"file that VecNormalize.save wrote, with {HOW_TO_NAME}. "
            f"If only rewards were normalised, pass {HOW_TO_DECLINE}"
        )
    if needed is None and attributes.get("_last_obs") is not None:
        warn(
            "This model may have been trained under VecNormalize, and plays here without statistics. "
            f"If it was, pass {HOW_TO_NAME}. If not, {HOW_TO_DECLINE} says so"
        )
        doubt = "the agent may have been trained under VecNormalize, and played without statistics"
        return replace(policy, doubts=(doubt,))
    return policy


def _normalizers(given: Any) -> list[Normalizer]:
    """From a `VecNormalize`, the path of its file, or False. The file is a pickle, so it must be trusted."""
    if isinstance(given, str | os.PathLike):
        require_extra("Opening a VecNormalize file", "train", "stable_baselines3", "torch")
        data = (path := as_path(given)).read_bytes()
        try:
            given = pickle.loads(data)
        except Exception as problem:  # unpickling can raise anything
            raise ValueError(f"{path} is not a VecNormalize file that can be opened here: {problem}") from problem
        if not hasattr(given, "normalize_obs"):
            raise ValueError(f"{path} is not a VecNormalize file: it holds a {type(given).__name__}")
    if given is not False and not hasattr(given, "normalize_obs"):
        raise TypeError(f"vecnormalize must be a VecNormalize, the path of its file, or False, not {brief(given)}")
    return [given] if given is not False and given.norm_obs else []


def _saw_normalized(attributes: dict[str, Any]) -> bool | None:
    """Whether a model's observations were normalised, or None if it does not show.

    A model keeps the last that it saw. Under `VecNormalize` it keeps a raw one too, and if it is off-policy, always.
    """
    seen, raw = attributes.get("_last_obs"), attributes.get("_last_original_obs")
    is_off_policy = "buffer_size" in attributes
    if raw is None:
        return None if seen is None else False
    if seen is None:  # loading it into a new env has cleared that
        return None if is_off_policy else True
    space = attributes["observation_space"]
    parts = [(seen[key], raw[key], space[key]) for key in space] if isinstance(seen, dict) else [(seen, raw, space)]
    parts = [part for part in parts if not _looks_raw(*part[:2])]
    if not parts:
        return False
    return not is_off_policy or any(_is_out_of_place(*part) for part in parts) or None


def _looks_raw(seen: np.ndarray, raw: np.ndarray) -> bool:
    """Two raw observations share whatever stays constant. Normalising leaves nothing as it was, except a zero."""
    if seen.dtype.kind != "f":
        return True
    newest = seen[tuple(slice(-size, None) for size in raw.shape)]
    return newest.shape == raw.shape and bool(((newest == raw) & (raw != 0) & (np.abs(raw) != CLIP)).any())


def _is_out_of_place(seen: np.ndarray, raw: np.ndarray, space: spaces.Box) -> bool:
    """Whether an observation is negative where it cannot be, or far smaller than a raw one."""
    return bool(((seen < 0) & (space.low >= 0)).any() or np.abs(raw).max() > CLIP >= np.abs(seen).max())


def _file_beside(model: Path) -> Path | None:
    """The `VecNormalize` file beside a model. Of several, it is the one whose name has most of the model's."""
    words, ranked = _words(model.stem), []
    for folder in dict.fromkeys([model.parent, *zoo_folders(model)]):
        for path in sorted(folder.glob("*.pkl")):
            rest, is_statistics = _FILE_NAME.subn(" ", path.stem.lower())
            if is_statistics and _words(rest) <= words:
                ranked.append((len(_words(rest)), path))
    return max(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.lower()))
