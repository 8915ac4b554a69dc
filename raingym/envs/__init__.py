"""The Gymnasium and Stable-Baselines3 faces of a batch: one thin class each, for every game."""
