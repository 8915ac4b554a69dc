"""RLlib's PPO on the vector env. RLlib pins gymnasium 1.2.2, so it needs an environment of its own:

python -m venv .venv-rllib && .venv-rllib/bin/pip install . "ray[rllib]" torch
RAY_USAGE_STATS_ENABLED=0 .venv-rllib/bin/python examples/rllib_ppo.py
"""

import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

ITERATIONS = 8


def env_class(runner):
    kind = type(runner.env.unwrapped)
    return f"{kind.__module__}.{kind.__name__}"


def main():
    config = (
        PPOConfig()
        # The prefix makes each worker import raingym. Ten-second games give every iteration some finished episodes.
        .environment("raingym:Raindrop-v0", env_config={"duration": 600, "goal": 5})
        .env_runners(num_env_runners=1, num_envs_per_env_runner=32, gym_env_vectorize_mode="vector_entry_point")
        .training(train_batch_size_per_learner=4800, minibatch_size=480, num_epochs=4, lr=3e-3, gamma=0.96, lambda_=0.8)
        .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[64, 64]))
        .debugging(seed=0)
    )
    ray.init(include_dashboard=False)
    algorithm = config.build_algo()
    print("The worker's env is", *algorithm.env_runner_group.foreach_env_runner(env_class, local_env_runner=False))
    for iteration in range(1, ITERATIONS + 1):
        score = algorithm.train()["env_runners"]["episode_return_mean"]
        print(f"iteration {iteration}: mean return {score:.2f}", flush=True)
    algorithm.stop()
    ray.shutdown()


if __name__ == "__main__":
    main()
