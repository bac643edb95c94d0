"""Run all procedures in order, each on the text as the earlier ones have marked it."""

from collections.abc import Iterator

from mbtag.base.sentences import Labeller
from mbtag.discovery import brackets, classes, compounds, languages, morphs, phrases, pos, senses
from mbtag.discovery.text import RawText


def discover_all(text: RawText, *, seed: int = 0) -> Iterator[Labeller]:
    """A model of each kind. The word classes are marked in the text, since later ones read them."""
    yield languages.discover(text, seed=seed)
    yield (tagger := pos.discover(text, seed=seed))
    text = text.labelled(tagger)
    for procedure in (senses, classes, phrases, compounds, morphs):
        yield procedure.discover(text, seed=seed)
    yield brackets.discover(text, seed=seed, pos=tagger)
