"""Plots of a model. Only the process that `gallery` starts ever imports matplotlib."""
