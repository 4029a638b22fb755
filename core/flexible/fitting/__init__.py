"""Choosing the terms and their penalties, and finding theta. It starts in `fit`."""
