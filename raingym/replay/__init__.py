"""Replays: record an episode, verify it, watch it, and turn it into a video or a dataset."""
