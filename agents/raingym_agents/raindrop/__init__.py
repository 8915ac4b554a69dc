"""Raindrop's scripted agents."""
