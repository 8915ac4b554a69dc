"""Training with Stable-Baselines3 on the native batch. The networks lie here, since saved models name their modules."""
