"""All that knows the models and files of Stable-Baselines3 and rl-zoo3. Importing it loads neither."""
