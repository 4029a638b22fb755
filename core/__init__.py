"""Sales in, a fitted model out; a model and houses in, prices out."""
