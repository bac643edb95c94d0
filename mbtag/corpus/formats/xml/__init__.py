"""The `xml` format: running text such as TEI's, or tokens as elements. It is answered in place."""

import re

from mbtag.corpus.formats import vertical
from mbtag.corpus.protocol import Format, Reader
from mbtag.corpus.request import Request
from mbtag.corpus.sample import FileStart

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
    if vertical.FORMAT.recognises and vertical.FORMAT.recognises(sample, request):
        # Short lines of verse may stand between tags too.
        return bool(re.search(_KNOWN_ROOT, text)) and not re.search(r"(?m)^[^<].*\t", text)
    if is_named or re.match(_PROLOGUE, text) or re.match(_KNOWN_ROOT, text):
        return True
    # Tokenised text may begin with a word such as <s> or <unk>.
    root = re.match(r"<(!--|(?!s> )[^\W\d][\w:.-]*)(\s+[\w:.-]+\s*=|>|\s)", text)
    return root is not None and (f"</{root[1]}>" in text or not re.match(r"<\w+>[ \t]", text))


FORMAT = Format(name="xml", reader=_reader, recognises=_recognises, can_split=False)
