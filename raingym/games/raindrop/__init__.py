"""Raindrop: steer a catcher under falling drops."""
