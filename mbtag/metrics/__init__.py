"""Scores, as functions of gold and predicted columns. Knows nothing of the command line."""
