"""Matches, the ways to play a series of them, opponents, and what is saved."""
