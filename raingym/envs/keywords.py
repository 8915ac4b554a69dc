"""The names of an env's keywords, and the record of them that a trained model keeps."""

from typing import Any

from gymnasium import Space

from raingym.envs.observations import observer

SPACE_KEYWORDS = (*observer.KEYWORDS, "continuous")  # each is an attribute of the core
BATCH_KEYWORDS = ("num_envs", "num_threads", "autoreset_mode", "copy")
FIXED_KEYWORDS = (*SPACE_KEYWORDS, *BATCH_KEYWORDS, "render_mode", "max_episode_steps")


def record_on(action_space: Space, env_id: str | None, keywords: dict[str, Any], observations: Space) -> None:
    """For `recorded_on`. The record holds only plain values, so that a model's file opens without raingym."""
    vars(action_space)["raingym_env"] = {"id": env_id, "keywords": keywords, "observation_shape": observations.shape}


def recorded_on(action_space: object) -> tuple[dict[str, Any], tuple[int, ...] | None]:
    """The `env_keywords` and the observation shape of the env that an action space came from, if it is one of ours.

    Stable-Baselines3 saves this space in a model's file, and its wrappers of observations leave it alone.
    """
    record = getattr(action_space, "raingym_env", {})
    return record.get("keywords", {}), record.get("observation_shape")
