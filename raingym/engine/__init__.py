"""What all games share: the batch of slots, the compiled loop, random numbers, compilation. Knows no game."""
