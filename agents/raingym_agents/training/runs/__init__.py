"""Carrying out a plan: building the model, training it, and the files that a run leaves."""
