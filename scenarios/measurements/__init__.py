"""Measured tables, as published, into a Recording."""
