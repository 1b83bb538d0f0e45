"""What the rules know of axes: the batch, merges, and pairings of every item with every other."""
