"""What the rules know of weights and training state: what is shared, read, idle or lost."""
