"""The trie, and the memory-based learners on it. Knows nothing of words or files."""
