"""A trained model with all that is saved beside theta. It starts in `trained`."""
