"""Rejax's PPO, scored under the protocol. Rejax needs gymnax, which pins older libraries, so give it an environment:

python -m venv .venv-rejax && .venv-rejax/bin/pip install ".[jax]" rejax
JAX_PLATFORMS=cpu .venv-rejax/bin/python examples/rejax_ppo.py
"""

import argparse
import itertools

import jax
import rejax

import raingym
import raingym.jax


def train(env_id: str, steps: int, seed: int = 0, **settings: object) -> raingym.Report:
    env, params = raingym.jax.make(env_id, **settings)
    algorithm = rejax.PPO.create(
        env=raingym.jax.five_values(env),  # Rejax takes one `done`
        env_params=params,
        total_timesteps=steps,
        eval_freq=steps,
        skip_initial_evaluation=True,
        num_envs=256,
        num_steps=32,
        num_epochs=2,
        num_minibatches=8,
        learning_rate=3e-3,
        gamma=0.96,
        gae_lambda=0.8,
    )
    trained, _ = jax.jit(algorithm.train)(jax.random.key(seed))
    act, counts = jax.vmap(algorithm.make_act(trained)), itertools.count()

    @jax.jit
    def sample(observations: jax.Array, count: int) -> jax.Array:
        return act(observations, jax.random.split(jax.random.key(count), len(observations)))

    return raingym.evaluate(lambda seen: sample(seen, next(counts)), env_id, batched=True, **settings)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train Rejax's PPO on a raingym id, and score it on the test seeds.")
    parser.add_argument("--env", default="Raindrop-v0")
    parser.add_argument("--steps", type=int, default=1_000_000)
    options = parser.parse_args()
    print(train(options.env, options.steps))
