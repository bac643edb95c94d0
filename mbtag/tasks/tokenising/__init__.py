"""Tokenising as tagging: a forest says of each unit of text whether a word or sentence ends."""
