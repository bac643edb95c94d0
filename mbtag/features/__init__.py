"""Attributes of words, and windows over them. Knows nothing of learners."""
