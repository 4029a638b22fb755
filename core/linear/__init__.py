"""Ordinary least squares on the price: one coefficient per number and per level."""
