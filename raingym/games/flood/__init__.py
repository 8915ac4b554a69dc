"""Flood: collect treasure among growing puddles."""
