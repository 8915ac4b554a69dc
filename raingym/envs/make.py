"""Makes the envs that `gym.make_vec` does not make. Torch loads only when SB3's is asked for."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from raingym.checks import brief, require_extra
from raingym.envs.vector import VectorEnv

if TYPE_CHECKING:
    from raingym.envs.sb3 import SB3VecEnv


def make_mixed(tasks: Mapping[str, int], **keywords: Any) -> VectorEnv:
    """One vector env over several ids, with shared spaces. `tasks` maps each id to its number of slots.

    The slots are in the mapping's order, and `info["task"]` is each slot's place in the mapping. `keywords` are those
    of `gym.make_vec`, and apply to every id.
    """
    if not isinstance(tasks, Mapping):
        raise TypeError(
            f"make_mixed takes ids and their numbers of slots, as in {{'Flood-v0': 64}}, not {brief(tasks)}"
        )
    return VectorEnv(tasks, **keywords)


def make_sb3_env(
    env_id: str | Mapping[str, int], n_envs: int = 1, seed: int | None = None, **keywords: Any
) -> "SB3VecEnv":
    """A native, monitored Stable-Baselines3 `VecEnv`. It takes the keywords of `gym.make_vec`, except `autoreset_mode`.

    In place of an id and `n_envs`, it takes a mapping of ids to their numbers of slots, as `make_mixed` does.
    """
    require_extra("make_sb3_env", "train", "stable_baselines3")
    from raingym.envs.sb3 import SB3VecEnv

    env = SB3VecEnv(env_id, n_envs, **keywords)
    if seed is not None:
        env.seed(seed)
    return env
