"""Separate the languages of a mixed corpus (Biemann and Teresniak 2005).

Clusters of the sentence co-occurrence graph are the seeds (`separation`). What is kept is a
classifier of sentences by their words and letter n-grams (`identifier`).
"""

from mbtag.discovery.discoverer import Discoverer, Option
from mbtag.discovery.languages.identifier import MAX_LANGUAGES, LanguageIdentifier
from mbtag.discovery.text import RawText


def discover(text: RawText, *, seed: int = 0, languages: int | None = None) -> LanguageIdentifier:
    """Find the languages of a text, however many there are, unless their number is given."""
    from mbtag.discovery.languages.separation import separate

    return separate(text, seed, languages)


def _summary(model: LanguageIdentifier) -> str:
    return "1 language" if model.names.size == 1 else f"{model.names.size} languages"


LABELLER = LanguageIdentifier
DISCOVERER = Discoverer(
    discover=discover,
    help="""Separate the languages of a mixed corpus.

    They are named L1, L2... from the largest down. A sentence that fits none gets `_`.

    \b
    mbtag discover languages crawl.txt -o languages.mbt --split by-language
    mbtag inspect languages.mbt
    """,
    summary=_summary,
    options=(
        Option(
            name="languages",
            type="integer",
            help="How many languages there are, if you know. This separates close ones.",
            maximum=MAX_LANGUAGES,
        ),
        Option(
            name="split",
            type="folder",
            help="Also write each language's sentences, unchanged, to a file in this new"
            " or empty folder.",
        ),
    ),
)
