"""Entity tables made visible: as pixels by compiled code, as pictures and windows by pygame. Knows no game."""
