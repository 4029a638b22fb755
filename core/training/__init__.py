"""From sales to a model that has been fitted, tried on unseen sales and described."""
