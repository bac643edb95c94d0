"""A memory-based tagger generator."""
