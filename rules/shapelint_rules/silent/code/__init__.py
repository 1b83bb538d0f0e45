"""What the rules know of the user's own lines and statements."""
