"""PPO in one file, for people who write their own training loop.

    python examples/ppo.py --env Raindrop-v0 --steps 2000000 --seed 0
    raingym report runs/my-ppo --baselines

Each run saves its score and its learning curve in a file of its own, and the second command makes one report of them.
To enter a track, train on each of its ids with each of its seeds. That goes on where it stopped, if it is run again:

    python examples/ppo.py --track core-1M
    raingym verify runs/my-ppo/core-1M

With autoreset_mode="SameStep" every step is a real transition, so nothing has to be masked out of the batch. The price
is that an ended slot's observation already belongs to its next episode: the last one is in `info["final_obs"]`.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import raingym

GAMMA, LAMBDA = 0.97, 0.9
CLIP, ENTROPY_WEIGHT, VALUE_WEIGHT, MAX_GRADIENT = 0.2, 0.01, 0.5, 0.5
LEARNING_RATE, EPOCHS, MINIBATCHES, HORIZON = 2e-3, 4, 8, 64
SLOTS = 256
CURVE_POINTS, CURVE_SEEDS = 10, raingym.VALIDATION_SEEDS[:32]  # the test seeds are played once, at the end


def network(inputs: int, outputs: int, gain: float) -> nn.Sequential:
    layers = [nn.Linear(inputs, 64), nn.Linear(64, 64), nn.Linear(64, outputs)]
    for layer, scale in zip(layers, (2**0.5, 2**0.5, gain), strict=True):
        nn.init.orthogonal_(layer.weight, scale)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(layers[0], nn.Tanh(), layers[1], nn.Tanh(), layers[2])


@torch.no_grad()
def collect(envs: gym.vector.VectorEnv, seen: torch.Tensor, actor: nn.Module, critic: nn.Module) -> tuple:
    """Play HORIZON steps in every slot. Return the batch, the observations to go on from, and final scores."""
    steps, scores = [], []
    for _ in range(HORIZON):
        policy = Categorical(logits=actor(seen))
        actions = policy.sample()
        observations, rewards, terminated, truncated, info = envs.step(actions)
        if (cut := truncated & ~terminated).any():  # the game would have gone on, so its future still counts
            rewards[cut] += GAMMA * critic(torch.from_numpy(np.stack(info["final_obs"][cut]))).squeeze(1).numpy()
        if (ended := terminated | truncated).any():
            scores += info["final_info"]["score"][ended].tolist()
        outcome = torch.from_numpy(rewards).float(), torch.from_numpy(~ended)
        steps.append((seen, actions, policy.log_prob(actions), critic(seen).squeeze(1), *outcome))
        seen = torch.from_numpy(observations)

    states, actions, log_chances, values, rewards, goes_on = map(torch.stack, zip(*steps, strict=True))
    advantages, advantage, next_value = torch.zeros_like(rewards), 0, critic(seen).squeeze(1)
    for t in reversed(range(HORIZON)):
        surprise = rewards[t] + GAMMA * goes_on[t] * next_value - values[t]
        advantages[t] = advantage = surprise + GAMMA * LAMBDA * goes_on[t] * advantage
        next_value = values[t]
    batch = [each.flatten(0, 1) for each in (states, actions, log_chances, advantages, advantages + values)]
    return batch, seen, scores


def learn(batch: list[torch.Tensor], actor: nn.Module, critic: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(batch[0])).chunk(MINIBATCHES):
            states, actions, log_chances, advantages, returns = (each[rows] for each in batch)
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            policy = Categorical(logits=actor(states))
            ratio = (policy.log_prob(actions) - log_chances).exp()
            gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
            value_loss = (critic(states).squeeze(1) - returns).square().mean()
            optimizer.zero_grad()
            (VALUE_WEIGHT * value_loss - gain - ENTROPY_WEIGHT * policy.entropy().mean()).backward()
            nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], MAX_GRADIENT)
            optimizer.step()


def policy_of(actor: nn.Module) -> Callable[[np.ndarray], np.ndarray]:
    return lambda seen: actor(torch.from_numpy(seen)).argmax(1).numpy()


def train(envs: gym.vector.VectorEnv, steps: int, seed: int, check: Callable[[int, nn.Module], object]) -> nn.Module:
    """Return the trained actor, which maps observations to a logit for each action. `check` makes the curve."""
    torch.manual_seed(seed)
    features, slots = len(envs.observation_names), envs.num_envs
    actor, critic = network(features, len(envs.action_names), 0.01), network(features, 1, 1.0)
    optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], eps=1e-5)
    seen = torch.from_numpy(envs.reset(seed=seed * slots)[0])  # slot i gets this + i, so runs share no stream
    updates = max(steps // (slots * HORIZON), 1)  # rounded down, to stay within a budget
    for update in range(updates):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / updates)
        batch, seen, scores = collect(envs, seen, actor, critic)
        learn(batch, actor, critic, optimizer)
        done = (update + 1) * slots * HORIZON
        if update * CURVE_POINTS // updates < (update + 1) * CURVE_POINTS // updates:
            check(done, actor)
        if scores:
            print(f"{done:>11,} steps: mean score {np.mean(scores):.1f}", flush=True)
    envs.close()
    return actor


def run_freely(env_id: str, steps: int, seed: int) -> raingym.Results:
    results, curve = raingym.Results(), []

    def check(done: int, actor: nn.Module) -> None:
        curve.append((done, raingym.evaluate(policy_of(actor), env_id, batched=True, seeds=CURVE_SEEDS).mean_return))

    actor = train(gym.make_vec(env_id, SLOTS, autoreset_mode="SameStep"), steps, seed, check)
    print(report := raingym.evaluate(policy_of(actor), env_id, batched=True))
    results.add("my-ppo", report, seed=seed, curve=curve, steps=curve[-1][0])
    return results


def run_on_track(trial: raingym.Trial) -> raingym.Results:
    """The trial counts the steps, keeps the curve, and stores the test episodes for `raingym verify`."""
    envs = trial.make_vec(SLOTS, autoreset_mode="SameStep")
    actor = train(envs, trial.steps_left, trial.seed, lambda _, actor: trial.check(policy_of(actor), batched=True))
    return trial.finish("my-ppo", policy_of(actor), batched=True, config={"learning_rate": LEARNING_RATE})


def main() -> None:
    parser = argparse.ArgumentParser(description="Train PPO on a raingym id or track, and score it on the test seeds.")
    parser.add_argument("--env", help="By default, Raindrop-v0, or each id of the track.")
    parser.add_argument("--seed", type=int, help="By default, 0, or each seed of the track.")
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--steps", type=int, default=2_000_000)
    budget.add_argument("--track", choices=raingym.TRACKS)
    parser.add_argument("--out", type=Path, default=Path("runs/my-ppo"), help="The folder for the results files.")
    options = parser.parse_args()
    torch.set_num_threads(1)  # a network this small is fastest on one
    if not options.track:
        env_id, seed = options.env or "Raindrop-v0", options.seed or 0
        results = run_freely(env_id, options.steps, seed)
        return results.save(options.out / f"{results.runs[0]['id']}-{seed}.json")
    track = raingym.TRACKS[options.track]
    for env_id in [options.env] if options.env else track.ids:
        for seed in track.seeds if options.seed is None else [options.seed]:
            trial = track.start(env_id, seed)
            if not (path := options.out / track.name / f"{trial.id}-{seed}.json").exists():
                print(trial)
                run_on_track(trial).save(path)


if __name__ == "__main__":
    main()
