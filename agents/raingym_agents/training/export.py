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

from raingym.policies.network import Network
from raingym_agents.training.networks import GridScores
from raingym_agents.training.threshold import Ramps, RingScores, ThresholdPolicy

LINEAR = nn.Linear | GridScores | Ramps | RingScores


def network_of(policy: Any, gates: tuple[int | None, ...] = ()) -> Network:
    """What a PPO, DQN or SAC `MlpPolicy` does with `deterministic=True`. A `RareActionsPolicy` needs the `gates`."""
    if policy.features_extractor_class is not FlattenExtractor:
        raise ValueError("Only an MlpPolicy can be turned into plain arrays")
    if gates:
        return Network(_with_inputs(policy), "relu", "argmax", gates)
    if isinstance(policy, ThresholdPolicy):
        actor: Any = policy.mlp_extractor
        return Network([_arrays(actor.ramps), _arrays(actor.scores)], "relu", "argmax")
    if isinstance(policy, ActorCriticPolicy):
        modules = [*policy.mlp_extractor.policy_net, policy.action_net]
        head = "clip" if isinstance(policy.action_space, spaces.Box) else "argmax"
    elif isinstance(policy, DQNPolicy):
        modules, head = [*policy.q_net.q_net], "argmax"
    elif isinstance(policy, SACPolicy):
        modules, head = [*policy.actor.latent_pi, policy.actor.mu], "tanh"
    else:
        raise ValueError(f"A {type(policy).__name__} cannot be turned into plain arrays")
    layers = [_arrays(module) for module in modules if isinstance(module, LINEAR)]
    return Network(layers, policy.activation_fn.__name__.lower(), head)


def _with_inputs(policy: Any) -> list[tuple[np.ndarray, np.ndarray]]:
    """The layers of a `RareActionsPolicy`. Each hidden one gains a unit for each input, to pass it on."""
    if policy.activation_fn is not nn.ReLU or not policy.net_arch:
        raise ValueError(
            'Only a masked policy with hidden layers and activation="relu" can be turned into plain arrays'
        )
    count, usual = policy.features_dim, policy.action_net.usual.numpy()
    layers: list[tuple[np.ndarray, np.ndarray]] = []
    for weights, biases in (_arrays(each) for each in policy.mlp_extractor.policy_net if isinstance(each, nn.Linear)):
        wider = np.pad(weights, ((0, count * bool(layers)), (0, count)))
        wider[-count:, -count:] = np.eye(count)
        layers.append((wider, np.pad(biases, (0, count))))
    scores, rare = _arrays(policy.action_net.scores), _arrays(policy.action_net.rare)
    return [*layers, (np.vstack([scores[0] * usual, rare[0] * ~usual]), np.where(usual, scores[1], rare[1]))]


@torch.no_grad()
def _arrays(layer: LINEAR) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(layer, nn.Linear):
        return layer.weight.numpy().T.copy(), layer.bias.numpy().copy()
    biases = layer(torch.zeros(1, layer.in_features))[0]
    return (layer(torch.eye(layer.in_features)) - biases).numpy(), biases.numpy()
