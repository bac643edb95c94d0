"""Labels as the attributes of tokens."""

import re
from collections.abc import Iterator

from mbtag.base.errors import UsageError
from mbtag.base.symbols import Column
from mbtag.corpus.batches import Additions, without
from mbtag.corpus.formats.conllu.fields import parts_of
from mbtag.corpus.formats.xml.document import Document, holds_features
from mbtag.corpus.output.layers import escaped
from mbtag.corpus.xml_text import escape

_NOT_IN_A_NAME = re.compile(r"[^\w.-]|[^\x00-\xff]|[\xaa-\xbe]|^(?=[\d.-])")
_TEI_ORDER = {"pos": 0, "xpos": 1, "lemma": 2, "msd": 3}


def as_attributes(additions: Additions, document: Document) -> dict[str, Column]:
    """The escaped values by attribute. MISSING means that a token gets none."""
    found: dict[str, Column] = {}
    for name, values in _by_name(additions, document):
        if name not in document.attributes:
            name = _NOT_IN_A_NAME.sub("_", name)
        if name.lower() in map(str.lower, found):
            raise UsageError(f"two columns of this model would both be the attribute {name}")
        if holds_features(name):
            values = without(values.retyped(values.types), "_")
        found[name] = escaped(values, escape)
    return dict(sorted(found.items(), key=lambda item: _TEI_ORDER.get(item[0], len(_TEI_ORDER))))


def _by_name(additions: Additions, document: Document) -> Iterator[tuple[str, Column]]:
    names = document.names_for([field for field, _ in additions])
    for own, (field, values) in zip(names, additions, strict=True):
        yield from zip(own, (part for _, part in parts_of(field.conllu, values)), strict=True)
