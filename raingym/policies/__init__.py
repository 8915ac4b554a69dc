"""The one way to call any agent, all that reads Stable-Baselines3's files, and the NumPy network."""
