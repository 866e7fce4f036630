"""Experiments: methods side by side on shared splits, and their results."""
