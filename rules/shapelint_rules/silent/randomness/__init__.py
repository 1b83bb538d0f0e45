"""What the rules know of random keys and the draws from them."""
