"""What one discovered layer adds to the thesaurus. `discover all` keeps only links that help."""

import sys
from itertools import pairwise

import numpy as np
from bench_meaning import neighbour_precision
from measure import ROOT
from tabulate import tabulate

sys.path.insert(0, str(ROOT))

from mbtag.api.discover import _of_largest_language
from mbtag.api.tagger import Tagger
from mbtag.corpus.reading import read_batches
from mbtag.corpus.request import Request
from mbtag.discovery import languages, paradigms, phrases, thesaurus
from mbtag.discovery.text import RawText
from mbtag.models import Model


def with_phrases_joined(text):
    words, offsets = text.whole.words.tolist(), text.whole.offsets
    goes_on = np.array(phrases.discover(text).label(text.whole).tolist()) == "I-MWU"
    starts = np.flatnonzero(~goes_on)
    units = ["_".join(words[a:b]) for a, b in pairwise([*starts.tolist(), len(words)])]
    return RawText.of(units[a:b] for a, b in pairwise(np.searchsorted(starts, offsets).tolist()))


def row(name, text, **settings):
    model = Tagger(Model.of(thesaurus.discover(text, **settings)))
    return {"text": name, **neighbour_precision(model)}


def main(english, german):
    text = RawText.read(read_batches([english], Request()))
    mixed = RawText.read([text.whole, *read_batches([german], Request())])
    rows = [
        row("English", text),
        row("forms pooled", text, base_forms=paradigms.discover(text).base_forms()),
        row("phrases as units", with_phrases_joined(text)),
        row("with German", mixed),
        row("German taken out", _of_largest_language(mixed, languages.discover(mixed))),
    ]
    print(tabulate(rows, "keys", "github", floatfmt=".3f"))


if __name__ == "__main__":
    main(*sys.argv[1:])
