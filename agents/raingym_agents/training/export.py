"""From a trained policy to plain arrays."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.dqn.policies import DQNPolicy
from stable_baselines3.sac.policies import SACPolicy
from torch import nn

from raingym_agents.network import Network
from raingym_agents.training.networks import GridScores


def network_of(policy: Any) -> Network:
    """What a PPO, DQN or SAC `MlpPolicy` does with `deterministic=True`."""
    if policy.features_extractor_class is not FlattenExtractor:
        raise ValueError("Only an MlpPolicy can be turned into plain arrays")
    if isinstance(policy, ActorCriticPolicy):
        modules = [*policy.mlp_extractor.policy_net, policy.action_net]
        head = "clip" if isinstance(policy.action_space, spaces.Box) else "argmax"
    elif isinstance(policy, DQNPolicy):
        modules, head = [*policy.q_net.q_net], "argmax"
    elif isinstance(policy, SACPolicy):
        modules, head = [*policy.actor.latent_pi, policy.actor.mu], "tanh"
    else:
        raise ValueError(f"A {type(policy).__name__} cannot be turned into plain arrays")
    layers = [_arrays(module) for module in modules if isinstance(module, nn.Linear | GridScores)]
    return Network(layers, policy.activation_fn.__name__.lower(), head)


@torch.no_grad()
def _arrays(layer: nn.Linear | GridScores) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(layer, nn.Linear):
        return layer.weight.numpy().T.copy(), layer.bias.numpy().copy()
    biases = layer(torch.zeros(1, layer.in_features))[0]
    return (layer(torch.eye(layer.in_features)) - biases).numpy(), biases.numpy()
