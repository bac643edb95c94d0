"""What kind of XML a document is, and under which names it keeps its annotation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mbtag.base.arrays import I64, Flags
from mbtag.base.errors import DataError
from mbtag.base.symbols import gather
from mbtag.corpus.batches import SPACE
from mbtag.corpus.formats.xml.elements import IN_WORD, TOKEN, ElementRoles, Outline, local_name
from mbtag.corpus.formats.xml.entities import Entities
from mbtag.corpus.formats.xml.markup import EMPTY, START, Markup
from mbtag.corpus.request import Field, ReaderOptions

FORM_ATTRIBUTES = ("form", "word", "norm")

# Names for one thing: in TEI, TIGER and PROIEL, and then elsewhere.
_POS = ("pos", "pos", "part-of-speech", "postag", "upos", "xpos", "tag")
_FEATURES = ("msd", "morph", "morphology", "feats")
_LEMMA = ("lemma", "lemma", "lemma", "lem", "hw")
_BY_ROOT = {"corpus": 1, "proiel": 2}
# These keys of MISC would take the place of a word or of its tag.
_RENAMED = {"Word": "word-status", "Pos": "induced-pos"}
_ENOUGH_TEXT = 20_000  # bytes, from which a document is judged
_ENOUGH_TOKENS = 20
_TEI_ROOTS = ("tei", "tei.2", "teicorpus")


class Document(NamedTuple):
    """What holds for all chunks of a file."""

    root: str  # as it is written
    roles: ElementRoles
    entities: Entities
    attributes: tuple[str, ...]  # those of its first tokens
    has_blanks: bool  # between its first tokens, so that their absence tells something
    hides_punctuation: bool  # in an attribute, as PROIEL does
    encoding: str

    @property
    def is_folia(self) -> bool:
        return local_name(self.root) == "folia"

    @property
    def prefix(self) -> str:
        """For new elements, which belong to the root's namespace."""
        return self.root[: self.root.rfind(":") + 1]

    def names_for(self, fields: Sequence[Field]) -> list[list[str]]:
        """The attribute of each field, or for a sum such as `upos+feats` that of each part."""
        places = {place for field in fields for place in field.conllu.split("+")}
        names = []
        for field in fields:
            parts = field.conllu.split("+")
            if len(parts) > 1:
                names.append([self._name_for(part, part, places) for part in parts])
            else:
                names.append([self._name_for(field.heading, field.conllu, places)])
        return names

    def _name_for(self, heading: str, place: str, places: set[str]) -> str:
        own = {name.lower(): name for name in self.attributes}
        if heading.lower() == "tag" and place[:1].isupper():
            heading = ""  # such tags as those of chunks are no parts of speech
        name = (heading or _RENAMED.get(place, place)).lower()
        if name in own and (heading or name != "xpos" or "upos" in places):
            return own[name]
        if name == "xpos" and "upos" in places:
            return name
        group = next((group for group in (_POS, _FEATURES, _LEMMA) if name in group), None)
        if group is None:
            return heading or name
        found = (own[name] for name in group if name in own)
        return next(found, group[_BY_ROOT.get(local_name(self.root), 0)])


def holds_features(attribute: str) -> bool:
    """A word without features lacks such an attribute, where CoNLL-U has `_`."""
    return attribute.lower() in _FEATURES


def holds_lemmas(attribute: str) -> bool:
    return attribute.lower() in _LEMMA


def judge(
    markup: Markup, options: ReaderOptions, entities: Entities, encoding: str, source: str
) -> tuple[Document, bool]:
    """What the start of a document shows, and whether it has enough text to be sure.

    It is tokenised if its words are attributes, or most of its text is in tokens.
    """
    items = markup.items
    roots = np.flatnonzero(items.kinds <= EMPTY)[1:2]
    root = "".join(markup.names.types.take(markup.names.ids[roots]).tolist())
    is_folia = local_name(root) == "folia"
    roles = ElementRoles(options, tokenised=True, folia=is_folia)
    outline = Outline(markup, roles)
    is_token = outline.elements(TOKEN)
    tokens = np.flatnonzero(is_token)
    n_letters = _count_letters(markup)
    in_token = markup.nearest(is_token)[outline.run_owners] > 0
    is_outside = outline.run_is_read & (outline.asides[outline.run_owners] == 0) & ~in_token
    if len(tokens) >= _ENOUGH_TOKENS:
        is_outside[: tokens[0]] = False  # a preface or a title page is often left as it was
    n_inside, n_outside = n_letters[in_token].sum(), n_letters[is_outside].sum()
    if is_folia and n_outside and not len(tokens):
        raise DataError("this FoLiA has no <w> elements; tokenise it first, as ucto does", source)
    if local_name(root) == "d-spin":
        message = "this is TCF, whose layers mbtag does not read; convert it to CoNLL-U or TEI"
        raise DataError(message, source)
    bare = tokens[n_letters[tokens] == 0]
    names = (str(options.word_column), "form", "word")
    has_forms = any((markup.find_attribute(bare, name) >= 0).any() for name in names)
    tokenised = is_folia or has_forms or n_inside > n_outside
    if tokenised and not (is_folia or has_forms):
        _refuse_fields(outline, is_token, n_letters, source)
    if not tokenised:
        roles = ElementRoles(options, tokenised=False)
        if local_name(root) not in _TEI_ROOTS:
            roles.add_blocks(_never_in_text(outline, n_letters))
    closers, after = items.closers[tokens], markup.attribute(tokens, "presentation-after")
    document = Document(
        root=root,
        roles=roles,
        entities=entities,
        attributes=tuple(markup.attribute_names(tokens)) if tokenised else (),
        has_blanks=_has_blanks(markup, tokens[closers > 0], closers[closers > 0]),
        hides_punctuation=bool((after.types.data > SPACE).any()),
        encoding=encoding,
    )
    return document, has_forms or n_inside + n_outside >= _ENOUGH_TEXT


def _refuse_fields(outline: Outline, is_token: Flags, n_letters: I64, source: str) -> None:
    """The texts in `<tok><orth>owls</orth><base>owl</base></tok>` must not make one word."""
    markup, owners = outline.markup, outline.run_owners
    tokens = markup.nearest(is_token)
    has_text = outline.run_is_read & (n_letters > 0) & (tokens[owners] > 0)
    holders = np.unique(
        owners[has_text & (outline.asides[owners] == outline.asides[tokens[owners]])]
    )
    fields = holders[~outline.has(TOKEN | IN_WORD)[holders]]
    with_fields = np.flatnonzero(np.bincount(tokens[fields]) > 1)
    if 2 * len(with_fields) > len(np.unique(tokens[holders])):
        names = markup.names.take(fields[np.isin(tokens[fields], with_fields)]).tolist()
        first, *others = dict.fromkeys(names)
        if others:
            raise DataError(
                f"the tokens have text in several elements; if <{first}> has the word, say "
                f"--skip-elements {','.join(others[:20])}",
                source,
            )


def _count_letters(markup: Markup) -> I64:
    """For each run, its bytes that are not white space."""
    runs = gather(markup.data, markup.items.ends, markup.run_ends())
    return np.diff(np.searchsorted(np.flatnonzero(runs.data > SPACE), runs.offsets))


def _never_in_text(outline: Outline, n_letters: I64) -> list[str]:
    """The names of elements that have no text beside them anywhere, as fields of a record."""
    items, (ids, names) = outline.markup.items, outline.markup.names
    has_text = np.zeros(len(ids), bool)
    has_text[outline.run_owners[n_letters > 0]] = True
    elements = np.flatnonzero(items.kinds == START)[1:]
    is_block = np.zeros(names.size, bool)
    is_block[ids[elements]] = True
    is_block[ids[elements[has_text[items.parents[elements]]]]] = False
    return names.take(np.flatnonzero(is_block)).tolist()


def _has_blanks(markup: Markup, tokens: I64, closers: I64) -> bool:
    """Or the script has none: Chinese, Japanese and Thai take three bytes for a letter."""
    data, starts, ends = markup.data, markup.items.starts, markup.items.ends
    are_adjacent = tokens[1:] == closers[:-1] + 1
    is_apart = (starts[tokens[1:]] > ends[closers[:-1]]) | (data[starts[closers[:-1]] - 1] <= SPACE)
    first_bytes = data[np.minimum(ends[tokens], len(data) - 1)]
    is_wide = 2 * np.count_nonzero(first_bytes >= 0xE0) > len(tokens)
    return bool(is_wide or is_apart[are_adjacent].any() or not are_adjacent.any())
