"""Fitting a scenario, the twin, to a measured survey."""
