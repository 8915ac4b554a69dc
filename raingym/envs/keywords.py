"""The names of an env's keywords: which there are, which are fixed once it is made, and the record of them."""

import dataclasses
from typing import Any

from raingym.checks import as_builtin, unknown
from raingym.envs import configuration
from raingym.envs.observations import observer
from raingym.games.game import Game

SPACE_KEYWORDS = (*observer.KEYWORDS, "continuous")  # each is an attribute of the core
BATCH_KEYWORDS = ("num_envs", "num_threads", "autoreset_mode", "copy")
FIXED_KEYWORDS = (*SPACE_KEYWORDS, *BATCH_KEYWORDS, "render_mode", "max_episode_steps")


class PlainSpec:
    """Gives an env's spec plain lists and dicts, so that it converts to JSON whatever a config library passed."""

    _spec: Any = None

    @property
    def spec(self) -> Any:
        return self._spec

    @spec.setter
    def spec(self, spec: Any) -> None:
        self._spec = spec and dataclasses.replace(spec, kwargs=as_builtin(spec.kwargs))


def check_names(game: Game, values: dict[str, Any], others: tuple[str, ...] = ()) -> None:
    known = [*game.settings, *configuration.KEYWORDS, *others]
    for name in values:
        if name in others:  # the env class would have taken it, if it had a use for it
            raise TypeError(f"This kind of env does not take {name}. It is a keyword of gym.make_vec")
        if name not in known:
            raise TypeError(unknown(f"{game.id} keyword", name, known))


def check_changeable(game: Game, values: dict[str, Any]) -> None:
    for name in FIXED_KEYWORDS:
        if name in values:
            raise ValueError(f"{name} is fixed when an env is made, so configure() cannot change it")
    check_names(game, values)


def record_on(action_space: Any, env_id: str | None, keywords: dict[str, Any], observation_shape: Any) -> None:
    """For `recorded_on`. The record holds only plain values, so that a model's file opens without raingym."""
    vars(action_space)["raingym_env"] = {"id": env_id, "keywords": keywords, "observation_shape": observation_shape}


def recorded_on(action_space: Any) -> tuple[dict[str, Any], Any]:
    """The `env_keywords` and the observation shape of the env that an action space came from, if it is one of ours.

    Stable-Baselines3 saves this space in a model's file, and its wrappers of observations leave it alone.
    """
    record = getattr(action_space, "raingym_env", {})
    return record.get("keywords", {}), record.get("observation_shape")
