"""The ranges that episode seeds lie in."""

TRAINING_SEEDS = (0, 2**52)  # test seeds start where these stop
MAX_EPISODE_SEED = 2**63 - 1
FROM_STREAM = -1  # in place of an episode seed: take the next from the slot's stream
