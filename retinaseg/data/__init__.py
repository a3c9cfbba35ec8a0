"""Datasets, their splits, and the patches drawn from them."""
