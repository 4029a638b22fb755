"""The flexible model: log price = X·theta, with the columns of X learned from the sales."""
