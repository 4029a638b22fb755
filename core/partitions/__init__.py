"""Rows in pieces. A fit asks only for sums over them, so they may lie anywhere."""
