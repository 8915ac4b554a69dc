"""What to train: the algorithms, the recipe files, their keys, and the plan for one run that they come to."""
