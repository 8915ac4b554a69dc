"""From a plan to a Stable-Baselines3 env and model."""

import contextlib
import functools
import pkgutil
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn
from torch import nn

import raingym
from raingym import games
from raingym.envs.vector import VectorEnv
from raingym.tracks.track import Trial
from raingym_agents.training.learners import sb3_specs
from raingym_agents.training.learners.spec import PIXELS, TOKENS
from raingym_agents.training.muon import MuonAndAdam
from raingym_agents.training.networks import SetNetwork, SmallCnn
from raingym_agents.training.recipes.plan import Plan
from raingym_agents.training.threshold import ThresholdPolicy

CLASSES = {  # by name, so that only those who use sb3-contrib load it
    "ppo": "stable_baselines3:PPO",
    "dqn": "stable_baselines3:DQN",
    "sac": "stable_baselines3:SAC",
    "ppo-masked": "sb3_contrib:MaskablePPO",
    "ppo-lstm": "sb3_contrib:RecurrentPPO",
}
CONTRIB = "raingym_agents.training.contrib"
GRID_POLICIES = {
    "ppo": "raingym_agents.training.networks:GridActorCritic",
    "dqn": "raingym_agents.training.networks:GridDqn",
    "ppo-masked": f"{CONTRIB}:GridMaskable",
}
PASSED_ON = ("learning_rate", "gamma", "n_steps", "batch_size")  # to every algorithm
ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}


class ShapedRewards(VecEnvWrapper):
    """Adds any bonus for actions that are closed at first, and scales the sum. Logged returns have neither."""

    def __init__(self, venv: VecEnv, plan: Plan) -> None:
        super().__init__(venv)
        self._scale, bonus = np.float32(plan.recipe["reward_scale"]), plan.recipe.get("rare_action_bonus")
        self._bonuses = np.where(_open_at_first(plan), 0, bonus).astype(np.float32) if bonus else None

    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_async(self, actions: np.ndarray) -> None:
        self._earned = 0 if self._bonuses is None else self._bonuses[actions]
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, (rewards + self._earned) * self._scale, dones, infos


def make_env(plan: Plan, trial: Trial | None) -> VecEnv:
    slots, keywords = plan.recipe["n_envs"], plan.training_keywords
    if plan.recipe["vec_env"] == "native":
        make_batch = trial.make_sb3_env if trial else functools.partial(raingym.make_sb3_env, plan.id)
        return ShapedRewards(make_batch(slots, **keywords), plan)
    keywords.pop("num_threads", None)
    make = trial.make if trial else functools.partial(gymnasium.make, plan.id)
    return ShapedRewards(DummyVecEnv([lambda: Monitor(make(**keywords))] * slots), plan)


def make_model(plan: Plan, env: VecEnv, saved: str | None = None) -> Any:
    """A new model, or the one in the file `saved`."""
    algorithm = pkgutil.resolve_name(CLASSES[plan.spec.algorithm])
    if saved:
        # Runs from before the env stacked its own frames have the bounds of `VecFrameStack`, which are out of order.
        bounds = {} if plan.spec.view == PIXELS else {"observation_space": env.observation_space}
        model = algorithm.load(saved, env=env, device="cpu", custom_objects=bounds)
    else:
        model = algorithm(env=env, seed=plan.seeds().learner, device="cpu", **_arguments(plan, env))
    if plan.recipe.get("training_frameskip"):  # or `evaluate` would advise scoring it with that of its env
        model.env_settings = {"frameskip": games.load(plan.id).settings["frameskip"].default, **plan.recipe["env"]}
    return model


def _arguments(plan: Plan, env: VecEnv) -> dict[str, Any]:
    recipe = plan.recipe
    policy, own = _policy(plan)
    keywords: dict[str, Any] = {
        "net_arch": recipe["net_arch"],
        "activation_fn": ACTIVATIONS[recipe["activation"]],
        "optimizer_kwargs": {"fused": True, "eps": 1e-5},  # one call for all tensors: small ones cost mostly overhead
    }
    if recipe.get("muon"):
        keywords["optimizer_class"], keywords["optimizer_kwargs"]["muon"] = MuonAndAdam, recipe["muon"]
    if plan.spec.view == PIXELS:
        sizes = {"layers": recipe["cnn"], "features": recipe["cnn_features"], "contrast": recipe.get("cnn_contrast", 0)}
        keywords.update(features_extractor_class=SmallCnn, features_extractor_kwargs=sizes)
    elif plan.spec.view == TOKENS:
        columns = env.get_attr("observation_names", 0)[0]
        places = [index for index, name in enumerate(columns) if name.partition("[")[0] in ("x", "y")]
        sizes = {"layers": recipe["token_layers"], "places": places}
        keywords.update(features_extractor_class=SetNetwork, features_extractor_kwargs=sizes)
    passed_on = {key: recipe[key] for key in (*PASSED_ON, *sb3_specs.ARGUMENTS[plan.spec.builds_on[0]])}
    return {"policy": policy, "policy_kwargs": keywords | own, **passed_on}


def _policy(plan: Plan) -> tuple[type | str, dict[str, object]]:
    """The policy's class, or Stable-Baselines3's name for it, and the keywords that only it takes."""
    learner = plan.spec.algorithm
    if plan.recipe["policy"] == "grid":
        return pkgutil.resolve_name(GRID_POLICIES[learner]), {}
    if plan.recipe["policy"] == "threshold":
        return ThresholdPolicy, {}
    if learner == "ppo-lstm":
        return pkgutil.resolve_name(f"{CONTRIB}:QuickLstmPolicy"), {"lstm_hidden_size": plan.recipe["lstm_size"]}
    if learner == "ppo-masked" and not all(usual := _open_at_first(plan)):
        return pkgutil.resolve_name(f"{CONTRIB}:RareActionsPolicy"), {"usual": usual}
    return "CnnPolicy" if plan.spec.view == PIXELS else "MlpPolicy", {}


def _open_at_first(plan: Plan) -> list[bool]:
    with contextlib.closing(VectorEnv(plan.id, 1, **plan.scoring_keywords)) as env:
        env.reset(seed=0)
        return env.action_masks()[0].tolist()
