"""Read and write the labels of tokenised XML: attributes, or in FoLiA child elements."""

import re
from collections.abc import Iterator, Sequence, Set

import numpy as np

from mbtag.base.arrays import I64, U8, owners_of
from mbtag.base.cells import constant, filled
from mbtag.base.splice import Edit, splice
from mbtag.base.symbols import MISSING, Column, Symbols
from mbtag.corpus.formats.conllu.fields import sum_of
from mbtag.corpus.formats.xml.document import Document, holds_features
from mbtag.corpus.formats.xml.elements import TOKEN
from mbtag.corpus.formats.xml.markup import EMPTY, START
from mbtag.corpus.formats.xml.tokenised import TokenElements, attribute_values
from mbtag.corpus.output.layers import framed

_FOLIA_ELEMENTS = ("pos", "lemma")  # any other label is a <feat> of the word
_EXTRAS = {"confidence": r"[01]\.\d{3}", "nbest": r".+:[01]\.\d{3}", "word-status": "(un)?known"}


def read_label(tokens: TokenElements, document: Document, names: Sequence[str]) -> Column:
    """The values of one attribute, or of several joined by `+`."""
    markup, parts = tokens.outline.markup, []
    for name in names:
        if document.is_folia:
            children = _folia_children(tokens, name)[tokens.offsets[:-1]]
            values = attribute_values(markup, document, children, "class")
        else:
            values = attribute_values(markup, document, tokens.first_elements, name)
        is_in_use = name in document.attributes or values.types.size
        parts.append(
            filled(values).take(slice(None)) if holds_features(name) and is_in_use else values
        )
    return sum_of(parts)


def write_labels(tokens: TokenElements, attributes: dict[str, Column], document: Document) -> U8:
    """The markup with these attributes set, and nothing else changed."""
    words = owners_of(tokens.offsets)
    edits: list[Edit] = []
    for name, values in attributes.items():
        values = Column(values.ids[words], values.types)
        if document.is_folia:
            edits += _folia_edits(tokens, name, values, document.prefix)
        else:
            edits += _attribute_edits(tokens, name, values)
    if "pos" in attributes or "part-of-speech" in attributes:
        edits += _without_outdated_extras(tokens, set(document.attributes) - set(attributes))
    starts, ends = (np.concatenate([edit[i] for edit in edits]) for i in (0, 1))
    firsts = np.cumsum([0, *(edit.values.types.size for edit in edits)]).tolist()
    ids = np.concatenate([edit.values.ids + n for edit, n in zip(edits, firsts, strict=False)])
    types = Symbols.concatenate([edit.values.types for edit in edits])
    order = np.argsort(starts, kind="stable")
    edit = Edit(starts[order], ends[order], Column(ids[order], types))
    return splice(tokens.outline.markup.data, [edit])


def _edit(starts: I64, ends: I64, values: Column, chosen: I64, frame: tuple[str, str]) -> Edit:
    """For the chosen tokens, their values within a frame. MISSING is nothing."""
    values = Column(values.ids[chosen], values.types)
    texts = framed(values, *frame, "") if len(chosen) else constant("", 0)
    return Edit(starts[chosen], ends[chosen], texts)


def _attribute_edits(tokens: TokenElements, name: str, values: Column) -> Iterator[Edit]:
    markup, elements = tokens.outline.markup, tokens.elements
    rows, items = markup.find_attribute(elements, name), markup.items
    lasts = items.first_attributes[elements + 1] - 1
    has_any = lasts >= items.first_attributes[elements]
    tag_ends = np.where(has_any, items.attributes[lasts, 3] + 1, items.name_ends[elements])
    yield _edit(tag_ends, tag_ends, values, np.flatnonzero(rows < 0), (f' {name}="', '"'))
    name_starts, _, starts, ends = items.attributes[rows].T
    is_kept = values.ids != MISSING
    yield _edit(starts - 1, ends + 1, values, np.flatnonzero((rows >= 0) & is_kept), ('"', '"'))
    yield _edit(name_starts - 1, ends + 1, values, np.flatnonzero((rows >= 0) & ~is_kept), ("", ""))


def _without_outdated_extras(tokens: TokenElements, names: Set[str]) -> Iterator[Edit]:
    """What `--confidence` and the like said of the tags that are now replaced."""
    markup = tokens.outline.markup
    for name in sorted(names & _EXTRAS.keys()):
        values = markup.attribute(tokens.elements, name).types.tolist()
        own = tuple(value for value in values if re.fullmatch(_EXTRAS[name], value))
        elements = tokens.elements[markup.has_value(tokens.elements, name, own)]
        starts, _, _, ends = markup.items.attributes[markup.find_attribute(elements, name)].T
        yield Edit(starts - 1, ends + 1, constant("", len(elements)))


def _folia_children(tokens: TokenElements, name: str) -> I64:
    """For each token, its first <pos> or <lemma>, or its <feat> of that subset, or 0."""
    outline, markup = tokens.outline, tokens.outline.markup
    children = np.flatnonzero(outline.named(name if name in _FOLIA_ELEMENTS else "feat"))
    children = children[outline.is_read[children]]
    if name not in _FOLIA_ELEMENTS:
        children = children[markup.has_value(children, "subset", (name,))]
    owners, firsts = np.unique(markup.nearest(outline.has(TOKEN))[children], return_index=True)
    found = np.zeros(markup.size, np.int64)
    found[owners] = children[firsts]
    return found[tokens.elements]


def _folia_edits(tokens: TokenElements, name: str, values: Column, prefix: str) -> Iterator[Edit]:
    """An element with another class is replaced whole, since its head and features are outdated."""
    markup, items = tokens.outline.markup, tokens.outline.markup.items
    children, ends = _folia_children(tokens, name), items.starts[items.closers[tokens.elements]]
    opening = f"<{prefix}{name}" if name in _FOLIA_ELEMENTS else f'<{prefix}feat subset="{name}"'
    has_room = items.kinds[tokens.elements] == START
    lacking = np.flatnonzero((children == 0) & has_room)
    yield _edit(ends, ends, values, lacking, (f'{opening} class="', '"/>'))
    both = Column.concatenate([markup.attribute(children, "class"), values])
    differs = (children > 0) & np.not_equal(*both.ids.reshape(2, -1))
    sets = markup.attribute(children, "set")
    starts, ends = items.starts[children], items.ends[items.closers[children]]
    for i, text in enumerate([None, *sets.types.tolist()], MISSING):
        own = "" if text is None else ' set="{}"'.format(text.replace('"', "&quot;"))
        chosen = np.flatnonzero(differs & (sets.ids == i))
        yield _edit(starts, ends, values, chosen, (f'{opening}{own} class="', '"/>'))
    if name in _FOLIA_ELEMENTS:
        yield from _folia_declaration(tokens, name, prefix)


def _folia_declaration(tokens: TokenElements, name: str, prefix: str) -> Iterator[Edit]:
    """FoLiA wants each kind of annotation declared in the header."""
    outline, items = tokens.outline, tokens.outline.markup.items
    lists = np.flatnonzero(outline.named("annotations") & (items.kinds != EMPTY))[:1]
    if len(lists) and not outline.named(f"{name}-annotation").any():
        declaration = Column.of([f'<{prefix}{name}-annotation set="mbtag"/>'])
        yield Edit(items.ends[lists], items.ends[lists], declaration)
