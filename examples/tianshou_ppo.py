"""Tianshou's PPO on the vector env.

    pip install tianshou
    python examples/tianshou_ppo.py --steps 200000

Tianshou has a vector interface of its own, so `TianshouBatch` stands between the two.
"""

import argparse
from collections.abc import Callable

import gymnasium as gym
import numpy as np
import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.utils.net.common import Net
from tianshou.utils.net.discrete import DiscreteActor, DiscreteCritic
from tianshou.utils.torch_utils import policy_within_training_step

import raingym

SLOTS, HORIZON = 256, 32


class TianshouBatch:
    """The vector env as Tianshou's `Collector` wants it, for `collect(n_step=...)`."""

    is_async = False

    def __init__(self, env_id: str, slots: int, **keywords: object) -> None:
        self.batch = gym.make_vec(env_id, slots, autoreset_mode="Disabled", **keywords)
        self.action_space, self.close = self.batch.single_action_space, self.batch.close

    def __len__(self) -> int:
        return self.batch.num_envs

    def reset(self, env_id: np.ndarray | None = None, seed: int | None = None) -> tuple:
        """Reset the slots whose indices are in `env_id`, or all of them."""
        slots = np.arange(len(self)) if env_id is None else env_id
        mask = np.isin(np.arange(len(self)), slots)
        observations, _ = self.batch.reset(seed=seed, options={"reset_mask": mask})
        return observations[slots], np.full(len(slots), {})

    def step(self, actions: np.ndarray, env_id: np.ndarray) -> tuple:
        if len(env_id) != len(self):
            raise ValueError("The batch steps all its slots together, so collect by n_step and not by n_episode")
        *results, _ = self.batch.step(actions)
        return *results, np.full(len(self), {})  # Tianshou would unpack each slot's info in Python, which is slow


def train(env_id: str, steps: int, seed: int = 0) -> Callable:
    """Return the trained policy, which maps a batch of observations to their best actions."""
    torch.manual_seed(seed)
    np.random.seed(seed)  # Tianshou shuffles with NumPy's global generator
    envs = TianshouBatch(env_id, SLOTS)
    sizes = {"state_shape": envs.batch.single_observation_space.shape, "hidden_sizes": [64, 64]}
    actor = DiscreteActor(preprocess_net=Net(**sizes), action_shape=int(envs.action_space.n), softmax_output=False)
    ppo = PPO(
        policy=DiscreteActorPolicy(actor=actor, action_space=envs.action_space),
        critic=DiscreteCritic(preprocess_net=Net(**sizes)),
        optim=AdamOptimizerFactory(lr=5e-3),
        gamma=0.96,
        gae_lambda=0.8,
        ent_coef=0.005,
        max_grad_norm=0.5,
        max_batchsize=SLOTS * HORIZON,
    )
    collector = Collector(ppo, envs, VectorReplayBuffer(SLOTS * HORIZON, SLOTS))
    collector.reset(gym_reset_kwargs={"seed": seed * SLOTS})
    for count in range(1, max(steps // (SLOTS * HORIZON), 1) + 1):
        with policy_within_training_step(ppo.policy):
            collector.collect(n_step=SLOTS * HORIZON)
            ppo.update(collector.buffer, batch_size=1024, repeat=2)
        print(f"{count * SLOTS * HORIZON:>11,} steps: reward {collector.buffer.rew.mean():.4f} a step", flush=True)
        collector.reset_buffer(keep_statistics=True)
    envs.close()
    return lambda seen: actor(seen)[0].argmax(1).numpy()


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Train Tianshou's PPO on a raingym id, and score it on the test seeds."
    )
    parser.add_argument("--env", default="Raindrop-v0")
    parser.add_argument("--steps", type=int, default=200_000)
    options = parser.parse_args()
    torch.set_num_threads(1)  # a network this small is fastest on one
    print(raingym.evaluate(train(options.env, options.steps), options.env, batched=True))


if __name__ == "__main__":
    main()
