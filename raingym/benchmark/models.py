"""Stable-Baselines3 models: reading their files, and telling from their spaces how to make an env that suits them."""

import importlib.util
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from raingym.games.game import Game

RUN_MODEL = "model.zip"  # in the folder of a training run
RGB = 3


def require_training(what: str, packages: tuple[str, ...] = ("stable_baselines3", "torch")) -> None:
    for package in packages:
        if importlib.util.find_spec(package) is None:
            raise ModuleNotFoundError(
                f'{what} needs the train extra, and {package} is missing. In the raingym folder: pip install ".[train]"'
            )


def find_model(given: str | os.PathLike[str]) -> Path | None:
    """The file that a path means: itself, a run's model, or itself with the `.zip` that `model.save` adds."""
    path = Path(given).expanduser()
    return next((each for each in (path, path / RUN_MODEL, Path(f"{path}.zip")) if each.is_file()), None)


def load_policy(path: Path) -> Any:
    """The policy in a model's file, whichever algorithm saved it. Such a file holds pickles, so it must be trusted."""
    if not zipfile.is_zipfile(path):
        raise ValueError(f"{path} is not a Stable-Baselines3 model: it is not a zip file, or it is cut short")
    require_training("Opening a Stable-Baselines3 model")
    from stable_baselines3.common.save_util import load_from_zip_file

    try:
        data, parameters, _ = load_from_zip_file(path, device="cpu")
        if not data or "policy" not in parameters:
            raise ValueError("it holds no policy")
        keywords = {**({"use_sde": True} if data.get("use_sde") else {}), **data["policy_kwargs"]}
        policy = data["policy_class"](data["observation_space"], data["action_space"], lambda _: 0.0, **keywords)
        policy.load_state_dict(parameters["policy"])
    except Exception as problem:  # unpickling can raise anything
        raise ValueError(f"{path} is not a Stable-Baselines3 model that can be opened here: {problem}") from problem
    policy.env_keywords = data.get("env_keywords", {})
    return policy


def env_keywords(agent: Any, game: Game) -> dict[str, Any]:
    """The keywords that shape the spaces, as far as an agent tells: by attribute, or else by its own spaces."""
    keywords: dict[str, Any] = {}
    if isinstance(getattr(agent, "action_space", None), spaces.Space):
        keywords["continuous"] = isinstance(agent.action_space, spaces.Box)
    seen = getattr(agent, "observation_space", None)
    if isinstance(seen, spaces.Box):
        if seen.dtype == np.uint8 and len(seen.shape) == RGB:
            _, size, channels = _channels_last(seen.shape)
            keywords.update(obs_type="pixels", pixel_size=size, grayscale=channels % RGB != 0)
        elif len(seen.shape) == 2 and seen.shape[0] == game.rows:
            keywords["obs_type"] = "entities"
    keywords.update({name: getattr(agent, name) for name in ("obs_type", "continuous") if hasattr(agent, name)})
    return {**keywords, **getattr(agent, "env_keywords", {})}


def fit(agent: Any, env_id: str, observation_space: spaces.Space, action_space: spaces.Space) -> Any:
    """The agent, or one that stacks frames for it, if it suits these spaces. Otherwise ValueError."""
    acts = getattr(agent, "action_space", None)
    if isinstance(acts, spaces.Space) and (type(acts), *_size(acts)) != (type(action_space), *_size(action_space)):
        raise ValueError(f"This agent's actions are {acts}, and here {env_id} takes {action_space}")
    seen, given = getattr(getattr(agent, "observation_space", None), "shape", None), observation_space.shape
    if not seen or not given or seen == given:
        return agent
    wanted = _channels_last(seen) if len(seen) == RGB else seen
    depth, rest = divmod(wanted[-1], given[-1])
    if wanted[:-1] != given[:-1] or rest or (depth > 1 and not hasattr(agent, "predict")):
        raise ValueError(f"This agent's observations have shape {seen}, and here those of {env_id} have shape {given}")
    return agent if depth == 1 else Stacked(agent, depth)


class Stacked:
    """Gives a model its last few observations, as `VecFrameStack` did in training. They travel in `state`."""

    def __init__(self, model: Any, depth: int) -> None:
        self.model, self.depth = model, depth

    def predict(
        self, observation: np.ndarray, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[np.ndarray, Any]:
        width = observation.shape[-1]
        if state is None:
            older = np.zeros((*observation.shape[:-1], width * (self.depth - 1)), observation.dtype)
        else:
            older = state[..., width:].copy()
            if episode_start is not None:
                older[np.asarray(episode_start, bool)] = 0
        stack = np.concatenate([older, observation], axis=-1)
        return self.model.predict(stack, deterministic=deterministic)[0], stack


def _channels_last(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Stable-Baselines3 moves a picture's channels to the front. Our pictures are square, which tells the two apart."""
    return shape if shape[0] == shape[1] else (*shape[1:], shape[0])


def _size(space: spaces.Space) -> tuple[Any, ...]:
    return space.shape, getattr(space, "n", None)
