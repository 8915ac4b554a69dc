"""The way to the Stable-Baselines3 env, which loads torch only when it is called."""

import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from raingym.envs.sb3 import SB3VecEnv


def make_sb3_env(env_id: str, n_envs: int = 1, seed: int | None = None, **keywords: Any) -> "SB3VecEnv":
    """A native, monitored Stable-Baselines3 `VecEnv`. It takes the keywords of `gym.make_vec`, but for autoreset."""
    if importlib.util.find_spec("stable_baselines3") is None:
        advice = 'This needs Stable-Baselines3. In the raingym folder, run: pip install ".[train]"'
        raise ModuleNotFoundError(advice, name="stable_baselines3")
    from raingym.envs.sb3 import SB3VecEnv

    env = SB3VecEnv(env_id, n_envs, **keywords)
    if seed is not None:
        env.seed(seed)
    return env
