"""Tracks: a budget of steps for each training run, and submissions that anyone can play again."""
