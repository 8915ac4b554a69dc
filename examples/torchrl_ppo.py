"""TorchRL's PPO on the vector env.

    pip install torchrl
    python examples/torchrl_ppo.py --steps 200000

Make the batch yourself and give it to `GymWrapper`. TorchRL's `GymEnv(id)` would force `frameskip=1` on the game.
"""

import argparse
from collections.abc import Callable

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import raingym

SLOTS, HORIZON, EPOCHS, MINIBATCHES = 256, 32, 2, 8


def train(env_id: str, steps: int, seed: int = 0) -> Callable:
    """Return the trained policy, which maps a batch of observations to their best actions."""
    torch.manual_seed(seed)
    batch = gym.make_vec(env_id, SLOTS, autoreset_mode="Disabled")  # TorchRL resets the ended slots itself
    env = GymWrapper(batch, categorical_action_encoding=True)
    env.set_seed(seed * SLOTS)

    features, sizes = len(batch.observation_names), {"num_cells": [64, 64], "activation_class": nn.ReLU}
    logits = MLP(features, len(batch.action_names), **sizes)
    actor = ProbabilisticActor(
        TensorDictModule(logits, in_keys=["observation"], out_keys=["logits"]),
        in_keys=["logits"],
        distribution_class=torch.distributions.Categorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(features, 1, **sizes), in_keys=["observation"])
    advantage = GAE(gamma=0.96, lmbda=0.8, value_network=critic, average_gae=True)
    loss = ClipPPOLoss(actor, critic, entropy_coeff=0.005, critic_coeff=0.5)
    optimizer = torch.optim.Adam(loss.parameters(), lr=5e-3)

    size = SLOTS * HORIZON
    total = max(steps // size, 1) * size
    collector = Collector(env, actor, frames_per_batch=size, total_frames=total, auto_register_policy_transforms=False)
    for count, rollout in enumerate(collector, 1):
        with torch.no_grad():
            transitions = advantage(rollout).reshape(-1)
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(transitions)).chunk(MINIBATCHES):
                parts = loss(transitions[rows])
                optimizer.zero_grad()
                (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
                nn.utils.clip_grad_norm_(loss.parameters(), 0.5)
                optimizer.step()
        print(f"{count * size:>11,} steps: reward {rollout['next', 'reward'].mean():.4f} a step", flush=True)
    collector.shutdown()
    return lambda seen: logits(torch.from_numpy(seen)).argmax(1).numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description="Train TorchRL's PPO on a raingym id, and score it on the test seeds.")
    parser.add_argument("--env", default="Raindrop-v0")
    parser.add_argument("--steps", type=int, default=200_000)
    options = parser.parse_args()
    torch.set_num_threads(1)  # a network this small is fastest on one
    print(raingym.evaluate(train(options.env, options.steps), options.env, batched=True))


if __name__ == "__main__":
    main()
