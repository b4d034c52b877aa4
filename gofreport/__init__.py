"""Goodness-of-fit reports for network models."""
