"""What to train: the recipe files, and the plan for one run that they come to."""
