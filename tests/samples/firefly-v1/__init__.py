"""Firefly: net it as often as you can."""
