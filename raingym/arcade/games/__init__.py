"""The effects, sounds and instructions of each game. None of this needs a window."""
