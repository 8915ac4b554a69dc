"""PPO in one file of JAX. The env is inside the compiled loop, and `vmap` trains all the seeds at once.

    pip install ".[jax]" optax
    JAX_PLATFORMS=cpu python examples/jax_ppo.py --env Flood-v0 --seeds 3
    raingym report runs/jax-ppo --baselines

The first run saves each seed's score and learning curve, and the report puts them beside the baselines.
"""

import argparse
import itertools
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

import raingym
import raingym.jax

HIDDEN, CLIP, VALUE_WEIGHT, MAX_GRADIENT = (64, 64), 0.2, 0.5, 0.5
CURVE_POINTS, CURVE_SEEDS = 5, raingym.VALIDATION_SEEDS[:16]  # the test seeds are played once, at the end

Layers = list[tuple[jax.Array, jax.Array]]


class Recipe(NamedTuple):
    """The defaults are those of `raingym train Raindrop-v0`."""

    steps: int = 3_000_000
    slots: int = 512
    horizon: int = 32
    minibatches: int = 8  # it must divide the horizon
    epochs: int = 2
    learning_rate: float = 8e-3  # it falls to 0 in a straight line
    gamma: float = 0.96
    gae_lambda: float = 0.8
    entropy_weight: float = 0.005
    reward_scale: float = 1.0


# The other quick recipes of `raingym train`, with as many steps as take up to about a CPU minute.
ONE_EPOCH = Recipe(horizon=16, epochs=1, learning_rate=5e-3, gamma=0.98, gae_lambda=0.9, reward_scale=0.3)
RECIPES = {
    "RaindropSurvival-v0": Recipe(12_000_000, slots=256, minibatches=4, entropy_weight=0.001),
    "RaindropStory-v0": Recipe(8_000_000, slots=256, horizon=64),
    "Flood-v0": ONE_EPOCH._replace(steps=15_000_000),
    "FloodStorm-v0": ONE_EPOCH._replace(steps=12_000_000),
    "Boomshine-v0": Recipe(2_500_000, 256, 16, 8, 1, 1e-2, 0.99, 0.95, entropy_weight=0.0, reward_scale=0.05),
}


class Networks(NamedTuple):
    actor: Layers
    critic: Layers

    def log_chances(self, observations: jax.Array, masks: jax.Array) -> jax.Array:
        return jax.nn.log_softmax(jnp.where(masks, forward(self.actor, observations), -1e9))

    def values(self, observations: jax.Array) -> jax.Array:
        return forward(self.critic, observations)[:, 0]

    def predict(self, observations: np.ndarray, action_masks: np.ndarray, **_: Any) -> tuple[np.ndarray, None]:
        """The best legal actions, as `raingym.evaluate` asks for them."""
        return np.asarray(jitted_log_chances(self, observations, action_masks)).argmax(-1), None


jitted_log_chances = jax.jit(Networks.log_chances)


def new_layers(key: jax.Array, sizes: Sequence[int], last_gain: float) -> Layers:
    gains, keys = [2**0.5] * len(HIDDEN) + [last_gain], jax.random.split(key, len(HIDDEN) + 1)
    return [
        (jax.nn.initializers.orthogonal(gain)(key, (inputs, outputs)), jnp.zeros(outputs))
        for gain, key, (inputs, outputs) in zip(gains, keys, itertools.pairwise(sizes), strict=True)
    ]


def forward(layers: Layers, x: jax.Array) -> jax.Array:
    for weights, biases in layers[:-1]:
        x = jax.nn.relu(x @ weights + biases)
    return x @ layers[-1][0] + layers[-1][1]


def chosen(log_chances: jax.Array, actions: jax.Array) -> jax.Array:
    return (log_chances * jax.nn.one_hot(actions, log_chances.shape[-1])).sum(-1)


def collect(env: raingym.jax.Env, recipe: Recipe, networks: Networks, games: tuple, key: jax.Array) -> tuple:
    """Play `horizon` steps in every slot. Return the games to go on from, and a batch of shape (horizon, slots)."""

    def step(games: tuple, given: tuple) -> tuple:
        (seen, states), (keys, noise) = games, given
        masks = jax.vmap(env.action_masks)(states)
        log_chances = networks.log_chances(seen, masks)
        actions = jnp.argmax(log_chances + noise, axis=-1)
        *games, rewards, terminated, _, _ = jax.vmap(env.step)(keys, states, actions)  # no policy nears the cap
        samples = seen, masks, actions, chosen(log_chances, actions)
        return tuple(games), (samples, (recipe.reward_scale * rewards, ~terminated, networks.values(seen)))

    def step_back(later: tuple, outcome: tuple) -> tuple:
        (advantage, next_value), (reward, goes_on, value) = later, outcome
        advantage = reward + recipe.gamma * goes_on * (next_value + recipe.gae_lambda * advantage) - value
        return (advantage, value), (advantage, advantage + value)

    env_key, action_key = jax.random.split(key)
    keys = jax.random.split(env_key, (recipe.horizon, recipe.slots))
    noise = jax.random.gumbel(action_key, (recipe.horizon, recipe.slots, env.num_actions))
    games, (samples, outcomes) = jax.lax.scan(step, games, (keys, noise))
    _, targets = jax.lax.scan(step_back, (jnp.zeros(recipe.slots), networks.values(games[0])), outcomes, reverse=True)
    return games, (*samples, *targets)


def loss(networks: Networks, recipe: Recipe, minibatch: tuple) -> jax.Array:
    seen, masks, actions, old_log_chances, advantages, returns = minibatch
    log_chances = networks.log_chances(seen, masks)
    ratio = jnp.exp(chosen(log_chances, actions) - old_log_chances)
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = jnp.minimum(ratio * advantages, ratio.clip(1 - CLIP, 1 + CLIP) * advantages).mean()
    entropy = -(jnp.exp(log_chances) * log_chances).sum(-1).mean()
    return VALUE_WEIGHT * jnp.square(networks.values(seen) - returns).mean() - gain - recipe.entropy_weight * entropy


def train(env_id: str, recipe: Recipe, seeds: Sequence[int]) -> Iterator[tuple[int, list[Networks]]]:
    """Yield the count of steps and each seed's networks: once all is compiled, and then CURVE_POINTS times."""
    env, _ = raingym.jax.make(env_id)
    updates = max(round(recipe.steps / (CURVE_POINTS * recipe.slots * recipe.horizon)), 1)  # for each point
    rate = optax.linear_schedule(recipe.learning_rate, 0, CURVE_POINTS * updates * recipe.epochs * recipe.minibatches)
    optimizer = optax.flatten(optax.chain(optax.clip_by_global_norm(MAX_GRADIENT), optax.adam(rate, eps=1e-5)))

    def start(seed: jax.Array) -> tuple:
        key, actor_key, critic_key, env_key = jax.random.split(jax.random.key(seed), 4)
        sizes = (len(env.observation_names), *HIDDEN)
        actor, critic = new_layers(actor_key, (*sizes, env.num_actions), 0.01), new_layers(critic_key, (*sizes, 1), 1)
        networks, games = Networks(actor, critic), jax.vmap(env.reset)(jax.random.split(env_key, recipe.slots))
        return networks, optimizer.init(networks), games, key

    def update(_: int, run: tuple) -> tuple:
        networks, moments, games, key = run
        key, play_key, order_key = jax.random.split(key, 3)
        games, batch = collect(env, recipe, networks, games, play_key)

        def learn(learner: tuple, times: jax.Array) -> tuple:
            """A minibatch is all the slots at a few random times. To shuffle single samples would be slower."""
            minibatch = tuple(each[times].reshape(-1, *each.shape[2:]) for each in batch)
            changes, moments = optimizer.update(jax.grad(loss)(learner[0], recipe, minibatch), learner[1])
            return (optax.apply_updates(learner[0], changes), moments), None

        order = jnp.tile(jnp.arange(recipe.horizon), (recipe.epochs, 1))
        order = jax.random.permutation(order_key, order, axis=1, independent=True)
        learner, _ = jax.lax.scan(learn, (networks, moments), order.reshape(recipe.epochs * recipe.minibatches, -1))
        return *learner, games, key

    # Not vmap: on few cores, the orthogonal initialiser's batched QR can deadlock jaxlib's thread pool.
    runs = jax.jit(lambda seeds: jax.lax.map(start, seeds))(np.array(seeds))
    advance = jax.jit(jax.vmap(lambda run: jax.lax.fori_loop(0, updates, update, run))).lower(runs).compile()
    for point in range(CURVE_POINTS + 1):
        runs = advance(runs) if point else runs
        stacked = jax.device_get(runs[0])
        each = [jax.tree.map(lambda weights, n=n: weights[n], stacked) for n in range(len(seeds))]
        yield point * updates * recipe.slots * recipe.horizon, each


def main() -> None:
    parser = argparse.ArgumentParser(description="Train PPO in JAX on a raingym id, and score it on the test seeds.")
    parser.add_argument("--env", default="Raindrop-v0")
    parser.add_argument("--steps", type=int, help="For each seed. The default is that of the id's recipe.")
    parser.add_argument("--seeds", type=int, default=3, help="How many runs to train at once.")
    parser.add_argument("--out", type=Path, default=Path("runs/jax-ppo"), help="The folder for the results file.")
    options = parser.parse_args()
    recipe, seeds, began = RECIPES.get(options.env, Recipe()), range(options.seeds), time.process_time()
    results, curves, resumed, spent = raingym.Results(), [[] for _ in seeds], began, []
    for steps, agents in train(options.env, recipe._replace(steps=options.steps or recipe.steps), seeds):
        spent.append(time.process_time() - resumed)
        scores = [raingym.evaluate(agent, options.env, seeds=CURVE_SEEDS).mean_return for agent in agents]
        seconds = (time.process_time() - began) / len(seeds)  # each run's share
        for curve, score in zip(curves, scores, strict=True):
            curve.append({"steps": steps, "mean_return": score, "cpu_seconds": seconds})
        print(f"{steps:>11,} steps: validation scores {np.round(scores, 1)}", flush=True)
        resumed = time.process_time()
    print(f"{spent[0]:.1f} CPU seconds to compile, then {steps * len(seeds) / sum(spent[1:]):,.0f} steps a CPU second")
    for seed, agent, curve in zip(seeds, agents, curves, strict=True):
        print(report := raingym.evaluate(agent, options.env))
        results.add("jax-ppo", report, seed=seed, curve=curve, steps=steps, cpu_seconds=seconds)
    results.save(options.out / f"{report.id}.json")


if __name__ == "__main__":
    main()
