"""Tree search with mctx, in which the game itself is the model, beside the same policy without search.

    pip install ".[jax]" optax mctx
    JAX_PLATFORMS=cpu python examples/mctx_search.py --env Flood-v0

A short run of jax_ppo.py gives the search its priors and its values. A state holds the game's true future, so each
search starts from a reseeded copy. It still knows the rules and the whole state, which a learner is not told.
"""

import argparse
import functools
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import jax_ppo
import mctx
import numpy as np

import raingym
import raingym.jax
from raingym.jax import Env, EnvState


def search(
    env: Env, recipe: jax_ppo.Recipe, networks: jax_ppo.Networks, simulations: int, key: jax.Array, states: EnvState
) -> jax.Array:
    """An action for each of a batch of games. With no simulations, it is the policy's own."""
    seen, masks = jax.vmap(env.get_obs)(states), jax.vmap(env.action_masks)(states)
    priors = networks.log_chances(seen, masks)
    if not simulations:
        return priors.argmax(-1)

    def expand(_: None, key: jax.Array, actions: jax.Array, states: EnvState) -> tuple:
        seen, states, rewards, terminated, _, _ = jax.vmap(env.step, (None, 0, 0))(key, states, actions)
        discounts = recipe.gamma * ~terminated  # after an ending, the state is another episode's and must not count
        logits = networks.log_chances(seen, jax.vmap(env.action_masks)(states))
        return mctx.RecurrentFnOutput(
            reward=recipe.reward_scale * rewards, discount=discounts, prior_logits=logits, value=networks.values(seen)
        ), states

    future_key, search_key = jax.random.split(key)
    futures = jax.vmap(env.reseed)(jax.random.split(future_key, len(seen)), states)
    root = mctx.RootFnOutput(prior_logits=priors, value=networks.values(seen), embedding=futures)
    return mctx.gumbel_muzero_policy(None, search_key, root, expand, simulations, ~masks, gumbel_scale=0.0).action


def play(env: Env, choose: Callable[[jax.Array, EnvState], jax.Array], episode_seeds: Sequence[int]) -> np.ndarray:
    """The score of each of these episodes. They come from the simulator, since no key chooses a test episode."""

    def step(carried: tuple) -> tuple:
        key, states, scores, running = carried
        key, choice_key = jax.random.split(key)
        actions = choose(choice_key, states)
        _, states, rewards, terminated, truncated, _ = jax.vmap(env.step, (None, 0, 0))(key, states, actions)
        return key, states, scores + rewards * running, running & ~terminated & ~truncated

    rows, count = raingym.Simulator(env.name).reset(episode_seeds)[0], len(episode_seeds)
    start = jax.random.key(0), EnvState(rows, np.zeros(count, np.int32)), jnp.zeros(count), jnp.ones(count, bool)
    return np.asarray(jax.lax.while_loop(lambda carried: carried[3].any(), step, start)[2])


def main() -> None:
    parser = argparse.ArgumentParser(description="Score a policy on the test seeds, with and without tree search.")
    parser.add_argument("--env", default="Flood-v0")
    parser.add_argument("--steps", type=int, default=4_000_000, help="Of training.")
    parser.add_argument("--simulations", type=int, default=16, help="For each move.")
    parser.add_argument("--episodes", type=int, default=100)
    options = parser.parse_args()
    recipe = jax_ppo.RECIPES.get(options.env, jax_ppo.Recipe())._replace(steps=options.steps)
    *_, (_, [networks]) = jax_ppo.train(options.env, recipe, seeds=[0])
    env, _ = raingym.jax.make(options.env)
    for simulations in (0, options.simulations):
        choose = functools.partial(search, env, recipe, networks, simulations)
        scores = play(env, choose, raingym.TEST_SEEDS[: options.episodes])
        error = scores.std(ddof=1) / len(scores) ** 0.5
        print(f"{simulations} simulations: mean score {scores.mean():.1f}, standard error {error:.1f}", flush=True)


if __name__ == "__main__":
    main()
