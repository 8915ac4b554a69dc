"""Boomshine's scripted agents."""
