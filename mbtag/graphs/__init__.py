"""Significant co-occurrence, similarity graphs and Chinese Whispers. Knows nothing of tagging."""
