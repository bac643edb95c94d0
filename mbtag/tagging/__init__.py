"""Supervised taggers: lexicon, recipes, training and decoding. Knows nothing of formats."""
