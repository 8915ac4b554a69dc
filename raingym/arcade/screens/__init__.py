"""The screens: the menu, its lists, and those that show a game."""
