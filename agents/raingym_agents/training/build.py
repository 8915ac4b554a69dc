"""From a plan to a Stable-Baselines3 env and model."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecEnvWrapper, VecFrameStack
from torch import nn

import raingym
from raingym.envs.core import SPACE_KEYWORDS
from raingym_agents.training import keys
from raingym_agents.training.networks import GridActorCritic, GridDqn, SmallCnn
from raingym_agents.training.recipes import PIXELS, Plan

CLASSES: dict[str, Any] = {"ppo": PPO, "dqn": DQN, "sac": SAC}
GRID_POLICIES = {"ppo": GridActorCritic, "dqn": GridDqn}
ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}


class ScaledRewards(VecEnvWrapper):
    """Keeps values near 1, where a small network learns them quickly. Logged returns are not scaled."""

    def __init__(self, venv: VecEnv, scale: float) -> None:
        super().__init__(venv)
        self._scale = np.float32(scale)

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, rewards * self._scale, dones, infos


def make_env(plan: Plan) -> VecEnv:
    recipe, keywords = plan.recipe, plan.recipe["env"]
    env: VecEnv
    if recipe["vec_env"] == "native":
        env = raingym.make_sb3_env(plan.id, recipe["n_envs"], **keywords)
    else:
        env = DummyVecEnv([lambda: Monitor(gymnasium.make(plan.id, **keywords))] * recipe["n_envs"])
    if recipe["reward_scale"] != 1:
        env = ScaledRewards(env, recipe["reward_scale"])
    if recipe["frame_stack"] > 1:
        env = VecFrameStack(env, recipe["frame_stack"], channels_order="last")
    return env


def make_model(plan: Plan, checkpoint: Path | None = None) -> Any:
    """A new model, or the one in `checkpoint`, with its env."""
    env, algorithm = make_env(plan), CLASSES[plan.algorithm]
    if checkpoint:
        model = algorithm.load(checkpoint, env=env, device="cpu")
    else:
        model = algorithm(env=env, seed=_seeds(plan, 0)[0], device="cpu", **_arguments(plan))
    # Saved with the model, it tells `evaluate` what the spaces cannot: three gray frames from one in colour.
    model.env_keywords = {key: value for key, value in plan.recipe["env"].items() if key in SPACE_KEYWORDS}
    if plan.algo.endswith(PIXELS):
        model.env_keywords.setdefault("grayscale", False)
    learner_seed, env_seed = _seeds(plan, model.num_timesteps)
    model.set_random_seed(learner_seed)
    env.seed(env_seed)
    return model


def _seeds(plan: Plan, steps_done: int) -> tuple[int, int]:
    """Slot `i` takes `seed + i`, so runs with neighbouring seeds would share their episodes. Hashing parts them."""
    learner, env = np.random.SeedSequence([plan.seed, steps_done]).generate_state(2, np.uint64).tolist()
    return learner % 2**32, env % 2**62


def _arguments(plan: Plan) -> dict[str, Any]:
    recipe = plan.recipe
    policy = {
        "net_arch": recipe["net_arch"],
        "activation_fn": ACTIVATIONS[recipe["activation"]],
        "optimizer_kwargs": {"fused": True, "eps": 1e-5},  # one call for all tensors: small ones cost mostly overhead
    }
    if recipe["policy"] == "cnn":
        sizes = {"layers": recipe["cnn"], "features": recipe["cnn_features"]}
        policy.update(features_extractor_class=SmallCnn, features_extractor_kwargs=sizes)
    rate = recipe["learning_rate"]
    return {
        "policy": GRID_POLICIES[plan.algorithm] if recipe["policy"] == "grid" else f"{recipe['policy'].title()}Policy",
        "policy_kwargs": policy,
        "learning_rate": LinearSchedule(rate, rate * (1 - recipe["learning_rate_decay"]), end_fraction=1),
        **{key: recipe[key] for key in (*keys.PASSED_ON, *keys.OWN[plan.algorithm])},
    }
