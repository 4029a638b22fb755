"""Immutable numbered versions of each model, and which one is live."""
