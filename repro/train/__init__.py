"""Training: one loop for both recipes."""
