"""Dependency parsing as a cascade of classifications, each by a forest with fitted votes."""
