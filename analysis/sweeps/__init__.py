"""A grid of runs, with the uncertainty of each comparison."""
