"""The elements of a document as the structures of vertical text."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from mbtag.base.arrays import I64, owners_of
from mbtag.corpus.formats.xml.document import Document
from mbtag.corpus.formats.xml.elements import BLOCK, BREAK, SENTENCE, TOKEN, Outline
from mbtag.corpus.formats.xml.markup import EMPTY, END, Markup
from mbtag.corpus.xml_text import escape


def structure_lines(
    outline: Outline, document: Document, offsets: I64, starts: I64, given_sentences: I64
) -> dict[int, str]:
    """The lines of markup before each word that has some, and after the last.

    `starts` has the words' places in the markup. Each sentence is one <s>. It may overlap an
    element such as <l>, which vertical text allows.
    """
    markup, items = outline.markup, outline.markup.items
    n_words = len(starts)
    # A note's words follow their paragraph, and so come after all its tags.
    gaps = np.searchsorted(np.maximum.accumulate(starts), items.starts)
    openers = np.where(items.kinds == END, items.parents, np.arange(markup.size))
    closers = items.closers[openers]
    is_whole = (closers > 0) & (items.starts[openers] >= markup.n_inherited_bytes)
    firsts, ends = gaps[openers], gaps[closers]
    is_mark = (items.kinds == EMPTY) & (outline.has(BREAK) | outline.named("milestone", "gap"))
    is_kept = (items.kinds <= END) & (is_mark | ~is_whole | (ends > firsts))
    is_kept &= outline.is_read & (outline.asides == 0) & ~outline.has(SENTENCE)
    is_kept &= (items.starts >= markup.n_inherited_bytes) & (openers > 0)
    if document.roles.tokenised:
        is_kept &= markup.nearest(outline.has(TOKEN)) == 0
        is_kept &= ~outline.named("graph", "terminals")[openers]
    # An element that lies within one sentence goes inside its <s>.
    sentences = np.append(owners_of(offsets), -1)
    is_inner = is_whole & ~is_mark & ~outline.has(BLOCK) & (ends > firsts)
    is_inner &= sentences[firsts] == sentences[ends - 1]
    is_inner &= ~(np.isin(firsts, offsets) & np.isin(ends, offsets))

    before: dict[int, list[str]] = defaultdict(list)
    after: dict[int, list[str]] = defaultdict(list)
    between: dict[int, list[str]] = defaultdict(list)
    at_edge = np.isin(gaps, offsets)
    for item in np.flatnonzero(is_kept).tolist():
        gap, is_end = int(gaps[item]), items.kinds[item] == END
        if at_edge[item] and is_end and not between[gap]:
            # It may have begun within the sentence that ends here.
            inside = is_whole[item] and firsts[item] > offsets[sentences[gap - 1]]
            lines = before if gap and (inside or is_inner[item]) else between
        else:
            lines = after if is_inner[item] or after.get(gap) else between
        lines[gap].append(_line(markup, document, item))
    ends_of = dict.fromkeys(offsets[1:].tolist(), "</s>\n")
    starts_of = {
        word: f"<s{''.join(_attributes(markup, document, given)) if is_given else ''}>\n"
        for word, given, is_given in zip(
            offsets[:-1].tolist(),
            given_sentences[offsets[:-1]].tolist(),
            outline.has(SENTENCE)[given_sentences[offsets[:-1]]].tolist(),
            strict=True,
        )
    }
    return {
        gap: "".join(
            [*before[gap], ends_of.get(gap, ""), *between[gap], starts_of.get(gap, ""), *after[gap]]
        )
        for gap in {*before, *between, *after, *offsets.tolist(), n_words}
    }


def _line(markup: Markup, document: Document, item: int) -> str:
    name, kind = markup.names.types.at(markup.names.ids[item]), markup.items.kinds[item]
    name = name.rpartition(":")[2]
    if kind == END:
        return f"</{name}>\n"
    return f"<{name}{''.join(_attributes(markup, document, item))}{'/' if kind == EMPTY else ''}>\n"


def _attributes(markup: Markup, document: Document, item: int) -> Iterator[str]:
    """On one line, and without prefixes, which CWB does not allow in names."""
    firsts, seen = markup.items.first_attributes, {"part"}
    for row in markup.items.attributes[firsts[item] : firsts[item + 1]].tolist():
        name, value = markup.spelling(*row[:2]), markup.spelling(*row[2:])
        short = name.rpartition(":")[2]
        if not name.startswith("xmlns") and short not in seen:
            seen.add(short)
            yield f' {short}="{escape(" ".join(document.entities.resolved(value).split()))}"'
