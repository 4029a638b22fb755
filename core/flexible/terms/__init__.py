"""The columns of X for any houses, which fitting and pricing share. `design` joins them."""
