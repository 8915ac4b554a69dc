"""Flood's scripted agents."""
