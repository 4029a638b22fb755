"""What each column means: learned from the sales, saved with theta, replayed on houses."""
