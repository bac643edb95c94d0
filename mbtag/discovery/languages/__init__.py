"""Separate the languages of a mixed corpus (Biemann and Teresniak 2005).

Clusters of the sentence co-occurrence graph are the seeds (`separation`). What is kept is a
classifier of sentences by their words and letter n-grams (`identifier`).
"""

from mbtag.discovery.languages.identifier import LanguageIdentifier
from mbtag.discovery.text import RawText

LABELLER = LanguageIdentifier


def discover(text: RawText, *, seed: int = 0) -> LanguageIdentifier:
    """Find the languages of a text, however many there are."""
    from mbtag.discovery.languages.separation import separate

    return separate(text, seed)
