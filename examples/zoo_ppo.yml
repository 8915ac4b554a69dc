# PPO for rl-zoo3, for every id:
#
#   python -m rl_zoo3.train --algo ppo --gym-packages raingym --env Raindrop-v0 --conf-file examples/zoo_ppo.yml
#
# The zoo steps single envs one at a time, so these use few. They are starting points, and have not been tuned.

Raindrop-v0: &raindrop
  policy: MlpPolicy
  n_timesteps: !!float 2e6
  n_envs: 32
  n_steps: 256
  batch_size: 1024
  n_epochs: 4
  learning_rate: lin_2e-3
  gamma: 0.97
  gae_lambda: 0.9
  ent_coef: 0.01

RaindropSurvival-v0: *raindrop

RaindropStory-v0: *raindrop

RaindropNight-v0: *raindrop

Flood-v0: &flood
  <<: *raindrop
  n_timesteps: !!float 5e6
  gamma: 0.99

FloodStorm-v0: *flood

FloodNight-v0: *flood

# Warning: a dense network is slow to learn where to click, and may stay at random's level.
# `raingym train Boomshine-v0` has a policy that suits the game.
Boomshine-v0: &boomshine
  <<: *raindrop
  n_steps: 64
  batch_size: 512
  learning_rate: lin_1e-3
  policy_kwargs: dict(net_arch=[256])

BoomshineClassic-v0: *boomshine
