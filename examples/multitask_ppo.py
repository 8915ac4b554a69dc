"""One token policy for the five ids of the `core` suite, trained by PPO on a mixed batch.

    python examples/multitask_ppo.py --seed 0
    raingym report runs/multitask --suite core --baselines

The policy is never told which game it is in. `info["task"]` serves only to give each game's advantages the same scale.
"""

import argparse
import math
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import raingym
from raingym_agents.training.networks import SetNetwork

NAME, IDS, VIEW = "ppo-multitask", raingym.SUITES["core"], {"obs_type": "tokens", "max_tokens": 16}
GAMMA, LAMBDA, CLIP, ENTROPY_WEIGHT, VALUE_WEIGHT, MAX_GRADIENT = 0.96, 0.8, 0.2, 0.01, 0.5, 0.5
LEARNING_RATE, SLOTS_AN_ID, HORIZON, MINIBATCHES = 5e-3, 64, 16, 8
CURVE_POINTS, CURVE_SEEDS = 5, raingym.VALIDATION_SEEDS[:16]  # the test seeds are played once, at the end
GRID, SPREAD = 16, 0.08  # the cells a side that can be clicked, and the share of the field over which a token votes


class Policy(nn.Module):
    """A set network scores the moves and purchases. For the clicks, each token also votes for the cells around it."""

    def __init__(self, envs: gym.vector.VectorEnv) -> None:
        super().__init__()
        self.places = [envs.observation_names.index(name) for name in ("x", "y")]
        self.first_click = envs.action_names.index("click_0_0")
        tokens = SetNetwork(envs.single_observation_space, [32, 32], self.places)
        self.body = nn.Sequential(tokens, nn.Linear(tokens.features_dim, 64), nn.ReLU())
        self.actor, self.critic = nn.Linear(64, self.first_click + 1), nn.Linear(64, 1)
        self.votes = nn.Linear(len(envs.observation_names), 3, bias=False)  # a vote's weight, and its offset
        for weights in (*self.actor.parameters(), self.votes.weight):
            nn.init.zeros_(weights)

    def forward(self, tokens: torch.Tensor, legal: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Each action's log-probability, and the value."""
        features, can_click = self.body(tokens), legal[:, self.first_click]
        scores, things = self.actor(features), tokens[can_click, 1:]
        weights, offsets = self.votes(things).split([1, 2], dim=2)
        distances = (things[..., self.places] + offsets / 4)[..., None] - (torch.arange(GRID) + 0.5) / GRID + 0.5
        columns, rows = torch.exp(-(distances / SPREAD).square().clamp(max=40) / 2).unbind(2)
        clicks = torch.zeros(len(tokens), GRID**2).index_put((can_click,), ((weights * rows).mT @ columns).flatten(1))
        clicks = clicks + scores[:, -1:] - math.log(10 * GRID**2)  # at first, it clicks on one step in eleven
        logits = torch.cat([scores[:, :-1], clicks], dim=1).masked_fill(~legal, -50)
        return logits.log_softmax(1), self.critic(features).squeeze(1)

    @torch.no_grad()
    def predict(self, observation: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        """For `evaluate`. It samples, since the likeliest single action is nearly always to wait for a better click."""
        return sample(self(torch.from_numpy(observation), torch.from_numpy(action_masks))[0]).numpy()


def sample(log_chances: torch.Tensor) -> torch.Tensor:
    totals = log_chances.exp().cumsum(1)
    return torch.searchsorted(totals, torch.rand(len(totals), 1) * totals[:, -1:]).squeeze(1)


@torch.no_grad()
def collect(envs: gym.vector.VectorEnv, policy: Policy, seen: tuple) -> tuple[list[torch.Tensor], tuple]:
    """Play HORIZON steps in every slot. Return the batch, and the tokens and masks to go on from."""
    steps = []
    for _ in range(HORIZON):
        log_chances, values = policy(*seen)
        actions = sample(log_chances)
        tokens, rewards, terminated, _, info = envs.step(actions)  # no id truncates its episodes
        outcome = torch.from_numpy(rewards).float(), torch.from_numpy(~terminated)
        steps.append((*seen, actions, log_chances.gather(1, actions[:, None]).squeeze(1), values, *outcome))
        seen = torch.from_numpy(tokens), torch.from_numpy(info["action_mask"])

    *played, values, rewards, goes_on = map(torch.stack, zip(*steps, strict=True))
    advantages, advantage, next_value = torch.zeros_like(rewards), 0, policy(*seen)[1]
    for t in reversed(range(HORIZON)):
        advantage = rewards[t] + GAMMA * goes_on[t] * (next_value + LAMBDA * advantage) - values[t]
        advantages[t], next_value = advantage, values[t]
    returns = advantages + values
    for task in range(len(IDS)):
        own = advantages[:, info["task"] == task]
        advantages[:, info["task"] == task] = (own - own.mean()) / (own.std() + 1e-8)
    return [each.flatten(0, 1) for each in (*played, advantages, returns)], seen


def learn(batch: list[torch.Tensor], policy: Policy, optimizer: torch.optim.Optimizer) -> None:
    for rows in torch.randperm(len(batch[0])).chunk(MINIBATCHES):
        tokens, legal, actions, before, advantages, returns = (each[rows] for each in batch)
        log_chances, values = policy(tokens, legal)
        ratio = (log_chances.gather(1, actions[:, None]).squeeze(1) - before).exp()
        gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
        entropy = -(log_chances.exp() * log_chances).sum(1).mean()
        optimizer.zero_grad()
        (VALUE_WEIGHT * nn.functional.smooth_l1_loss(values, returns) - gain - ENTROPY_WEIGHT * entropy).backward()
        nn.utils.clip_grad_norm_(policy.parameters(), MAX_GRADIENT)
        optimizer.step()


def score(policy: Policy, env_id: str, **options: object) -> raingym.Report:
    return raingym.evaluate(policy, env_id, shared_spaces=True, **VIEW, **options)


def train(steps: int, seed: int) -> tuple[Policy, dict[str, list]]:
    """Return the policy, and a learning curve for each id. Steps are counted over all the ids."""
    torch.manual_seed(seed)
    envs = raingym.make_mixed(dict.fromkeys(IDS, SLOTS_AN_ID), autoreset_mode="SameStep", **VIEW)
    policy, curves = Policy(envs), {env_id: [] for env_id in IDS}
    optimizer = torch.optim.Adam(policy.parameters(), eps=1e-5, fused=True)
    tokens, info = envs.reset(seed=seed * envs.num_envs)  # slot i gets this + i, so runs share no stream
    seen = torch.from_numpy(tokens), torch.from_numpy(info["action_mask"])
    updates = max(steps // (envs.num_envs * HORIZON), 1)
    for update in range(updates):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / updates)
        batch, seen = collect(envs, policy, seen)
        learn(batch, policy, optimizer)
        if update * CURVE_POINTS // updates < (update + 1) * CURVE_POINTS // updates:
            done = (update + 1) * envs.num_envs * HORIZON
            for env_id, curve in curves.items():
                curve.append((done, score(policy, env_id, seeds=CURVE_SEEDS).mean_return))
            print(f"{done:>11,} steps:", *(f"{name} {curve[-1][1]:.1f}" for name, curve in curves.items()), flush=True)
    envs.close()
    return policy, curves


def main() -> None:
    parser = argparse.ArgumentParser(description="Train one policy on the core suite, and score it on the test seeds.")
    parser.add_argument("--steps", type=int, default=8_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("runs/multitask"), help="The folder for the results file.")
    options = parser.parse_args()
    torch.set_num_threads(1)  # a network this small is fastest on one
    results, began = raingym.Results(), time.process_time()
    policy, curves = train(options.steps, options.seed)
    seconds = time.process_time() - began
    for env_id, curve in curves.items():
        print(report := score(policy, env_id))
        results.add(NAME, report, seed=options.seed, curve=curve, steps=curve[-1][0], cpu_seconds=seconds)
    results.save(options.out / f"{NAME}-{options.seed}.json")


if __name__ == "__main__":
    main()
