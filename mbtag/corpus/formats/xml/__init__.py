"""The `xml` format: running text such as TEI's, or tokens as elements. It is answered in place."""

import re

from mbtag.corpus.delimited import words_of
from mbtag.corpus.formats import vertical
from mbtag.corpus.protocol import Format, Reader
from mbtag.corpus.request import Request
from mbtag.corpus.sample import FileStart, is_markup, usual_width

_PROLOGUE = r"<(\?xml|!DOCTYPE)\s"
_KNOWN_ROOT = r"(?m)^(<[?!][^<>]*>\s*)*<(\w+:)?(TEI|TEI\.2|teiCorpus|FoLiA|proiel)(\s|>|$)"


def _reader(sample: FileStart, request: Request) -> Reader:
    from mbtag.corpus.formats.xml.reader import Xml

    return Xml(sample, request)


def _recognises(sample: FileStart, request: Request) -> bool:
    is_named = re.search(r"\.(xml|tei)(\.(gz|bz2|xz|zst))?$", sample.source.lower())
    if not is_named and not (sample.rows and sample.rows[0].startswith("<")):
        return False
    text = "\n".join(sample.rows)
    has_known_root = re.search(_KNOWN_ROOT, text)
    is_declared = is_named or has_known_root or re.match(_PROLOGUE, text)
    if vertical.FORMAT.recognises and vertical.FORMAT.recognises(sample, request):
        return bool(is_declared) and not _is_surely_vertical(sample, 1 if has_known_root else 3)
    if is_declared:
        return True
    # Tokenised text may begin with a word such as <s> or <unk>.
    root = re.match(r"<(!--|(?!s> )[^\W\d][\w:.-]*)(\s+[\w:.-]+\s*=|>|\s)", text)
    return root is not None and (f"</{root[1]}>" in text or not re.match(r"<\w+>[ \t]", text))


def _is_surely_vertical(sample: FileStart, max_width: int) -> bool:
    """Short lines of verse or prose may stand between tags too."""
    rows = [row for row in sample.rows if not is_markup(row)]
    width, share = usual_width(list(map(words_of, rows)))
    has_sentences = any(re.match(r"<(s|sentence|g/)[ >]", row) for row in sample.rows)
    is_even = share >= 0.9 and width <= max_width
    return vertical.has_tabs(rows) or (is_even and (has_sentences or len(rows) >= 30))


FORMAT = Format(name="xml", reader=_reader, recognises=_recognises, can_split=False)
