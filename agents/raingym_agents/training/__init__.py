"""Training with Stable-Baselines3 on the native batch: recipes, runs and their logs."""
